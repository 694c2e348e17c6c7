-- Stores those of a session's reports that the ledger lacks.
WITH given AS (
    SELECT * FROM unnest(
        $5::bigint[], $6::bigint[], $7::text[], $8::double precision[], $9::bigint[], $10::bigint[], $11::bigint[],
        $12::bigint[], $13::bigint[], $14::bool[], $15::text[], $16::text[], $17::text[], $18::bool[], $19::bigint[]
    ) AS given (
        seq, time_us, model, cost_usd, input_tokens, cache_read_tokens, cache_write_tokens,
        output_tokens, reasoning_tokens, cost_estimated, response_id, end_user, agent, metered, request_count
    )
),
-- A session that was deleted and is imported again has spent nothing more.
repeated AS (
    DELETE FROM usage_reports
    WHERE $4 AND tenant_id = $1 AND session_id = $3 AND session_uuid <> $2 AND NOT metered
      AND (model, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens) IN (
          SELECT model, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens FROM given
      )
)
INSERT INTO usage_reports (
    tenant_id, session_uuid, session_id, seq, time_us, model, cost_usd, input_tokens, cache_read_tokens,
    cache_write_tokens, output_tokens, reasoning_tokens, cost_estimated, response_id, end_user, agent, metered,
    request_count
)
SELECT $1, $2, $3, * FROM given
ON CONFLICT DO NOTHING
