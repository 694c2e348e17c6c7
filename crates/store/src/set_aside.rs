//! Setting aside a session that cannot be read, so that it is reported once and no sweep tries it again.
//!
//! The mark is on the session's own row, so a deletion takes it along. A rebuild that reads the whole session
//! removes it.

use prost::Message;
use turnlog_core::{Fault, Reason, SessionKey, TenantId};
use turnlog_proto::internal::RunRecord;

use crate::sessions::stored_key;
use crate::{Connection, Error, Result, SEALED_FORMAT, SessionRef, Store, StoredSession};

impl StoredSession {
    /// Refuses a session that has been set aside.
    pub fn check_not_set_aside(&self) -> Result<()> {
        self.set_aside_cause.clone().map_or(Ok(()), |cause| Err(Error::SetAside(cause)))
    }
}

impl Store {
    /// Sets the session aside if `fault`, which came of reading it, says that it cannot be read.
    pub async fn set_aside_if_unreadable(&self, key: &SessionKey, fault: &Fault) {
        if fault.reason != Reason::UnreadableSession {
            return;
        }

        // The new version fails the next commit of a reducer that still has the session in memory.
        let marked = sqlx::query(
            "UPDATE sessions
             SET set_aside_time_us = now_us(), set_aside_format = $3, set_aside_cause = $4, version = version + 1
             WHERE tenant_id = $1 AND session_id = $2 AND head_seq > 0 AND set_aside_format IS NULL",
        )
        .bind(key.tenant().0)
        .bind(key.id())
        .bind(SEALED_FORMAT)
        .bind(&fault.message);

        // After a failure, whoever next reads the session tries again.
        if marked.execute(&self.pool).await.is_ok_and(|marked| marked.rows_affected() > 0) {
            let (tenant, session, cause) = (key.tenant(), key.id(), &fault.message);
            tracing::error!(%tenant, session, cause, "a session was set aside");
        }
    }

    /// Decodes a row that is listed among other sessions' rows. A damaged one sets its session aside, and gives
    /// `None`, so that it fails no list.
    pub(crate) async fn decode_listed<T: Message + Default>(
        &self,
        tenant: TenantId,
        session_id: &str,
        bytes: &[u8],
    ) -> Option<T> {
        let error = match T::decode(bytes) {
            Ok(row) => return Some(row),
            Err(error) => error,
        };
        let fault =
            Reason::UnreadableSession.because(format!("the session's read models are damaged: {error}"));
        self.set_aside_if_unreadable(&stored_key(tenant.0, session_id)?, &fault).await;
        None
    }

    /// Brings back the sessions that were set aside by a release that read fewer formats than this one.
    pub async fn bring_back_after_upgrade(&self) -> Result<()> {
        let statement = "
            UPDATE sessions SET set_aside_time_us = NULL, set_aside_format = NULL, set_aside_cause = NULL
            WHERE set_aside_format < $1";
        sqlx::query(statement).bind(SEALED_FORMAT).execute(&self.pool).await?;
        Ok(())
    }
}

/// Brings back a session whose log has just been read whole, unless a record of its runs is still damaged.
pub(crate) async fn bring_back(connection: &mut Connection, session: SessionRef, id: &str) -> Result<()> {
    let records = "SELECT record FROM runs WHERE tenant_id = $1 AND session_uuid = $2";
    let records: Vec<(Vec<u8>,)> = session.rows(connection, records).await?;
    records.iter().try_for_each(|(record,)| RunRecord::decode(&record[..]).map(drop))?;

    let statement = "
        UPDATE sessions SET set_aside_time_us = NULL, set_aside_format = NULL, set_aside_cause = NULL
        WHERE tenant_id = $1 AND session_id = $2 AND session_uuid = $3";
    sqlx::query(statement).bind(session.tenant.0).bind(id).bind(session.uuid).execute(connection).await?;
    Ok(())
}
