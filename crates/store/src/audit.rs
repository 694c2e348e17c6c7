//! The audit log.

use turnlog_core::TenantId;
use uuid::Uuid;

use crate::{Result, Store};

/// An entry's place in the audit log.
#[derive(Clone, Copy, Debug)]
pub struct AuditPosition {
    /// When its act began.
    pub time_us: i64,
    /// Tells it from others of the same moment.
    pub entry_id: Uuid,
}

impl Store {
    /// Records that `actor` is about to do `act`.
    pub async fn open_audit_entry(
        &self,
        tenant: Option<TenantId>,
        actor: &str,
        act: &str,
    ) -> Result<AuditPosition> {
        let (time_us, entry_id) = sqlx::query_as(
            "INSERT INTO audit_entries (tenant_id, time_us, entry_id, actor, act)
             VALUES ($1, now_us(), gen_random_uuid(), $2, $3)
             RETURNING time_us, entry_id",
        )
        .bind(tenant.map_or(Uuid::nil(), |tenant| tenant.0))
        .bind(actor)
        .bind(act)
        .fetch_one(&self.pool)
        .await?;
        Ok(AuditPosition { time_us, entry_id })
    }

    /// Records what the act was done to, in which tenant if that has only now become known, and how it ended.
    pub async fn close_audit_entry(
        &self,
        entry: AuditPosition,
        tenant: Option<TenantId>,
        target: &str,
        outcome: &str,
    ) -> Result<()> {
        sqlx::query(
            "UPDATE audit_entries SET tenant_id = coalesce($3, tenant_id), target = $4, outcome = $5
             WHERE time_us = $1 AND entry_id = $2",
        )
        .bind(entry.time_us)
        .bind(entry.entry_id)
        .bind(tenant.map(|tenant| tenant.0))
        .bind(target)
        .bind(outcome)
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
