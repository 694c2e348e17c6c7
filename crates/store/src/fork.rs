//! Committing a fork: the beginning of its parent's log and its own first events, in one transaction.

use std::slice;

use uuid::Uuid;

use crate::commit::commit;
use crate::deletion::{free_name, hold_session};
use crate::segment::{Columns, StoredRow};
use crate::{Connection, Error, Result, SessionCommit, SessionRef, Store, to_sql};

impl Store {
    /// Creates a session whose log is that of `parent` through `seq`, and then the events of `fork`.
    /// Tells whether its name was still free.
    ///
    /// After an error, the commit may or may not have happened.
    pub async fn commit_fork(&self, parent: SessionRef, seq: u64, fork: &SessionCommit) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;

        let parent_id = fork.header.forked_from.as_ref().map_or("", |origin| &origin.session_id);
        if !hold_session(&mut transaction, parent, parent_id).await? {
            return Err(Error::SessionDeleted);
        }

        // The name is taken last, since a group commit that wants it too would wait for the copy.
        copy_log(&mut transaction, parent, seq, fork.uuid).await?;
        free_name(&mut transaction, &fork.key).await?;
        // The copy takes as long as the log is, so there is no limit on the time since the decision.
        if commit(&mut *transaction, slice::from_ref(fork), self.estimate_now_us()..i64::MAX).await? != [true]
        {
            return Ok(false);
        }

        transaction.commit().await?;
        Ok(true)
    }
}

/// The rows keep their bytes, commit times and format. The last is cut short if `seq` lies within it.
async fn copy_log(connection: &mut Connection, parent: SessionRef, seq: u64, fork_uuid: Uuid) -> Result<()> {
    // One statement copies the others and reads the last, since the parent may be sealed or erased meanwhile.
    let last: Option<Columns> = sqlx::query_as(
        "WITH copied AS (
             INSERT INTO log (tenant_id, session_uuid, first_seq, last_seq, commit_time_us, format, events)
             SELECT tenant_id, $4, first_seq, last_seq, commit_time_us, format, events
             FROM log
             WHERE tenant_id = $1 AND session_uuid = $2 AND first_seq < $3 AND last_seq < $3
             RETURNING last_seq - first_seq + 1 AS event_count
         )
         SELECT first_seq, last_seq, commit_time_us, format, events
         FROM log
         WHERE tenant_id = $1 AND session_uuid = $2 AND first_seq <= $3
           AND first_seq = (SELECT coalesce(sum(event_count), 0)::bigint + 1 FROM copied)",
    )
    .bind(parent.tenant.0)
    .bind(parent.uuid)
    .bind(to_sql(seq))
    .bind(fork_uuid)
    .fetch_optional(&mut *connection)
    .await?;

    let Some(last) = last else {
        return if seq == 0 { Ok(()) } else { Err(Error::Hole(seq)) };
    };
    let StoredRow { format, row } = StoredRow::from(last).through(seq)?;

    sqlx::query(
        "INSERT INTO log (tenant_id, session_uuid, first_seq, last_seq, commit_time_us, format, events)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
    )
    .bind(parent.tenant.0)
    .bind(fork_uuid)
    .bind(to_sql(row.first_seq))
    .bind(to_sql(row.last_seq))
    .bind(row.commit_time_us)
    .bind(format)
    .bind(&row.events[..])
    .execute(connection)
    .await?;
    Ok(())
}
