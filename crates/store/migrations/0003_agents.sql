-- Agents, and what they need. The foreign keys keep a call that was under way as its tenant was deleted from leaving a
-- row behind.

-- A version is never changed or removed, since runs refer to it.
CREATE TABLE agents (
    tenant_id      uuid NOT NULL REFERENCES tenants,
    create_time_us bigint NOT NULL,
    version        integer NOT NULL,
    name           text COLLATE "C" NOT NULL,
    spec           bytea NOT NULL,
    PRIMARY KEY (tenant_id, name, version)
);

-- The key that seals these is not in the database.
CREATE TABLE secrets (
    tenant_id      uuid NOT NULL REFERENCES tenants,
    update_time_us bigint NOT NULL,
    name           text COLLATE "C" NOT NULL,
    sealed         bytea NOT NULL,
    PRIMARY KEY (tenant_id, name)
);

-- What agents remember beyond a session.
CREATE TABLE notes (
    tenant_id      uuid NOT NULL REFERENCES tenants,
    create_time_us bigint NOT NULL,
    workspace      text COLLATE "C" NOT NULL,
    note_sha256    bytea NOT NULL,
    note           bytea NOT NULL,
    PRIMARY KEY (tenant_id, workspace, note_sha256)
);
