//! Listing a tenant's sessions.

use prost::Message;
use turnlog_core::TenantId;
use turnlog_proto::v1::Session;
use uuid::Uuid;

use crate::{Result, Store};

/// A session's place in the list. It never changes, so paging neither skips nor repeats a session.
#[derive(Clone, Copy, Debug)]
pub struct SessionPosition {
    /// When it was created.
    pub create_time_us: i64,
    /// Orders the sessions of one moment.
    pub uuid: Uuid,
}

impl Store {
    /// The tenant's sessions, newest first, from after `beyond` on.
    pub async fn list_sessions(
        &self,
        tenant: TenantId,
        beyond: Option<SessionPosition>,
        max_rows: usize,
    ) -> Result<Vec<(SessionPosition, Session)>> {
        let beyond = beyond.unwrap_or(SessionPosition { create_time_us: i64::MAX, uuid: Uuid::max() });

        let rows: Vec<(i64, Uuid, Vec<u8>)> = sqlx::query_as(
            "SELECT create_time_us, session_uuid, summary
             FROM session_summaries
             WHERE tenant_id = $1 AND (create_time_us, session_uuid) < ($2, $3)
             ORDER BY create_time_us DESC, session_uuid DESC
             LIMIT $4",
        )
        .bind(tenant.0)
        .bind(beyond.create_time_us)
        .bind(beyond.uuid)
        .bind(max_rows as i64)
        .fetch_all(&self.pool)
        .await?;

        rows.into_iter()
            .map(|(create_time_us, uuid, summary)| {
                Ok((SessionPosition { create_time_us, uuid }, Session::decode(&*summary)?))
            })
            .collect()
    }
}
