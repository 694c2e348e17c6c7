-- Agents, what they need, and the runs that wait for their workers.

-- A version is never changed or removed, since runs refer to it.
CREATE TABLE agents (
    tenant_id      uuid NOT NULL,
    create_time_us bigint NOT NULL,
    version        integer NOT NULL,
    name           text COLLATE "C" NOT NULL,
    spec           bytea NOT NULL,
    PRIMARY KEY (tenant_id, name, version)
);

-- The key that seals these is not in the database.
CREATE TABLE secrets (
    tenant_id      uuid NOT NULL,
    update_time_us bigint NOT NULL,
    name           text COLLATE "C" NOT NULL,
    sealed         bytea NOT NULL,
    PRIMARY KEY (tenant_id, name)
);

-- What agents remember beyond a session.
CREATE TABLE notes (
    tenant_id      uuid NOT NULL,
    create_time_us bigint NOT NULL,
    workspace      text COLLATE "C" NOT NULL,
    note_sha256    bytea NOT NULL,
    note           bytea NOT NULL,
    PRIMARY KEY (tenant_id, workspace, note_sha256)
);

-- Both are set exactly while a run waits for a worker. The pool is the name of the agent whose outside
-- workers may claim it, or empty for the agent-runner.
ALTER TABLE runs ADD waiting_since_us bigint, ADD worker_pool text COLLATE "C";

CREATE INDEX runs_waiting ON runs (worker_pool, tenant_id, waiting_since_us) WHERE worker_pool IS NOT NULL;
