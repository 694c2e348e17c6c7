-- Rewinds, and responses that several sessions report. The projector fills all of this in as it remakes each session.

-- A message that was taken back keeps its row, for readers who ask for it. `run_seq` is the start of its run.
ALTER TABLE messages
    ADD run_seq    bigint NOT NULL DEFAULT 0,
    ADD rewind_seq bigint NOT NULL DEFAULT 0;

-- Each rewind that took back runs: those that started from `from_seq` up to its own seq.
CREATE TABLE rewinds (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    from_seq     bigint NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, seq)
);

-- Every session keeps its report of a response, and a sum picks one session's. So it does not matter which was
-- projected first, or which is deleted later.
ALTER TABLE usage_reports
    ADD cost_estimated boolean NOT NULL DEFAULT false,
    ADD response_id    text COLLATE "C";

CREATE INDEX usage_reports_by_response ON usage_reports (tenant_id, response_id, time_us, session_uuid)
    WHERE response_id IS NOT NULL;
