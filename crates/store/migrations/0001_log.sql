-- The truth: tenants, their sessions' logs, and what the reducer keeps beside them.
--
-- Every key begins with the tenant, and nothing but a tenant's name is unique across tenants.
-- `session_id` is the tenant's name for a session, and `session_uuid` is ours, which is never reused.
-- Times are microseconds since 1970. Users' content is bytea, since text refuses U+0000.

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
CREATE TABLE sessions (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    version      bigint NOT NULL,
    head_seq     bigint NOT NULL,
    format       smallint NOT NULL,
    session_id   text COLLATE "C" NOT NULL,
    header       bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_id)
) WITH (fillfactor = 50);

-- One row holds the events of one session from one commit.
CREATE TABLE log (
    tenant_id      uuid NOT NULL,
    session_uuid   uuid NOT NULL,
    first_seq      bigint NOT NULL,
    last_seq       bigint NOT NULL,
    commit_time_us bigint NOT NULL,
    format         smallint NOT NULL,
    events         bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, first_seq)
) WITH (toast_tuple_target = 8160);

-- Compressing within the commit would cost more than the rest of it.
ALTER TABLE log ALTER events SET STORAGE EXTERNAL;

-- Where each run lies in the log, its lease and its deadline. Exactly the running runs have a deadline.
CREATE TABLE runs (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    first_seq    bigint NOT NULL,
    deadline_us  bigint,
    session_id   text COLLATE "C" NOT NULL,
    run_id       text COLLATE "C" NOT NULL,
    record       bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, run_id)
);

-- The condition always holds, and keeps this index from queries that do not state it. Postgres takes every session
-- for short, and would find a run by its id by reading all the session's runs here.
CREATE INDEX runs_in_order ON runs (tenant_id, session_uuid, first_seq) WHERE first_seq > 0;
CREATE INDEX runs_running ON runs (tenant_id, session_uuid) WHERE deadline_us IS NOT NULL;
CREATE INDEX runs_by_deadline ON runs (deadline_us) WHERE deadline_us IS NOT NULL;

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
    session_id   text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, seq)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

CREATE TABLE blobs (
    tenant_id      uuid NOT NULL,
    create_time_us bigint NOT NULL,
    blob_id        text COLLATE "C" NOT NULL,
    content        bytea NOT NULL,
    PRIMARY KEY (tenant_id, blob_id)
);

-- Left uncompressed, a stretch of a blob can be read without reading the rest.
ALTER TABLE blobs ALTER content SET STORAGE EXTERNAL;

CREATE FUNCTION now_us() RETURNS bigint LANGUAGE sql VOLATILE
    RETURN (extract(epoch FROM clock_timestamp()) * 1000000)::bigint;
