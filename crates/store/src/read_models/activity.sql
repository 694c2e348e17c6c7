-- Stores the runs and steps that are new or have changed.
WITH runs AS (
    INSERT INTO run_summaries (
        tenant_id, session_uuid, first_seq, start_us, duration_us, token_count, cost_usd, status, awaits_person,
        run_id, agent, error_code
    )
    SELECT $1, * FROM unnest(
        $2::uuid[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::double precision[], $8::integer[],
        $9::bool[], $10::text[], $11::text[], $12::text[]
    )
    ON CONFLICT (tenant_id, session_uuid, first_seq) DO UPDATE
    SET duration_us = excluded.duration_us, token_count = excluded.token_count, cost_usd = excluded.cost_usd,
        status = excluded.status, awaits_person = excluded.awaits_person, error_code = excluded.error_code
)
INSERT INTO steps (
    tenant_id, session_uuid, run_seq, seq, ordinal, start_us, duration_us, first_token_us, output_tokens, count,
    is_tool, failed, name, agent
)
SELECT $1, * FROM unnest(
    $25::uuid[], $13::bigint[], $14::bigint[], $15::integer[], $16::bigint[], $17::bigint[], $18::bigint[],
    $19::bigint[], $20::bigint[], $21::bool[], $22::bool[], $23::text[], $24::text[]
)
ON CONFLICT (tenant_id, session_uuid, run_seq, seq, ordinal) DO UPDATE
SET start_us = excluded.start_us, duration_us = excluded.duration_us, first_token_us = excluded.first_token_us,
    output_tokens = excluded.output_tokens, count = excluded.count, failed = excluded.failed, name = excluded.name
