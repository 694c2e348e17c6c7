//! Finding sessions by name.

use std::collections::HashSet;

use prost::Message;
use sqlx::postgres::PgRow;
use sqlx::{FromRow, PgExecutor, Row};
use turnlog_core::{Fault, Reason, SessionKey, TenantId};
use turnlog_proto::internal::SessionHeader;
use uuid::Uuid;

use crate::error::check_format;
use crate::{Connection, Error, Result, Store};

/// A session as the store knows it. Unlike its name, this never comes to mean another session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// It grows with each commit.
    pub version: i64,
    /// The seq of its newest event.
    pub head_seq: u64,
    /// What the rules keep of it.
    pub header: SessionHeader,
    /// Why it could not be read, if it is set aside.
    pub set_aside_cause: Option<String>,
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

/// What a session's name stands for.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "it is taken apart as soon as it is returned")]
pub enum Name {
    /// Nothing yet.
    Free,
    /// A session.
    Taken(StoredSession),
    /// The mark that a deleted session left. A commit on it, as on any empty session, takes the name again.
    Deleted {
        /// The UUID of the session that would.
        uuid: Uuid,
        /// The mark's version.
        version: i64,
    },
}

impl Store {
    /// The session with this name.
    pub async fn session(&self, key: &SessionKey) -> Result<Option<StoredSession>> {
        match self.look_up(key).await? {
            Name::Taken(stored) => Ok(Some(stored)),
            Name::Free | Name::Deleted { .. } => Ok(None),
        }
    }

    /// What this name stands for. It fails if the tenant has been deleted.
    pub async fn look_up(&self, key: &SessionKey) -> Result<Name> {
        look_up(&self.pool, key).await
    }

    /// The UUID and newest seq under each of these names that is not free, with its place in `keys`.
    /// The seq is zero where the session or its tenant has been deleted.
    pub async fn heads(&self, keys: &[SessionKey]) -> Result<Vec<(usize, Uuid, u64)>> {
        let rows: Vec<(i64, Option<Uuid>, i64)> = sqlx::query_as(
            "SELECT place - 1, session_uuid, coalesce(head_seq, 0)
             FROM unnest($1::uuid[], $2::text[]) WITH ORDINALITY AS wanted (tenant_id, session_id, place)
             LEFT JOIN sessions USING (tenant_id, session_id)
             WHERE head_seq IS NOT NULL OR NOT EXISTS (SELECT FROM tenants WHERE tenant_id = wanted.tenant_id)",
        )
        .bind(keys.iter().map(|key| key.tenant().0).collect::<Vec<_>>())
        .bind(keys.iter().map(SessionKey::id).collect::<Vec<_>>())
        .fetch_all(&self.pool)
        .await?;

        let head = |(place, uuid, seq): (i64, Option<Uuid>, i64)| {
            (place as usize, uuid.unwrap_or_default(), seq as u64)
        };
        Ok(rows.into_iter().map(head).collect())
    }

    /// Those of these sessions that have a running run.
    pub async fn busy_sessions(&self, tenant: TenantId, session_ids: &[&str]) -> Result<HashSet<String>> {
        let query = sqlx::query_scalar(
            "SELECT DISTINCT session_id FROM runs
             WHERE tenant_id = $1 AND deadline_us IS NOT NULL AND session_id = ANY($2)",
        );
        Ok(query.bind(tenant.0).bind(session_ids).fetch_all(&self.pool).await?.into_iter().collect())
    }

    /// Why a log lacks `seq`: its session has been deleted or cut back since it was looked up, or else it is damaged.
    pub(crate) async fn explain_hole(&self, session: SessionRef, seq: u64) -> Error {
        let query = sqlx::query_scalar::<_, i64>(
            "SELECT head_seq FROM sessions WHERE tenant_id = $1 AND session_uuid = $2",
        );
        match query.bind(session.tenant.0).bind(session.uuid).fetch_optional(&self.pool).await {
            Ok(Some(head_seq)) if (head_seq as u64) < seq => Error::HeadMovedBack,
            Ok(Some(_)) => Error::Hole(seq),
            Ok(None) => Error::SessionDeleted,
            Err(error) => error.into(),
        }
    }
}

impl SessionRef {
    /// The rows of a query whose arguments are the session's tenant and UUID.
    pub(crate) async fn rows<T>(self, connection: &mut Connection, query: &'static str) -> Result<Vec<T>>
    where
        T: for<'row> FromRow<'row, PgRow> + Send + Unpin,
    {
        Ok(sqlx::query_as(query).bind(self.tenant.0).bind(self.uuid).fetch_all(connection).await?)
    }
}

pub(crate) async fn look_up(executor: impl PgExecutor<'_>, key: &SessionKey) -> Result<Name> {
    let row = sqlx::query(
        "SELECT session_uuid, version, head_seq, format, header, set_aside_cause
         FROM tenants LEFT JOIN sessions ON sessions.tenant_id = $1 AND session_id = $2
         WHERE tenants.tenant_id = $1",
    )
    .bind(key.tenant().0)
    .bind(key.id())
    .fetch_optional(executor)
    .await?
    .ok_or(Error::TenantDeleted)?;

    if row.try_get::<Option<Uuid>, _>(0)?.is_none() {
        return Ok(Name::Free);
    }
    let (uuid, version, head_seq, format, header): (Uuid, i64, i64, i16, Vec<u8>) = FromRow::from_row(&row)?;
    if head_seq == 0 {
        return Ok(Name::Deleted { uuid, version });
    }

    let set_aside_cause: Option<String> = row.try_get("set_aside_cause")?;
    let header = check_format(format).and_then(|()| Ok(SessionHeader::decode(&*header)?));
    let header = header.map_err(|error| set_aside_cause.clone().map_or(error, Error::SetAside))?;

    let session = SessionRef { tenant: key.tenant(), uuid };
    Ok(Name::Taken(StoredSession { session, version, head_seq: head_seq as u64, header, set_aside_cause }))
}

/// The key of a stored session. Its name was checked when it was written.
pub(crate) fn stored_key(tenant_id: Uuid, session_id: &str) -> Option<SessionKey> {
    SessionKey::new(TenantId(tenant_id), session_id).ok()
}
