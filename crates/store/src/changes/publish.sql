-- Numbers the oldest of a tenant's unpublished changes from after position $2, and queues their deliveries.
-- A session's commits follow each other, so none of its changes becomes visible before an earlier one.
WITH taken AS (
    DELETE FROM unpublished_changes
    WHERE ctid = ANY (array(
        SELECT ctid FROM unpublished_changes WHERE tenant_id = $1 ORDER BY version, ordinal LIMIT $3
    ))
    RETURNING *
),
numbered AS (
    INSERT INTO changes (tenant_id, position, seq, time_us, type, session_id, run_id, end_user, agent)
    SELECT $1, $2 + row_number() OVER (ORDER BY version, ordinal), seq, time_us, type, session_id, run_id, end_user, agent
    FROM taken
    RETURNING position, time_us, type, agent
),
queued AS (
    INSERT INTO deliveries (tenant_id, webhook_id, position)
    SELECT $1, webhook_id, position
    FROM numbered, (SELECT * FROM webhooks WHERE tenant_id = $1 FOR KEY SHARE) AS webhook
    WHERE time_us >= create_time_us AND webhook.agent IN ('', numbered.agent)
      AND (types = '' OR type = ANY (string_to_array(types, ' ')))
)
UPDATE feeds SET head = $2 + (SELECT count(*) FROM numbered) WHERE tenant_id = $1
RETURNING head - $2
