//! The audit log.

use turnlog_core::TenantId;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::AuditEntry;
use uuid::Uuid;

use crate::{Page, Result, Store};

/// An entry's place in the audit log.
#[derive(Clone, Copy, Debug)]
pub struct AuditPosition {
    /// When its act began.
    pub time_us: i64,
    /// Tells it from others of the same moment.
    pub entry_id: Uuid,
}

type EntryRow = (i64, Uuid, Uuid, Option<String>, String, String, String, String);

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

    /// A page of the entries of one tenant, or of all, newest first.
    pub async fn list_audit_entries(
        &self,
        tenant: Option<TenantId>,
        before: Option<AuditPosition>,
        max_rows: usize,
    ) -> Result<Page<(AuditPosition, AuditEntry)>> {
        let before = before.unwrap_or(AuditPosition { time_us: i64::MAX, entry_id: Uuid::max() });

        let rows = sqlx::query_as(
            "SELECT time_us, entry_id, tenant_id, name, actor, act, target, outcome
             FROM audit_entries LEFT JOIN tenants USING (tenant_id)
             WHERE ($1::uuid IS NULL OR tenant_id = $1) AND (time_us, entry_id) < ($2, $3)
             ORDER BY time_us DESC, entry_id DESC
             LIMIT $4 + 1",
        )
        // Planned for its own arguments each time, since one tenant's entries have an index of their own.
        .persistent(false)
        .bind(tenant.map(|tenant| tenant.0))
        .bind(before.time_us)
        .bind(before.entry_id)
        .bind(max_rows as i64);
        Ok(Page::first(max_rows, rows.fetch_all(&self.pool).await?.into_iter().map(describe)))
    }
}

fn describe(row: EntryRow) -> (AuditPosition, AuditEntry) {
    let (time_us, entry_id, tenant_id, tenant, actor, act, target, outcome) = row;
    let entry = AuditEntry {
        time: Some(from_micros(time_us)),
        tenant_id: if tenant_id.is_nil() { String::new() } else { tenant_id.to_string() },
        tenant: tenant.unwrap_or_default(),
        actor,
        act,
        target,
        outcome,
    };
    (AuditPosition { time_us, entry_id }, entry)
}
