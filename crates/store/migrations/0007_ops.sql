-- What an operator watches: the open runs, and the commits that the read models lack.

-- These repeat what the record holds, so that SQL can read it. They are set exactly while a run is running.
ALTER TABLE runs ADD start_time_us bigint, ADD awaited text, ADD awaited_since_us bigint, ADD trace_id text;

ALTER TABLE unprojected ADD commit_time timestamptz NOT NULL DEFAULT now();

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

-- Roles belong to the server, so the operator makes this one, for dashboards.
DO $$ BEGIN
    IF to_regrole('turnlog_monitor') IS NOT NULL THEN
        GRANT SELECT ON open_runs, lagging_sessions TO turnlog_monitor;
    END IF;
END $$;
