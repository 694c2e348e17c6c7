-- Stores the summaries whose cursor is still at `before_seq`, and gives their sessions.
WITH given AS (
    SELECT *, array(SELECT label FROM unnest($11::uuid[], $12::bytea[]) AS own (uuid, label) WHERE own.uuid = given.uuid)
        AS labels
    FROM unnest(
        $2::uuid[], $3::bigint[], $4::bytea[], $5::bigint[], $6::bigint[], $7::bigint[], $8::bytea[], $9::text[],
        $10::text[]
    ) AS given (uuid, before_seq, checkpoint, cursor_seq, create_time_us, update_time_us, summary, session_id, end_user)
),
-- A deletion takes the summary, which stops every later projection. Only the first must hold the session itself.
created AS (
    INSERT INTO session_summaries (
        tenant_id, session_uuid, checkpoint, cursor_seq, create_time_us, update_time_us, summary, session_id, end_user,
        labels
    )
    SELECT $1, uuid, checkpoint, cursor_seq, create_time_us, update_time_us, summary, session_id, end_user, labels
    FROM given
    WHERE CASE WHEN before_seq = 0 THEN EXISTS (
        SELECT FROM sessions
        WHERE tenant_id = $1 AND session_id = given.session_id AND session_uuid = given.uuid
        FOR KEY SHARE
    ) END
    ON CONFLICT DO NOTHING
    RETURNING session_uuid
),
moved AS (
    UPDATE session_summaries AS held
    SET checkpoint = given.checkpoint, cursor_seq = given.cursor_seq, create_time_us = given.create_time_us,
        update_time_us = given.update_time_us, summary = given.summary, session_id = given.session_id,
        end_user = given.end_user, labels = given.labels
    FROM given, LATERAL (
        SELECT ctid FROM session_summaries WHERE tenant_id = $1 AND session_uuid = given.uuid LIMIT 1
    ) AS found
    WHERE before_seq > 0 AND held.ctid = found.ctid AND held.cursor_seq = before_seq
    RETURNING held.session_uuid
)
TABLE created UNION ALL TABLE moved
