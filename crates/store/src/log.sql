-- The rows of some stretches of log. Those of a stretch come as arrays, since a row of a result costs the server and
-- the client more than the delta in it. The subqueries hide the arguments from the planner, so that it keeps one plan.
SELECT place, found.*
FROM unnest((SELECT $2::uuid[]), (SELECT $3::bigint[]), (SELECT $4::bigint[]))
    WITH ORDINALITY AS wanted (uuid, from_seq, through_seq, place),
LATERAL (
    SELECT array_agg(first_seq), array_agg(last_seq), array_agg(commit_time_us), array_agg(format), array_agg(events)
    FROM (
        SELECT *, sum(size) OVER (ORDER BY first_seq ROWS UNBOUNDED PRECEDING) - size AS bytes_before
        FROM log,
            -- A segment counts for about what it opens to.
            LATERAL (SELECT octet_length(events) * CASE WHEN format = 1 THEN 1 ELSE 4 END AS size) AS opened
        WHERE tenant_id = $1 AND session_uuid = wanted.uuid AND first_seq <= through_seq
            -- Not `max`, for which the planner may scan all of a session's rows, as it underestimates them.
            AND first_seq >= (
                SELECT first_seq FROM log
                WHERE tenant_id = $1 AND session_uuid = wanted.uuid AND first_seq <= from_seq
                ORDER BY first_seq DESC
                LIMIT 1
            )
        ORDER BY first_seq
        LIMIT (SELECT $5)
    ) AS stretch
    WHERE bytes_before < $6 AND size <= $7
    HAVING count(*) > 0
) AS found
