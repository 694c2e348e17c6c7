//! A tenant's change feed.
//!
//! Commits become visible in any order, so they cannot number their changes. Each leaves them unnumbered, and whoever next
//! reads or sweeps the feed numbers all that it can see, one transaction at a time for each tenant.

use prost::Message;
use turnlog_core::{SessionKey, TenantId, changes};
use turnlog_proto::internal::SessionHeader;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::{Change, ChangeFilter};

use crate::{BEGIN_SNAPSHOT, Connection, Result, Store, to_sql};

const KEPT_US: i64 = 7 * 86_400 * 1_000_000;
const TRIM_INTERVAL_US: i64 = 600 * 1_000_000;
const ROWS_PER_STEP: i64 = 2_000;
/// A page looks no further than this, however few changes meet its filter.
const POSITIONS_PER_PAGE: i64 = 20_000;

#[derive(sqlx::FromRow)]
pub(crate) struct ChangeRow {
    pub position: i64,
    seq: i64,
    time_us: i64,
    r#type: String,
    session_id: String,
    run_id: String,
    end_user: String,
    agent: String,
}

impl From<ChangeRow> for Change {
    fn from(row: ChangeRow) -> Change {
        let ChangeRow { seq, time_us, r#type, session_id, run_id, end_user, agent, .. } = row;
        Change {
            r#type,
            session_id,
            run_id,
            seq: seq as u64,
            time: Some(from_micros(time_us)),
            end_user,
            agent,
        }
    }
}

/// A stretch of a feed.
#[derive(Debug, Default)]
pub struct ChangePage {
    /// The changes in it that meet the filter.
    pub changes: Vec<Change>,
    /// The position at which it ends.
    pub position: u64,
    /// The last position that the feed no longer has.
    pub floor: u64,
    /// The feed's last position.
    pub head: u64,
}

impl Store {
    /// Numbers some of the tenant's unpublished changes. Tells whether there may be more.
    pub async fn publish_changes(&self, tenant: TenantId) -> Result<bool> {
        let any =
            sqlx::query("SELECT FROM unpublished_changes WHERE tenant_id = $1 ORDER BY version LIMIT 1");
        if any.bind(tenant.0).fetch_optional(&self.pool).await?.is_none() {
            return Ok(false);
        }

        let mut transaction = self.pool.begin().await?;
        let lock = sqlx::query_scalar::<_, i64>(
            "INSERT INTO feeds (tenant_id) SELECT tenant_id FROM tenants WHERE tenant_id = $1 FOR KEY SHARE
             ON CONFLICT (tenant_id) DO UPDATE SET head = feeds.head
             RETURNING head",
        );
        let Some(head) = lock.bind(tenant.0).fetch_optional(&mut *transaction).await? else {
            return Ok(false);
        };

        let publish =
            sqlx::query_scalar(include_str!("publish.sql")).bind(tenant.0).bind(head).bind(ROWS_PER_STEP);
        let count: i64 = publish.fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(count == ROWS_PER_STEP)
    }

    /// Does that once for each tenant that has any. Tells whether there may be more.
    pub async fn publish_all_changes(&self) -> Result<bool> {
        let mut has_more = false;
        for tenant in self.tenants_in("unpublished_changes").await? {
            // One tenant's feed may be locked by a process that has frozen.
            has_more |= self.publish_changes(tenant).await.unwrap_or(false);
        }
        Ok(has_more)
    }

    /// Deletes some changes that are past their time. Tells whether any feed was due for that.
    pub async fn trim_feed(&self) -> Result<bool> {
        let trim =
            sqlx::query(include_str!("trim.sql")).bind(KEPT_US).bind(TRIM_INTERVAL_US).bind(ROWS_PER_STEP);
        Ok(trim.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// The published changes after a position, as far as the feed has them.
    pub async fn changes(
        &self,
        tenant: TenantId,
        after: u64,
        filter: &ChangeFilter,
        max_rows: usize,
    ) -> Result<ChangePage> {
        let mut snapshot = self.pool.begin_with(BEGIN_SNAPSHOT).await?;
        let ends = sqlx::query_as("SELECT floor, head FROM feeds WHERE tenant_id = $1").bind(tenant.0);
        let (floor, head): (i64, i64) = ends.fetch_optional(&mut *snapshot).await?.unwrap_or_default();
        let after = to_sql(after).clamp(floor, head);
        let through = head.min(after + POSITIONS_PER_PAGE);

        let query = sqlx::query_as(
            "SELECT * FROM changes
             WHERE tenant_id = $1 AND position > $2 AND position <= $3
               AND (cardinality($4::text[]) = 0 OR type = ANY($4)) AND ($5 = '' OR agent = $5) AND ($6 = '' OR end_user = $6)
             ORDER BY position
             LIMIT $7",
        );
        let query = query.bind(tenant.0).bind(after).bind(through).bind(&filter.types);
        let query = query.bind(&filter.agent).bind(&filter.end_user).bind(max_rows as i64);
        let rows: Vec<ChangeRow> = query.fetch_all(&mut *snapshot).await?;
        snapshot.commit().await?;

        let position = rows.last().filter(|_| rows.len() == max_rows).map_or(through, |last| last.position);
        let changes = rows.into_iter().map(Change::from).collect();
        Ok(ChangePage { changes, position: position as u64, floor: floor as u64, head: head as u64 })
    }
}

/// A session with a damaged header can be deleted too, and its change then names nobody.
pub(crate) async fn note_deletion(
    connection: &mut Connection,
    key: &SessionKey,
    version: i64,
    header: &[u8],
) -> Result<()> {
    let SessionHeader { end_user, agent, .. } = SessionHeader::decode(header).unwrap_or_default();
    let query = sqlx::query(
        "INSERT INTO unpublished_changes (tenant_id, session_id, version, type, end_user, agent, ordinal, seq, run_id)
         VALUES ($1, $2, $3, $4, $5, $6, 0, 0, '')",
    );
    let query = query.bind(key.tenant().0).bind(key.id()).bind(version).bind(changes::DELETED);
    query.bind(end_user).bind(agent).execute(connection).await?;
    Ok(())
}
