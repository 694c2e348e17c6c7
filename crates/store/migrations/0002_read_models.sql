-- What the projector makes of the log. All of it can be emptied and made again.

-- Each session has a cursor of its own, since a global one would skip commits that become visible late.
CREATE TABLE session_summaries (
    tenant_id      uuid NOT NULL,
    session_uuid   uuid NOT NULL,
    cursor_seq     bigint NOT NULL,
    create_time_us bigint NOT NULL,
    session_id     text COLLATE "C" NOT NULL,
    summary        bytea NOT NULL,
    checkpoint     bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid)
) WITH (fillfactor = 70);

CREATE INDEX session_summaries_by_age ON session_summaries (tenant_id, create_time_us, session_uuid);

-- What sessions are filtered by: a row for the status, the agent, the end user and each label, as a hash.
-- Kept apart, they leave a summary's update within its page.
CREATE TABLE session_facets (
    tenant_id      uuid NOT NULL,
    session_uuid   uuid NOT NULL,
    create_time_us bigint NOT NULL,
    facet          bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, facet)
);

CREATE INDEX session_facets_by_age ON session_facets (tenant_id, facet, create_time_us, session_uuid);

-- `terms` are hashes of the words that a message is found by. The projector makes them, so search needs no
-- extension and ignores the database's locale. Each hash covers the tenant, which scopes the index.
CREATE TABLE messages (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    discardable  boolean NOT NULL,
    run_id       text COLLATE "C" NOT NULL,
    message      bytea NOT NULL,
    terms        integer[],
    PRIMARY KEY (tenant_id, session_uuid, seq)
);

-- The default compression takes many times as long, and is for servers that were built without this one.
DO $$ BEGIN
    ALTER TABLE messages ALTER message SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
END $$;

-- Hashes do not compress. New entries gather in a list that every search reads, so that is kept short.
ALTER TABLE messages ALTER terms SET STORAGE EXTERNAL;
CREATE INDEX messages_by_term ON messages USING gin (terms) WITH (gin_pending_list_limit = 1024)
    WHERE terms IS NOT NULL;

-- A row for each report, under its seq, so that none can count twice.
CREATE TABLE usage_reports (
    tenant_id          uuid NOT NULL,
    session_uuid       uuid NOT NULL,
    seq                bigint NOT NULL,
    time_us            bigint NOT NULL,
    input_tokens       bigint NOT NULL,
    cache_read_tokens  bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    output_tokens      bigint NOT NULL,
    reasoning_tokens   bigint NOT NULL,
    cost_usd           numeric,
    model              text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, seq)
);

CREATE INDEX usage_reports_by_time ON usage_reports (tenant_id, time_us);

-- The sessions whose read models the operator wants remade. A projector deletes the row as it does so.
CREATE TABLE unrebuilt (
    tenant_id  uuid NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    failure    text,
    PRIMARY KEY (tenant_id, session_id)
);
