-- What the projector makes of the log. All of it can be emptied and made again.

-- Each session has a cursor of its own, since a global one would skip commits that become visible late.
CREATE TABLE session_summaries (
    tenant_id      uuid NOT NULL,
    session_uuid   uuid NOT NULL,
    cursor_seq     bigint NOT NULL,
    create_time_us bigint NOT NULL,
    summary        bytea NOT NULL,
    checkpoint     bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid)
) WITH (fillfactor = 70);

CREATE INDEX session_summaries_by_age ON session_summaries (tenant_id, create_time_us, session_uuid);

CREATE TABLE messages (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    discardable  boolean NOT NULL,
    run_id       text COLLATE "C" NOT NULL,
    message      bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, seq)
);
