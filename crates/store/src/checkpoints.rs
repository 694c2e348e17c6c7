//! The checkpoints from which a replay can start, in place of the log's beginning.

use prost::Message;
use turnlog_proto::internal::HistoryCheckpoint;

use crate::column;
use crate::page::decode_all;
use crate::{Connection, Result, SessionRef, Store, to_sql};

impl Store {
    /// The newest checkpoint of the history that was taken by `seq`.
    pub async fn history_checkpoint(
        &self,
        session: SessionRef,
        seq: u64,
    ) -> Result<Option<HistoryCheckpoint>> {
        let query = sqlx::query_scalar(
            "SELECT checkpoint FROM history_checkpoints
             WHERE tenant_id = $1 AND session_uuid = $2 AND seq <= $3
             ORDER BY seq DESC
             LIMIT 1",
        );
        let found =
            query.bind(session.tenant.0).bind(session.uuid).bind(to_sql(seq)).fetch_optional(&self.pool);
        Ok(decode_all(found.await?)?.pop())
    }

    /// The newest checkpoint of the model's context that was taken by `seq`, and has this version.
    pub async fn context_checkpoint(
        &self,
        session: SessionRef,
        seq: u64,
        version: i16,
    ) -> Result<Option<Vec<u8>>> {
        let query = sqlx::query_scalar(
            "SELECT checkpoint FROM context_checkpoints
             WHERE tenant_id = $1 AND session_uuid = $2 AND seq <= $3 AND version = $4
             ORDER BY seq DESC
             LIMIT 1",
        );
        let query = query.bind(session.tenant.0).bind(session.uuid).bind(to_sql(seq)).bind(version);
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// Stores a checkpoint of the model's context, unless the session has been deleted.
    pub async fn save_context_checkpoint(
        &self,
        session: SessionRef,
        seq: u64,
        version: i16,
        checkpoint: &[u8],
    ) -> Result<()> {
        // A deletion takes the summary first, so holding that keeps this row from coming after the erasure.
        sqlx::query(
            "INSERT INTO context_checkpoints (tenant_id, session_uuid, seq, version, checkpoint)
             SELECT tenant_id, session_uuid, $3, $4, $5
             FROM session_summaries
             WHERE tenant_id = $1 AND session_uuid = $2
             FOR KEY SHARE SKIP LOCKED
             ON CONFLICT (tenant_id, session_uuid, seq) DO UPDATE SET version = $4, checkpoint = $5",
        )
        .bind(session.tenant.0)
        .bind(session.uuid)
        .bind(to_sql(seq))
        .bind(version)
        .bind(checkpoint)
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}

pub(crate) async fn write_history_checkpoints(
    connection: &mut Connection,
    session: SessionRef,
    checkpoints: &[HistoryCheckpoint],
) -> Result<()> {
    if checkpoints.is_empty() {
        return Ok(());
    }

    sqlx::query(
        "INSERT INTO history_checkpoints (tenant_id, session_uuid, seq, checkpoint)
         SELECT $1, $2, * FROM unnest($3::bigint[], $4::bytea[])
         ON CONFLICT (tenant_id, session_uuid, seq) DO UPDATE SET checkpoint = excluded.checkpoint",
    )
    .bind(session.tenant.0)
    .bind(session.uuid)
    .bind(column(checkpoints, |checkpoint| to_sql(checkpoint.kept_seq)))
    .bind(column(checkpoints, Message::encode_to_vec))
    .execute(connection)
    .await?;
    Ok(())
}
