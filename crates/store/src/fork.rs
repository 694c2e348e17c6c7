//! Committing a fork: the beginning of its parent's log and its own first events, in one transaction.

use std::slice;

use sqlx::PgConnection;
use turnlog_proto::internal::LogRow;
use uuid::Uuid;

use crate::commit::commit;
use crate::{Error, Result, SessionCommit, SessionRef, Store, to_sql};

/// Like any commit, this one is on disk before it is acknowledged, whatever the server's default.
const BEGIN: &str = "
    BEGIN;
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";

impl Store {
    /// Creates a session whose log is that of `parent` through `seq`, and then the events of `fork`.
    /// Tells whether its name was still free.
    ///
    /// After an error, the commit may or may not have happened.
    pub async fn commit_fork(&self, parent: SessionRef, seq: u64, fork: &SessionCommit) -> Result<bool> {
        let mut transaction = self.pool.begin_with(BEGIN).await?;

        // The name is taken last, since a group commit that wants it too would wait for the copy.
        copy_log(&mut transaction, parent, seq, fork.uuid).await?;
        if commit(&mut *transaction, slice::from_ref(fork)).await? != [true] {
            return Ok(false);
        }

        transaction.commit().await?;
        Ok(true)
    }
}

/// The rows keep their bytes, commit times and format. The last is cut short if `seq` lies within it.
async fn copy_log(
    connection: &mut PgConnection,
    parent: SessionRef,
    seq: u64,
    fork_uuid: Uuid,
) -> Result<()> {
    let last: Option<(i64, Vec<u8>)> = sqlx::query_as(
        "SELECT first_seq, events
         FROM log
         WHERE tenant_id = $1 AND session_uuid = $2 AND first_seq <= $3
         ORDER BY first_seq DESC
         LIMIT 1",
    )
    .bind(parent.tenant.0)
    .bind(parent.uuid)
    .bind(to_sql(seq))
    .fetch_optional(&mut *connection)
    .await?;

    let Some((first_seq, events)) = last else {
        return if seq == 0 { Ok(()) } else { Err(Error::Hole(seq)) };
    };
    let last =
        LogRow { first_seq: first_seq as u64, events: events.into(), ..LogRow::default() }.through(seq)?;

    sqlx::query(
        "INSERT INTO log (tenant_id, session_uuid, first_seq, last_seq, commit_time_us, format, events)
         SELECT tenant_id, $4, first_seq, least(last_seq, $3), commit_time_us, format,
                CASE WHEN last_seq > $3 THEN $5 ELSE events END
         FROM log
         WHERE tenant_id = $1 AND session_uuid = $2 AND first_seq <= $3",
    )
    .bind(parent.tenant.0)
    .bind(parent.uuid)
    .bind(to_sql(seq))
    .bind(fork_uuid)
    .bind(&last.events[..])
    .execute(connection)
    .await?;
    Ok(())
}
