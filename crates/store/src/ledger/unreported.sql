-- Stores the estimated usage of a response that has no report in the log.
WITH person AS (
    SELECT EXISTS (SELECT FROM sessions WHERE (tenant_id, session_id, session_uuid) = ($1, $3, $2) AND head_seq > 0)
        OR NOT EXISTS (SELECT FROM erased_end_users WHERE (tenant_id, name_sha256) = ($1, $11)) AS may_be_named
)
INSERT INTO usage_reports (
    tenant_id, session_uuid, seq, time_us, model, agent, session_id, end_user, metered,
    input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens, cost_usd, cost_estimated
)
SELECT $1, $2, -$4::bigint, now_us(), $5, $7,
       CASE WHEN may_be_named THEN $3 ELSE '' END, CASE WHEN may_be_named THEN $6 ELSE '' END, true,
       $8, 0, 0, $9, 0, $10::double precision, $10 IS NOT NULL
FROM person, tenants
WHERE tenant_id = $1 AND name IS NOT NULL
ON CONFLICT DO NOTHING
