//! Marking the messages that rewinds take back, and finding the runs that they take.

use turnlog_proto::v1::{Rewound, Run};

use crate::{Connection, Result, SessionRef, Store, column, to_sql};

impl Store {
    /// Gives each of these runs the seq of the first rewind that took it back.
    pub async fn mark_rewound_runs(&self, session: SessionRef, runs: &mut [Run]) -> Result<()> {
        let query = sqlx::query_scalar::<_, Option<i64>>(
            "SELECT (
                 SELECT min(seq) FROM rewinds
                 WHERE tenant_id = $1 AND session_uuid = $2 AND seq > run.first_seq AND from_seq <= run.first_seq
             )
             FROM unnest($3::bigint[]) WITH ORDINALITY AS run (first_seq, position)
             ORDER BY position",
        );
        let query =
            query.bind(session.tenant.0).bind(session.uuid).bind(column(runs, |run| to_sql(run.first_seq)));

        for (run, seq) in runs.iter_mut().zip(query.fetch_all(&self.pool).await?) {
            run.rewind_seq = seq.unwrap_or(0) as u64;
        }
        Ok(())
    }
}

pub(super) async fn write_rewinds(
    connection: &mut Connection,
    session: SessionRef,
    rewinds: &[(u64, Rewound)],
) -> Result<()> {
    for (seq, rewound) in rewinds {
        sqlx::query(
            "WITH noted AS (
                 INSERT INTO rewinds (tenant_id, session_uuid, seq, from_seq) SELECT $1, $2, $3, $4 WHERE $4 > 0
             )
             UPDATE messages SET rewind_seq = $3
             WHERE tenant_id = $1 AND session_uuid = $2 AND seq >= $6 AND seq < $3 AND rewind_seq = 0
               AND (($4 > 0 AND run_seq >= $4) OR seq = ANY($5))",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(to_sql(*seq))
        .bind(to_sql(rewound.from_seq))
        .bind(column(&rewound.items, |item| to_sql(item.seq)))
        .bind(to_sql(rewound.first_seq()))
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}
