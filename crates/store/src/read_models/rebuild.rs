//! Remaking one session's read models in one transaction, so that readers see the old ones or the new.

use turnlog_core::SessionKey;
use uuid::Uuid;

use super::batch::Batch;
use super::projection::save;
use crate::deletion::hold_session;
use crate::sessions::stored_key;
use crate::set_aside::bring_back;
use crate::{Projection, Result, SessionRef, Store, Transaction};

/// A crash may undo a rebuild, but then it also undoes the deletion from `unrebuilt`. The transaction is idle while
/// the log is read and folded, which for a large message takes long.
const BEGIN_REBUILD: &str =
    "BEGIN; SET LOCAL synchronous_commit = off; SET LOCAL idle_in_transaction_session_timeout = '15s'";

/// A claim on a session that is to be remade. Dropping it undoes everything, and leaves the session to be claimed.
#[derive(Debug)]
pub struct Rebuild {
    transaction: Transaction,
    key: SessionKey,
}

impl Store {
    /// Claims a session of any tenant that is to be remade, and that no other projector has claimed.
    pub async fn claim_rebuild(&self) -> Result<Option<Rebuild>> {
        let mut transaction = self.pool.begin_with(BEGIN_REBUILD).await?;

        let claimed: Option<(Uuid, String)> = sqlx::query_as(
            "DELETE FROM unrebuilt
             WHERE ctid = (SELECT ctid FROM unrebuilt WHERE failure IS NULL LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING tenant_id, session_id",
        )
        .fetch_optional(&mut *transaction)
        .await?;

        let key = claimed.and_then(|(tenant_id, session_id)| stored_key(tenant_id, &session_id));
        Ok(key.map(|key| Rebuild { transaction, key }))
    }
}

impl Rebuild {
    /// The session.
    pub fn key(&self) -> &SessionKey {
        &self.key
    }

    /// Empties the session's read models. From here on, other projectors wait before they write to them.
    ///
    /// Its search terms stay until the indexer replaces them, so that search has no gap.
    pub async fn clear(&mut self, session: SessionRef) -> Result<()> {
        // A deletion locks the session and then its summary, so the other order could deadlock.
        hold_session(&mut self.transaction, session, self.key.id()).await?;

        // The summary's row is the lock, and is made first in case it is what was lost.
        let lock = "
            INSERT INTO session_summaries
                (tenant_id, session_uuid, cursor_seq, create_time_us, session_id, summary, checkpoint)
            VALUES ($1, $2, 0, 0, '', '', '')
            ON CONFLICT (tenant_id, session_uuid) DO UPDATE SET cursor_seq = 0";
        let empty = "
            WITH facets AS (DELETE FROM session_facets WHERE tenant_id = $1 AND session_uuid = $2),
                 history AS (DELETE FROM messages WHERE tenant_id = $1 AND session_uuid = $2),
                 runs AS (DELETE FROM run_summaries WHERE tenant_id = $1 AND session_uuid = $2),
                 taken AS (DELETE FROM steps WHERE tenant_id = $1 AND session_uuid = $2),
                 rewound AS (DELETE FROM rewinds WHERE tenant_id = $1 AND session_uuid = $2),
                 past AS (DELETE FROM history_checkpoints WHERE tenant_id = $1 AND session_uuid = $2),
                 contexts AS (DELETE FROM context_checkpoints WHERE tenant_id = $1 AND session_uuid = $2),
                 given AS (DELETE FROM feedback WHERE tenant_id = $1 AND session_uuid = $2),
                 reports AS (DELETE FROM usage_reports WHERE tenant_id = $1 AND session_uuid = $2 AND NOT metered)
            DELETE FROM session_summaries WHERE tenant_id = $1 AND session_uuid = $2";

        for statement in [lock, empty] {
            sqlx::query(statement)
                .bind(session.tenant.0)
                .bind(session.uuid)
                .execute(&mut *self.transaction)
                .await?;
        }
        Ok(())
    }

    /// Like [`Store::save_projections`], but nobody sees it until [`Rebuild::finish`].
    pub async fn save_projection(&mut self, session: SessionRef, projection: &Projection) -> Result<bool> {
        let batch = Batch { tenant: session.tenant, projections: vec![(session.uuid, projection)] };
        Ok(!save(&mut self.transaction, batch).await?.is_empty())
    }

    /// Has the session no longer be set aside, once its whole log has been read.
    pub async fn bring_back(&mut self, session: SessionRef) -> Result<()> {
        bring_back(&mut self.transaction, session, self.key.id()).await
    }

    /// Puts the new read models in the place of the old.
    pub async fn finish(self) -> Result<()> {
        Ok(self.transaction.commit().await?)
    }

    /// Keeps the old read models.
    pub async fn abandon(self) -> Result<()> {
        Ok(self.transaction.rollback().await?)
    }
}
