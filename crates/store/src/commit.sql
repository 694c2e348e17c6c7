-- Commits many sessions at once, and gives the places (from 1) of those whose version no longer held.
-- Nothing is written for those, and they neither fail nor delay the others.
WITH given AS (
    SELECT *
    FROM unnest($1::uuid[], $2::uuid[], $3::text[], $4::bigint[], $5::bigint[], $6::bytea[], $7::bool[], $8::bool[])
        WITH ORDINALITY
        AS given (tenant_id, session_uuid, session_id, version, head_seq, header, writes, notable, place)
),
updated AS (
    UPDATE sessions
    SET version = greatest(given.version + 1, $32), head_seq = given.head_seq, header = given.header,
        write_time_us = (SELECT now_us())
    FROM given, LATERAL (
        SELECT ctid
        FROM sessions AS held
        WHERE (held.tenant_id, held.session_id, held.session_uuid, held.version)
            = (given.tenant_id, given.session_id, given.session_uuid, given.version)
        FOR NO KEY UPDATE SKIP LOCKED
    ) AS locked
    WHERE given.writes AND given.version > 0 AND sessions.ctid = locked.ctid AND (SELECT now_us() < $33)
    RETURNING given.place
),
-- In order, so that two reducers that create the same sessions cannot deadlock. Holding the tenant keeps its
-- deletion from missing the session.
created AS (
    INSERT INTO sessions (tenant_id, session_uuid, session_id, version, head_seq, header, format)
    SELECT tenant_id, session_uuid, session_id, $32, head_seq, header, $9
    FROM given
    WHERE writes AND version = 0 AND (SELECT now_us() < $33)
        AND EXISTS (SELECT FROM tenants WHERE tenant_id = given.tenant_id FOR KEY SHARE SKIP LOCKED)
    ORDER BY tenant_id, session_id
    ON CONFLICT DO NOTHING
    RETURNING session_uuid
),
-- A decision that writes nothing, such as a refusal, must still have been made on the newest version.
confirmed AS (
    SELECT place
    FROM given
    WHERE NOT writes AND version = coalesce((
        SELECT CASE WHEN held.session_uuid = given.session_uuid THEN held.version ELSE -1 END
        FROM sessions AS held
        WHERE (held.tenant_id, held.session_id) = (given.tenant_id, given.session_id)
    ), 0)
),
-- As an array, since it is nearly always empty, and a join would be planned for ten rows and get thousands.
lost AS (
    SELECT CASE WHEN (SELECT count(*) FROM updated) = cardinality($1) THEN '{}' ELSE array(
        SELECT place FROM given WHERE session_uuid NOT IN (SELECT session_uuid FROM created)
        EXCEPT SELECT place FROM updated
        EXCEPT SELECT place FROM confirmed
    ) END AS places
),
new_log AS (
    INSERT INTO log (tenant_id, session_uuid, first_seq, last_seq, commit_time_us, events, format)
    SELECT ($1::uuid[])[place], ($2::uuid[])[place], first_seq, last_seq, commit_time_us, events, $9
    FROM lost, unnest($10::integer[], $11::bigint[], $12::bigint[], $13::bigint[], $14::bytea[])
        AS row (place, first_seq, last_seq, commit_time_us, events)
    WHERE place <> ALL (lost.places)
),
new_runs AS (
    INSERT INTO runs (
        tenant_id, session_uuid, session_id, run_id, first_seq, deadline_us, record, worker_pool, waiting_since_us,
        start_time_us, awaited, awaited_since_us, trace_id
    )
    SELECT ($1::uuid[])[place], ($2::uuid[])[place], session_id, run_id, first_seq, deadline_us, record,
        worker_pool, waiting_since_us, start_time_us, awaited, awaited_since_us, trace_id
    FROM lost, unnest(
        $15::integer[], $16::text[], $17::text[], $18::bigint[], $19::bigint[], $20::bytea[], $24::text[],
        $25::bigint[], $26::bigint[], $27::text[], $28::bigint[], $29::text[]
    ) AS run (
        place, session_id, run_id, first_seq, deadline_us, record, worker_pool, waiting_since_us,
        start_time_us, awaited, awaited_since_us, trace_id
    )
    WHERE place <> ALL (lost.places)
    ON CONFLICT (tenant_id, session_uuid, run_id)
        DO UPDATE SET deadline_us = excluded.deadline_us, record = excluded.record,
            worker_pool = excluded.worker_pool, waiting_since_us = excluded.waiting_since_us,
            unsealed_since_us = excluded.unsealed_since_us,
            start_time_us = excluded.start_time_us, awaited = excluded.awaited,
            awaited_since_us = excluded.awaited_since_us, trace_id = excluded.trace_id
),
new_session_events AS (
    INSERT INTO session_events (tenant_id, session_uuid, event_id, seq)
    SELECT ($1::uuid[])[place], ($2::uuid[])[place], event_id, seq
    FROM lost, unnest($21::integer[], $22::text[], $23::bigint[]) AS event (place, event_id, seq)
    WHERE place <> ALL (lost.places)
),
new_blob_references AS (
    INSERT INTO blob_references (tenant_id, session_uuid, blob_id)
    SELECT ($1::uuid[])[place], ($2::uuid[])[place], blob_id
    FROM lost, unnest($30::integer[], $31::text[]) AS blob (place, blob_id)
    WHERE place <> ALL (lost.places)
    ON CONFLICT (tenant_id, session_uuid, blob_id) DO UPDATE SET refer_time_us = excluded.refer_time_us
),
new_usage AS (
    INSERT INTO usage_reports (
        tenant_id, session_uuid, session_id, seq, time_us, model, cost_usd, input_tokens, cache_read_tokens,
        cache_write_tokens, output_tokens, reasoning_tokens, cost_estimated, response_id, end_user, agent, metered,
        request_count
    )
    SELECT ($1::uuid[])[place], ($2::uuid[])[place], ($3::text[])[place], seq, time_us, model, cost_usd, input_tokens,
        cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens, cost_estimated, response_id, end_user,
        agent, metered, request_count
    FROM lost, unnest(
        $34::integer[], $35::bigint[], $36::bigint[], $37::text[], $38::double precision[], $39::bigint[],
        $40::bigint[], $41::bigint[], $42::bigint[], $43::bigint[], $44::bool[], $45::text[], $46::text[], $47::text[],
        $48::bool[], $49::bigint[]
    ) AS report (
        place, seq, time_us, model, cost_usd, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens,
        reasoning_tokens, cost_estimated, response_id, end_user, agent, metered, request_count
    )
    WHERE place <> ALL (lost.places)
    ON CONFLICT DO NOTHING
),
new_changes AS (
    INSERT INTO unpublished_changes (tenant_id, session_id, version, ordinal, type, run_id, seq, end_user, agent)
    SELECT ($1::uuid[])[place], ($3::text[])[place], greatest(($4::bigint[])[place] + 1, $32), ordinal,
        type, run_id, seq, end_user, agent
    FROM lost, unnest($50::integer[], $51::text[], $52::text[], $53::bigint[], $54::text[], $55::text[])
        WITH ORDINALITY AS change (place, type, run_id, seq, end_user, agent, ordinal)
    WHERE place <> ALL (lost.places)
),
new_unprojected AS (
    INSERT INTO unprojected (tenant_id, session_uuid, session_id, seq)
    SELECT tenant_id, session_uuid, session_id, head_seq
    FROM lost, given
    WHERE notable AND place <> ALL (lost.places)
)
SELECT places FROM lost
