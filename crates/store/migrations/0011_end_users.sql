-- The usage ledger, budgets, feedback, the order of last activity, and erased end users.

-- Reports of usage are now written with their events, and outlive their sessions. `metered` marks those of the
-- agent-runner, which nothing that a tenant sends can displace. The projector fills in the older rows' names.
DELETE FROM usage_reports AS report WHERE NOT EXISTS (
    SELECT FROM session_summaries WHERE (tenant_id, session_uuid) = (report.tenant_id, report.session_uuid)
);

ALTER TABLE usage_reports
    ADD metered    boolean NOT NULL DEFAULT false,
    ADD session_id text COLLATE "C" NOT NULL DEFAULT '',
    ADD end_user   text COLLATE "C" NOT NULL DEFAULT '',
    ADD agent      text COLLATE "C" NOT NULL DEFAULT '';

UPDATE usage_reports AS report SET session_id = summary.session_id
FROM session_summaries AS summary
WHERE (summary.tenant_id, summary.session_uuid) = (report.tenant_id, report.session_uuid);

CREATE INDEX usage_reports_by_end_user ON usage_reports (tenant_id, end_user, time_us) WHERE end_user <> '';
CREATE INDEX usage_reports_by_name ON usage_reports (tenant_id, session_id) WHERE NOT metered;

-- A response that several sessions report counts in one: where it was metered, or else reported first.
CREATE VIEW counted_usage AS
SELECT * FROM usage_reports AS report
WHERE metered OR response_id IS NULL OR session_uuid = (
    SELECT session_uuid
    FROM usage_reports
    WHERE tenant_id = report.tenant_id AND response_id = report.response_id
    ORDER BY metered DESC, time_us, session_uuid
    LIMIT 1
);

-- `holder` is empty for the tenant, `*` for each end user, and else `=` and the end user.
CREATE TABLE budgets (
    tenant_id uuid NOT NULL REFERENCES tenants,
    period    integer NOT NULL,
    holder    text COLLATE "C" NOT NULL,
    budget    bytea NOT NULL,
    PRIMARY KEY (tenant_id, holder, period)
);

-- A read model: each actor's newest feedback of each name.
CREATE TABLE feedback (
    tenant_id    uuid NOT NULL,
    session_uuid uuid NOT NULL,
    seq          bigint NOT NULL,
    run_id       text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL,
    actor        bytea NOT NULL,
    feedback     bytea NOT NULL,
    PRIMARY KEY (tenant_id, session_uuid, run_id, name, actor)
);

ALTER TABLE session_summaries ADD update_time_us bigint NOT NULL DEFAULT 0;

UPDATE session_summaries AS summary SET update_time_us = write_time_us
FROM sessions
WHERE (sessions.tenant_id, sessions.session_id) = (summary.tenant_id, summary.session_id);

CREATE INDEX session_summaries_by_activity ON session_summaries (tenant_id, update_time_us, session_uuid);

-- Ends the tokens that were minted before `time_us`. A row goes once those have all expired.
CREATE TABLE erased_end_users (
    tenant_id   uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    time_us     bigint NOT NULL,
    name_sha256 bytea NOT NULL,
    PRIMARY KEY (tenant_id, name_sha256)
);
