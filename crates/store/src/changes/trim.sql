-- Deletes up to $3 of the changes that are older than $1, with their deliveries, from the start of one feed that is due.
-- The feed is due again after $2, or at once if it may have more.
WITH feed AS (
    SELECT tenant_id, floor, head FROM feeds WHERE trim_time_us <= (SELECT now_us()) AND floor < head
    ORDER BY trim_time_us
    LIMIT 1
    FOR NO KEY UPDATE SKIP LOCKED
),
cut AS (
    SELECT tenant_id, floor, coalesce((
        SELECT position - 1 FROM changes
        WHERE tenant_id = feed.tenant_id AND position > floor AND position <= floor + $3 AND time_us > (SELECT now_us()) - $1
        ORDER BY position
        LIMIT 1
    ), least(head, floor + $3)) AS new_floor
    FROM feed
),
old_changes AS (
    DELETE FROM changes
    WHERE tenant_id = (SELECT tenant_id FROM cut)
      AND position > (SELECT floor FROM cut) AND position <= (SELECT new_floor FROM cut)
),
old_deliveries AS (
    DELETE FROM deliveries
    WHERE tenant_id = (SELECT tenant_id FROM cut) AND position <= (SELECT new_floor FROM cut)
      AND webhook_id = ANY (array(SELECT webhook_id FROM webhooks JOIN cut USING (tenant_id)))
)
UPDATE feeds
SET floor = new_floor, trim_time_us = now_us() + CASE WHEN new_floor = cut.floor + $3 THEN 0 ELSE $2 END
FROM cut
WHERE feeds.tenant_id = cut.tenant_id
