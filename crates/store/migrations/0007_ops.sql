-- What an operator watches: the open runs, the commits that the read models lack, and the sessions that are set aside.

-- These repeat what the record holds, so that SQL can read it. They are set exactly while a run is running.
ALTER TABLE runs ADD start_time_us bigint, ADD awaited text, ADD awaited_since_us bigint, ADD trace_id text;

ALTER TABLE unprojected ADD commit_time timestamptz NOT NULL DEFAULT now();

-- Set while a session is set aside as unreadable. The format is the newest that the release which did so could read.
ALTER TABLE sessions ADD set_aside_time_us bigint, ADD set_aside_format smallint, ADD set_aside_cause text;

CREATE INDEX sessions_set_aside ON sessions (set_aside_format) WHERE set_aside_format IS NOT NULL;

-- Every sweep asks this before its limit, so that no number of such sessions can fill it. As a function it is one
-- lookup for each row, where a join would be planned for there being none.
CREATE FUNCTION is_set_aside(tenant uuid, session text) RETURNS boolean LANGUAGE sql STABLE
    RETURN EXISTS (
        SELECT FROM sessions WHERE tenant_id = tenant AND session_id = session AND set_aside_format IS NOT NULL
    );

-- The views show ids and times, and no content.
CREATE VIEW open_runs AS
SELECT tenants.name AS tenant, session_id AS session, run_id AS run, awaited, trace_id,
    to_timestamp(start_time_us / 1e6) AS start_time,
    to_timestamp(awaited_since_us / 1e6) AS awaited_since,
    to_timestamp(deadline_us / 1e6) AS next_check_time
FROM runs JOIN tenants USING (tenant_id)
WHERE deadline_us IS NOT NULL;

CREATE VIEW lagging_sessions AS
SELECT tenants.name AS tenant, session_id AS session, count(*) AS commits, min(commit_time) AS behind_since
FROM unprojected JOIN tenants USING (tenant_id)
GROUP BY tenants.name, session_id;

CREATE VIEW set_aside_sessions AS
SELECT tenants.name AS tenant, session_id AS session, set_aside_cause AS cause,
    to_timestamp(set_aside_time_us / 1e6) AS set_aside_time
FROM sessions JOIN tenants USING (tenant_id)
WHERE set_aside_format IS NOT NULL;

-- Roles belong to the server, so the operator makes this one, for dashboards.
DO $$ BEGIN
    IF to_regrole('turnlog_monitor') IS NOT NULL THEN
        GRANT SELECT ON open_runs, lagging_sessions, set_aside_sessions TO turnlog_monitor;
    END IF;
END $$;
