-- The truth: tenants, their sessions' logs, and what the reducer keeps beside them.
--
-- Every key begins with the tenant, and nothing but a tenant's name is unique across tenants.
-- `session_id` is the tenant's name for a session, and `session_uuid` is ours, which is never reused.
-- Times are microseconds since 1970. Users' content is bytea, since text refuses U+0000.

CREATE FUNCTION now_us() RETURNS bigint LANGUAGE sql VOLATILE
    RETURN (extract(epoch FROM clock_timestamp()) * 1000000)::bigint;

CREATE TABLE tenants (
    tenant_id       uuid PRIMARY KEY,
    name            text COLLATE "C" NOT NULL UNIQUE,
    create_time_us  bigint NOT NULL,
    suspend_time_us bigint
);

-- Nothing here is secret. `scope` is a `turnlog.v1.KeyScope`.
CREATE TABLE api_keys (
    tenant_id        uuid NOT NULL REFERENCES tenants,
    create_time_us   bigint NOT NULL,
    expire_time_us   bigint,
    revoke_time_us   bigint,
    scope            integer NOT NULL,
    key_id           text COLLATE "C" NOT NULL,
    name             text NOT NULL,
    key_sha256       bytea NOT NULL,
    token_public_key bytea NOT NULL,
    PRIMARY KEY (tenant_id, key_id)
);

-- Each commit updates this row. No index covers a column that changes, and pages are left half empty,
-- so that an update stays within its page.
--
-- A deleted session leaves a row whose head is zero, which keeps a late write from taking its name.
CREATE TABLE sessions (
    tenant_id         uuid NOT NULL,
    session_uuid      uuid NOT NULL,
    version           bigint NOT NULL,
    head_seq          bigint NOT NULL,
    write_time_us     bigint NOT NULL DEFAULT now_us(),
    format            smallint NOT NULL,
    session_id        text COLLATE "C" NOT NULL,
    header            bytea NOT NULL,

    -- Set while it is set aside as unreadable. The format is the newest that the release which did so could read.
    set_aside_time_us bigint,
    set_aside_format  smallint,
    set_aside_cause   text,
    PRIMARY KEY (tenant_id, session_id)
) WITH (fillfactor = 50);

CREATE INDEX sessions_set_aside ON sessions (set_aside_format) WHERE set_aside_format IS NOT NULL;

-- Every sweep asks this before its limit, so that no number of such sessions can fill it. As a function it is one
-- lookup for each row, where a join would be planned for there being none.
CREATE FUNCTION is_set_aside(tenant uuid, session text) RETURNS boolean LANGUAGE sql STABLE
    RETURN EXISTS (
        SELECT FROM sessions WHERE tenant_id = tenant AND session_id = session AND set_aside_format IS NOT NULL
    );

-- One row holds the events of one session from one commit, or a sealed segment of many such rows. Sealing deletes
-- nearly every row that a commit writes, so vacuum must not wait for its usual share of the whole table.
CREATE TABLE log (
    tenant_id      uuid NOT NULL,
    session_uuid   uuid NOT NULL,
    first_seq      bigint NOT NULL,
    last_seq       bigint NOT NULL,
    commit_time_us bigint NOT NULL,
    format         smallint NOT NULL,
    events         bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, first_seq)
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000);

-- Compressing within the commit would cost more than the rest of it.
ALTER TABLE log ALTER events SET STORAGE EXTERNAL;

-- Where each run lies in the log, its lease and its deadline. Exactly the running runs have a deadline.
CREATE TABLE runs (
    tenant_id         uuid NOT NULL,
    session_uuid      uuid NOT NULL,
    first_seq         bigint NOT NULL,
    deadline_us       bigint,

    -- Null once the run is sealed. Every write of a run sets this anew, so for one that is not running it is when it
    -- ended, or when a reducer last set about sealing it.
    unsealed_since_us bigint DEFAULT now_us(),

    -- Both are set exactly while the run waits for a worker. The pool is the name of the agent whose outside workers
    -- may claim it, or empty for the agent-runner.
    waiting_since_us  bigint,
    worker_pool       text COLLATE "C",

    -- These repeat what the record holds, so that an operator's SQL can read it. They are set exactly while it runs.
    start_time_us     bigint,
    awaited_since_us  bigint,
    awaited           text,
    trace_id          text,

    session_id        text COLLATE "C" NOT NULL,
    run_id            text COLLATE "C" NOT NULL,
    record            bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, run_id)
);

-- The condition always holds, and keeps this index from queries that do not state it. Postgres takes every session
-- for short, and would find a run by its id by reading all the session's runs here.
CREATE INDEX runs_in_order ON runs (tenant_id, session_uuid, first_seq) WHERE first_seq > 0;
CREATE INDEX runs_running ON runs (tenant_id, session_uuid) WHERE deadline_us IS NOT NULL;
CREATE INDEX runs_by_deadline ON runs (deadline_us) WHERE deadline_us IS NOT NULL;
CREATE INDEX runs_waiting ON runs (worker_pool, tenant_id, waiting_since_us) WHERE worker_pool IS NOT NULL;
CREATE INDEX runs_unsealed ON runs (unsealed_since_us) WHERE deadline_us IS NULL AND unsealed_since_us IS NOT NULL;

-- Where the events that belong to no run lie, so that a retry of one is found without a replay.
CREATE TABLE session_events (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    event_id     text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, event_id)
);

-- Commits that the read models have yet to reflect. The reducer only inserts and the projector only
-- deletes, so neither waits for the other.
CREATE TABLE unprojected (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    commit_time  timestamptz NOT NULL DEFAULT now(),
    session_id   text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, seq)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

-- `hold_time_us` is when a blob was last sent or named, and `due_time_us` when to see whether anything refers to it.
-- That is null while something is known to.
CREATE TABLE blobs (
    tenant_id      uuid NOT NULL,
    create_time_us bigint NOT NULL,
    hold_time_us   bigint NOT NULL DEFAULT 0,
    due_time_us    bigint DEFAULT 0,
    blob_id        text COLLATE "C" NOT NULL,
    content        bytea NOT NULL,
    PRIMARY KEY (tenant_id, blob_id)
);

-- Left uncompressed, a stretch of a blob can be read without reading the rest.
ALTER TABLE blobs ALTER content SET STORAGE EXTERNAL;

CREATE INDEX blobs_due ON blobs (due_time_us) WHERE due_time_us IS NOT NULL;

-- Written in the commit of the event that refers. The foreign key keeps a blob for as long as any log needs it.
CREATE TABLE blob_references (
    tenant_id     uuid NOT NULL,
    session_uuid  uuid NOT NULL,
    refer_time_us bigint NOT NULL DEFAULT now_us(),
    blob_id       text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, blob_id),
    CONSTRAINT blob_exists FOREIGN KEY (tenant_id, blob_id) REFERENCES blobs
);

CREATE INDEX blob_references_by_blob ON blob_references (tenant_id, blob_id);
