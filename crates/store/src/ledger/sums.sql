-- Sums a tenant's reports of usage by those of day, model, session, end user, agent and label that are asked for.
-- A sum is held to what its type can carry, since a report may state any number.
SELECT day, model, session_id, end_user, agent, label_key, label,
       ARRAY[
           least(sum(input_tokens), 9223372036854775807),
           least(sum(cache_read_tokens), 9223372036854775807),
           least(sum(cache_write_tokens), 9223372036854775807),
           least(sum(output_tokens), 9223372036854775807),
           least(sum(reasoning_tokens), 9223372036854775807)
       ]::bigint[],
       (CASE WHEN sum(cost_usd) > 1e308 THEN 1e308 ELSE sum(cost_usd) END)::double precision,
       bool_or(cost_estimated),
       count(*),
       count(*) - count(cost_usd),
       sum(request_count)::bigint
FROM (
    SELECT CASE WHEN $2 THEN floor(time_us / 86400000000.0)::bigint ELSE 0 END AS day,
           CASE WHEN $3 THEN model ELSE '' END AS model,
           CASE WHEN $4 THEN session_id ELSE '' END AS session_id,
           CASE WHEN $22 THEN end_user ELSE '' END AS end_user,
           CASE WHEN $23 THEN agent ELSE '' END AS agent,
           coalesce(label, '') AS label,
           -- A label may hold any bytes. This sorts like its beginning, and fits a page token.
           coalesce(left(encode(label, 'hex'), 200) || '.' || hashtext(encode(label, 'hex')), '') COLLATE "C" AS label_key,
           request_count, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens,
           cost_usd, cost_estimated
    FROM counted_usage AS report
    LEFT JOIN (
        SELECT session_uuid, label
        FROM session_summaries, unnest(labels) AS label
        WHERE $24 AND tenant_id = $1 AND substr(label, 1, length($25::bytea)) = $25
    ) AS labelled USING (session_uuid)
    WHERE tenant_id = $1
      AND ($5::uuid IS NULL OR session_uuid = $5)
      AND ($6 = '' OR model = $6)
      AND time_us >= $7 AND time_us < $8
      AND ($18 OR session_uuid IN (
          SELECT session_uuid
          FROM session_summaries
          WHERE tenant_id = $1
            AND create_time_us >= $9 AND create_time_us < $10 AND update_time_us >= $16 AND update_time_us < $17
            AND (cardinality($11::bytea[]) = 0 OR session_uuid IN (
                SELECT session_uuid
                FROM session_facets
                WHERE tenant_id = $1 AND facet = ANY($11)
                GROUP BY session_uuid
                HAVING count(*) = cardinality($11)
            ))
      -- Of a deleted session, only what its reports say is known.
      ) OR ($19 AND $20 IN ('', agent) AND $21 IN ('', end_user) AND NOT EXISTS (
          SELECT FROM session_summaries WHERE tenant_id = $1 AND session_uuid = report.session_uuid
      )))
) AS reports
WHERE $12::bigint IS NULL
   OR (day, model, session_id, end_user, agent, label_key) > ($12, $13::text, $14::text, $26::text, $27::text, $28::text)
GROUP BY day, model, session_id, end_user, agent, label_key, label
ORDER BY day, model, session_id, end_user, agent, label_key
LIMIT $15
