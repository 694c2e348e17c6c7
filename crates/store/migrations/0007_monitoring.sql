-- What an operator watches: the open runs, the commits that the read models lack, and the sessions that are set aside.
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
