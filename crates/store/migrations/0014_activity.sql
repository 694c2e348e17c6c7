-- Read models that span sessions: runs, their steps, and a search index of its own.

-- `status` is a `turnlog.v1.RunStatus`.
CREATE TABLE run_summaries (
    tenant_id     uuid NOT NULL,
    session_uuid  uuid NOT NULL,
    first_seq     bigint NOT NULL,
    start_us      bigint NOT NULL,
    duration_us   bigint,
    token_count   bigint NOT NULL,
    cost_usd      double precision,
    status        integer NOT NULL,
    awaits_person boolean NOT NULL,
    run_id        text COLLATE "C" NOT NULL,
    agent         text COLLATE "C" NOT NULL,
    error_code    text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, first_seq)
) WITH (fillfactor = 90);

CREATE INDEX run_summaries_by_start ON run_summaries (tenant_id, start_us, session_uuid, first_seq);
CREATE INDEX run_summaries_awaiting ON run_summaries (tenant_id, start_us, session_uuid, first_seq) WHERE awaits_person;

-- A call to a tool, or one or more requests to a model.
CREATE TABLE steps (
    tenant_id      uuid NOT NULL,
    session_uuid   uuid NOT NULL,
    run_seq        bigint NOT NULL,
    seq            bigint NOT NULL,
    start_us       bigint NOT NULL,
    duration_us    bigint,
    first_token_us bigint,
    output_tokens  bigint NOT NULL,
    count          bigint NOT NULL,
    ordinal        integer NOT NULL,
    is_tool        boolean NOT NULL,
    failed         boolean NOT NULL,
    name           text COLLATE "C" NOT NULL,
    agent          text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, run_seq, seq, ordinal)
) WITH (fillfactor = 90);

CREATE INDEX steps_by_start ON steps (tenant_id, is_tool, start_us);

ALTER TABLE feedback ADD value double precision;
ALTER TABLE usage_reports ADD request_count bigint NOT NULL DEFAULT 1;

-- A view gains no column by itself.
CREATE OR REPLACE VIEW counted_usage AS
SELECT * FROM usage_reports AS report
WHERE metered OR response_id IS NULL OR session_uuid = (
    SELECT session_uuid
    FROM usage_reports
    WHERE tenant_id = report.tenant_id AND response_id = report.response_id
    ORDER BY metered DESC, time_us, session_uuid
    LIMIT 1
);

-- Each of `labels` is NAME=VALUE.
ALTER TABLE session_summaries
    ADD end_user text COLLATE "C" NOT NULL DEFAULT '',
    ADD labels   bytea[] NOT NULL DEFAULT '{}';

-- `terms` are hashes of what an entry is found by, and seq 0 is the title. Each hash covers the tenant.
CREATE TABLE search_terms (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    role         integer NOT NULL,
    terms        integer[] NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, seq)
);

-- Hashes do not compress. New entries gather in a list that every search reads, so that is kept short.
ALTER TABLE search_terms ALTER terms SET STORAGE EXTERNAL;
CREATE INDEX search_terms_by_term ON search_terms USING gin (terms) WITH (gin_pending_list_limit = 1024);

-- What the index lacks. A projection only inserts and the indexer only deletes, so history never waits for the index.
CREATE TABLE unindexed (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    cursor_seq   bigint NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, seq, cursor_seq)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

INSERT INTO unindexed SELECT tenant_id, session_uuid, seq, 0 FROM messages WHERE terms IS NOT NULL;

-- The column stays, since a projector of the release before writes to it until it is replaced.
DROP INDEX messages_by_term;

INSERT INTO unrebuilt (tenant_id, session_id)
SELECT tenant_id, session_id FROM sessions WHERE head_seq > 0 AND set_aside_format IS NULL
ON CONFLICT DO NOTHING;
