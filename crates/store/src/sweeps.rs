//! Sharing out the work that every replica looks for: the sessions to project, and the runs that are overdue.
//!
//! A replica claims what it finds, and the others pass over that. A claim only saves effort, and soon expires.

use sqlx::AssertSqlSafe;
use turnlog_core::{SessionKey, TenantId};
use uuid::Uuid;

use crate::column;
use crate::sessions::stored_key;
use crate::{Result, SessionRef, Store};

const CLAIM_US: i64 = 3_000_000;

/// A session to project, or a run to look at.
#[derive(Clone, Debug)]
pub struct Claimed {
    /// The session's name.
    pub key: SessionKey,
    /// The session.
    pub session: SessionRef,
    /// The run, or nothing.
    pub run_id: String,
}

/// The tenant, the session's UUID and id, the run, and whether the claim was won.
type Row = (Uuid, Uuid, String, String, bool);

/// A statement that claims the rows of a query `found`, and gives them all. `$1` is how long a claim lasts.
/// It takes them in order, so that two replicas cannot deadlock.
macro_rules! claim {
    ($found:literal) => {
        concat!(
            "WITH claimed AS (
                 SELECT tenant_id, session_uuid, run_id FROM sweep_claims WHERE expire_time_us > (SELECT now_us())
             ),
             found AS (",
            $found,
            "),
             won AS (
                 INSERT INTO sweep_claims (tenant_id, session_uuid, run_id, expire_time_us)
                 SELECT tenant_id, session_uuid, run_id, now_us() + $1 FROM found ORDER BY 1, 2, 3
                 ON CONFLICT (tenant_id, session_uuid, run_id) DO UPDATE SET expire_time_us = excluded.expire_time_us
                 WHERE sweep_claims.expire_time_us <= now_us()
                 RETURNING tenant_id, session_uuid, run_id, true AS is_won
             )
             SELECT tenant_id, session_uuid, session_id, run_id, is_won IS TRUE
             FROM found LEFT JOIN won USING (tenant_id, session_uuid, run_id)
             ORDER BY tenant_id, session_uuid"
        )
    };
}

impl Store {
    /// The tenants that have rows in a table. Its index is entered once for each.
    pub(crate) async fn tenants_in(&self, table: &'static str) -> Result<Vec<TenantId>> {
        let query = sqlx::query_scalar(AssertSqlSafe(format!(
            "WITH RECURSIVE turns (tenant_id) AS (
                 (SELECT tenant_id FROM {table} ORDER BY tenant_id LIMIT 1)
                 UNION ALL
                 SELECT later.tenant_id FROM turns, LATERAL (
                     SELECT tenant_id FROM {table} WHERE tenant_id > turns.tenant_id ORDER BY tenant_id LIMIT 1
                 ) AS later
             )
             TABLE turns"
        )));
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(TenantId).collect())
    }

    /// The tenants that have sessions whose read models have been behind for a second. NATS tells of newer commits.
    pub async fn lagging_tenants(&self) -> Result<Vec<TenantId>> {
        // The index is entered once for each tenant, however long its backlog is.
        let query = sqlx::query_scalar(
            "WITH RECURSIVE turns (tenant_id) AS (
                 (SELECT tenant_id FROM unprojected ORDER BY tenant_id LIMIT 1)
                 UNION ALL
                 SELECT later.tenant_id FROM turns, LATERAL (
                     SELECT tenant_id FROM unprojected WHERE tenant_id > turns.tenant_id ORDER BY tenant_id LIMIT 1
                 ) AS later
             )
             SELECT tenant_id FROM turns
             WHERE (
                 SELECT true FROM unprojected
                 WHERE tenant_id = turns.tenant_id AND commit_time < now() - interval '1 second'
                 LIMIT 1
             )",
        );
        Ok(query.fetch_all(&self.pool).await?.into_iter().map(TenantId).collect())
    }

    /// Claims some of those sessions of one tenant, in the order of their UUIDs, from after `beyond` on.
    /// Also gives the last that it looked at, if there may be more.
    pub async fn claim_unprojected(
        &self,
        tenant: TenantId,
        beyond: Uuid,
        max_rows: usize,
    ) -> Result<(Vec<Claimed>, Option<Uuid>)> {
        let query = sqlx::query_as(claim!(
            "SELECT DISTINCT ON (session_uuid) tenant_id, session_uuid, session_id, '' COLLATE \"C\" AS run_id
             FROM unprojected
             WHERE tenant_id = $2 AND session_uuid > $3 AND commit_time < now() - interval '1 second'
               AND (tenant_id, session_uuid, '') NOT IN (TABLE claimed) AND NOT is_set_aside(tenant_id, session_id)
             ORDER BY session_uuid
             LIMIT $4"
        ));
        let rows: Vec<Row> = query
            .bind(CLAIM_US)
            .bind(tenant.0)
            .bind(beyond)
            .bind(max_rows as i64)
            .fetch_all(&self.pool)
            .await?;

        let last = rows.last().filter(|_| rows.len() == max_rows).map(|(_, uuid, ..)| *uuid);
        Ok((won(rows), last))
    }

    /// Claims runs of any tenant whose stored deadline has passed, the most overdue first.
    pub async fn claim_overdue_runs(&self, max_rows: usize) -> Result<Vec<Claimed>> {
        let query = sqlx::query_as(claim!(
            "SELECT tenant_id, session_uuid, session_id, run_id
             FROM runs
             WHERE deadline_us <= (SELECT now_us())
               AND (tenant_id, session_uuid, run_id) NOT IN (TABLE claimed) AND NOT is_set_aside(tenant_id, session_id)
             ORDER BY deadline_us
             LIMIT $2"
        ));
        Ok(won(query.bind(CLAIM_US).bind(max_rows as i64).fetch_all(&self.pool).await?))
    }

    /// Has these claims last for another while.
    pub async fn renew_claims(&self, claims: &[Claimed]) -> Result<()> {
        self.set_claims(claims, CLAIM_US).await
    }

    /// Gives these claims up.
    pub async fn release_claims(&self, claims: &[Claimed]) -> Result<()> {
        self.set_claims(claims, 0).await
    }

    /// Deletes the claims that have expired.
    pub async fn forget_claims(&self) -> Result<()> {
        sqlx::query(
            "DELETE FROM sweep_claims
             WHERE ctid = ANY (array(
                 SELECT ctid FROM sweep_claims WHERE expire_time_us <= (SELECT now_us()) FOR UPDATE SKIP LOCKED
             ))",
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    async fn set_claims(&self, claims: &[Claimed], duration_us: i64) -> Result<()> {
        if claims.is_empty() {
            return Ok(());
        }

        sqlx::query(
            "INSERT INTO sweep_claims (tenant_id, session_uuid, run_id, expire_time_us)
             SELECT DISTINCT tenant_id, session_uuid, run_id COLLATE \"C\", (SELECT now_us()) + $1
             FROM unnest($2::uuid[], $3::uuid[], $4::text[]) AS claim (tenant_id, session_uuid, run_id)
             ORDER BY 1, 2, 3
             ON CONFLICT (tenant_id, session_uuid, run_id) DO UPDATE SET expire_time_us = excluded.expire_time_us",
        )
        .bind(duration_us)
        .bind(column(claims, |claim| claim.session.tenant.0))
        .bind(column(claims, |claim| claim.session.uuid))
        .bind(column(claims, |claim| claim.run_id.as_str()))
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}

fn won(rows: Vec<Row>) -> Vec<Claimed> {
    let claimed = |(tenant_id, uuid, session_id, run_id, is_won): Row| {
        let key = stored_key(tenant_id, &session_id).filter(|_| is_won)?;
        Some(Claimed { session: SessionRef { tenant: key.tenant(), uuid }, key, run_id })
    };
    rows.into_iter().filter_map(claimed).collect()
}
