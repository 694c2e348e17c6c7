//! Finding sessions by name.

use prost::Message;
use turnlog_core::{Fault, Reason, SessionKey, TenantId};
use turnlog_proto::internal::SessionHeader;
use uuid::Uuid;

use crate::error::check_format;
use crate::{Result, Store};

/// A session as the store knows it. Unlike its name, this never comes to mean another session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SessionRef {
    /// The tenant.
    pub tenant: TenantId,
    /// Our own id for it.
    pub uuid: Uuid,
}

/// A session's row.
#[derive(Clone, Debug)]
pub struct StoredSession {
    /// The session.
    pub session: SessionRef,
    /// How many commits it has had.
    pub version: i64,
    /// The seq of its newest event.
    pub head_seq: u64,
    /// What the rules keep of it.
    pub header: SessionHeader,
}

impl StoredSession {
    /// Refuses a cursor that this session's log has not reached.
    pub fn check_cursor(&self, seq: u64) -> std::result::Result<(), Fault> {
        if seq <= self.head_seq {
            return Ok(());
        }
        Err(Reason::CursorPastHead
            .because(format!("the cursor is {seq}, and the newest event is {}", self.head_seq)))
    }

    /// The seq that a request's `at_seq` stands for. Zero is the newest.
    pub fn seq_at(&self, at_seq: u64) -> std::result::Result<u64, Fault> {
        if at_seq > self.head_seq {
            return Err(Reason::CursorPastHead
                .because(format!("there is no seq {at_seq} yet: the newest event is {}", self.head_seq)));
        }
        Ok(if at_seq == 0 { self.head_seq } else { at_seq })
    }
}

impl Store {
    /// The session with this name.
    pub async fn session(&self, key: &SessionKey) -> Result<Option<StoredSession>> {
        let row: Option<(Uuid, i64, i64, i16, Vec<u8>)> = sqlx::query_as(
            "SELECT session_uuid, version, head_seq, format, header
             FROM sessions
             WHERE tenant_id = $1 AND session_id = $2",
        )
        .bind(key.tenant().0)
        .bind(key.id())
        .fetch_optional(&self.pool)
        .await?;

        let Some((uuid, version, head_seq, format, header)) = row else { return Ok(None) };
        check_format(format)?;

        let session = SessionRef { tenant: key.tenant(), uuid };
        Ok(Some(StoredSession {
            session,
            version,
            head_seq: head_seq as u64,
            header: Message::decode(&*header)?,
        }))
    }

    /// The UUID and newest seq of each of these sessions that exists, with its place in `keys`.
    pub async fn heads(&self, keys: &[SessionKey]) -> Result<Vec<(usize, Uuid, u64)>> {
        let rows: Vec<(i64, Uuid, i64)> = sqlx::query_as(
            "SELECT place - 1, session_uuid, head_seq
             FROM unnest($1::uuid[], $2::text[]) WITH ORDINALITY AS wanted (tenant_id, session_id, place)
             JOIN sessions USING (tenant_id, session_id)",
        )
        .bind(keys.iter().map(|key| key.tenant().0).collect::<Vec<_>>())
        .bind(keys.iter().map(SessionKey::id).collect::<Vec<_>>())
        .fetch_all(&self.pool)
        .await?;

        Ok(rows.into_iter().map(|(place, uuid, head_seq)| (place as usize, uuid, head_seq as u64)).collect())
    }
}

/// The key of a stored session. Its name was checked when it was written.
pub(crate) fn stored_key(tenant_id: Uuid, session_id: &str) -> Option<SessionKey> {
    SessionKey::new(TenantId(tenant_id), session_id).ok()
}
