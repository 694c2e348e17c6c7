-- `commit.sql` for a round of nothing but deltas: one row of log for each of some sessions that exist. Postgres sets
-- up every part of a statement each time it runs, which for a few sessions costs more than the writes.
WITH updated AS (
    UPDATE sessions
    SET version = greatest(given.version + 1, $11), head_seq = given.last_seq, header = given.header,
        write_time_us = given.commit_time_us
    FROM unnest(
        $1::uuid[], $2::uuid[], $3::text[], $4::bigint[], $5::bytea[],
        $6::bigint[], $7::bigint[], $8::bigint[], $9::bytea[]
    ) WITH ORDINALITY AS given (
        tenant_id, session_uuid, session_id, version, header,
        first_seq, last_seq, commit_time_us, events, place
    ), LATERAL (
        SELECT ctid
        FROM sessions AS held
        WHERE (held.tenant_id, held.session_id, held.session_uuid, held.version)
            = (given.tenant_id, given.session_id, given.session_uuid, given.version)
        FOR NO KEY UPDATE SKIP LOCKED
    ) AS locked
    WHERE sessions.ctid = locked.ctid AND (SELECT now_us() < $12)
    RETURNING given.tenant_id, given.session_uuid, first_seq, last_seq, commit_time_us, events, place
),
new_log AS (
    INSERT INTO log (tenant_id, session_uuid, first_seq, last_seq, commit_time_us, events, format)
    SELECT tenant_id, session_uuid, first_seq, last_seq, commit_time_us, events, $10
    FROM updated
)
SELECT array(SELECT place FROM updated)
