//! A tenant's blobs, each named by the SHA-256 of its content.
//!
//! A blob stays while a session refers to it. Sending or naming it also holds it for a while, which covers the
//! time until the event that refers to it is committed.

use std::collections::HashMap;
use std::time::Duration;

use sha2::{Digest, Sha256};
use turnlog_core::TenantId;
use uuid::Uuid;

use crate::{Connection, Error, Result, SessionRef, Store};

/// How long a client has to refer to what it has uploaded.
const UPLOAD_HOLD: Duration = Duration::from_secs(24 * 60 * 60);
/// Far longer than a sender tries to have an event committed.
const EVENT_HOLD: Duration = Duration::from_secs(10 * 60);
/// Few, since each may be large, and a commit that refers to one waits for them all.
const COLLECTED_AT_ONCE: i64 = 16;

/// How a blob begins, which tells an image, and its size.
#[derive(Clone, Debug)]
pub struct BlobHead {
    /// Its first 12 bytes.
    pub bytes: Vec<u8>,
    /// The size of the whole.
    pub size_bytes: usize,
}

impl Store {
    /// Stores an upload unless the tenant has it already, and gives its id.
    pub async fn put_blob(&self, tenant: TenantId, content: &[u8]) -> Result<String> {
        self.put_held(tenant, content, UPLOAD_HOLD).await
    }

    /// Like [`Store::put_blob`], for the content of an event that is about to be sent.
    pub async fn put_event_blob(&self, tenant: TenantId, content: &[u8]) -> Result<String> {
        self.put_held(tenant, content, EVENT_HOLD).await
    }

    /// Holds a blob for an event that is about to be sent. Tells whether the tenant has it.
    pub async fn hold_blob(&self, tenant: TenantId, blob_id: &str) -> Result<bool> {
        Ok(is_well_formed(blob_id) && self.hold(tenant, blob_id, EVENT_HOLD).await?)
    }

    async fn put_held(&self, tenant: TenantId, content: &[u8], hold: Duration) -> Result<String> {
        let blob_id = hex::encode(Sha256::digest(content));
        if self.hold(tenant, &blob_id, hold).await? {
            return Ok(blob_id);
        }

        let put = sqlx::query(
            "INSERT INTO blobs (tenant_id, blob_id, content, create_time_us, hold_time_us, due_time_us)
             SELECT tenant_id, $2, $3, now_us(), now_us(), now_us() + $4
             FROM tenants
             WHERE tenant_id = $1
             FOR KEY SHARE
             ON CONFLICT (tenant_id, blob_id) DO UPDATE
                 SET hold_time_us = excluded.hold_time_us,
                     due_time_us = greatest(blobs.due_time_us, excluded.due_time_us)",
        )
        .bind(tenant.0)
        .bind(&blob_id)
        .bind(content)
        .bind(hold.as_micros() as i64)
        .execute(&self.pool)
        .await?;

        if put.rows_affected() == 0 { Err(Error::TenantDeleted) } else { Ok(blob_id) }
    }

    async fn hold(&self, tenant: TenantId, blob_id: &str, hold: Duration) -> Result<bool> {
        let held = sqlx::query(
            "UPDATE blobs
             SET hold_time_us = now_us(), due_time_us = greatest(due_time_us, now_us() + $3)
             WHERE tenant_id = $1 AND blob_id = $2",
        );
        let held = held.bind(tenant.0).bind(blob_id).bind(hold.as_micros() as i64);
        Ok(held.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Looks at a few blobs of any tenant that are due, and erases those that nothing refers to. Tells whether
    /// any were due.
    pub async fn collect_blobs(&self) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;

        let due: Vec<(Uuid, String)> = sqlx::query_as(
            "SELECT tenant_id, blob_id
             FROM blobs
             WHERE due_time_us <= (SELECT now_us())
             ORDER BY due_time_us
             LIMIT $1
             FOR UPDATE SKIP LOCKED",
        )
        .bind(COLLECTED_AT_ONCE)
        .fetch_all(&mut *transaction)
        .await?;
        if due.is_empty() {
            return Ok(false);
        }

        // A statement of its own sees every reference from before the lock, and the lock keeps out any later one.
        let (tenant_ids, blob_ids): (Vec<Uuid>, Vec<String>) = due.into_iter().unzip();
        sqlx::query(
            "WITH due AS (
                 SELECT *, EXISTS (
                     SELECT FROM blob_references AS held
                     WHERE (held.tenant_id, held.blob_id) = (locked.tenant_id, locked.blob_id)
                 ) AS is_needed
                 FROM unnest($1::uuid[], $2::text[]) AS locked (tenant_id, blob_id)
             ),
             kept AS (
                 UPDATE blobs SET due_time_us = NULL
                 WHERE (tenant_id, blob_id) IN (SELECT tenant_id, blob_id FROM due WHERE is_needed)
             )
             DELETE FROM blobs WHERE (tenant_id, blob_id) IN (SELECT tenant_id, blob_id FROM due WHERE NOT is_needed)",
        )
        .bind(tenant_ids)
        .bind(blob_ids)
        .execute(&mut *transaction)
        .await?;

        transaction.commit().await?;
        Ok(true)
    }

    /// The heads of those of these blobs that the tenant has, by id.
    pub async fn blob_heads(&self, tenant: TenantId, blob_ids: &[&str]) -> Result<HashMap<String, BlobHead>> {
        if blob_ids.is_empty() {
            return Ok(HashMap::new());
        }

        let query = sqlx::query_as(
            "SELECT blob_id, substring(content FOR 12), octet_length(content)
             FROM blobs
             WHERE tenant_id = $1 AND blob_id = ANY($2)",
        );
        let rows: Vec<(String, Vec<u8>, i32)> =
            query.bind(tenant.0).bind(blob_ids).fetch_all(&self.pool).await?;
        Ok(rows
            .into_iter()
            .map(|(id, bytes, size)| (id, BlobHead { bytes, size_bytes: size as usize }))
            .collect())
    }

    /// Up to `max_bytes` of a blob from `offset_bytes` on, and the size of the whole.
    pub async fn read_blob(
        &self,
        tenant: TenantId,
        blob_id: &str,
        offset_bytes: u64,
        max_bytes: usize,
    ) -> Result<Option<(Vec<u8>, u64)>> {
        if !is_well_formed(blob_id) {
            return Ok(None);
        }

        let row: Option<(Vec<u8>, i32)> = sqlx::query_as(
            "SELECT substring(content FROM least($3, octet_length(content))::integer + 1 FOR $4::integer),
                    octet_length(content)
             FROM blobs
             WHERE tenant_id = $1 AND blob_id = $2",
        )
        .bind(tenant.0)
        .bind(blob_id)
        .bind(crate::to_sql(offset_bytes))
        .bind(max_bytes as i64)
        .fetch_optional(&self.pool)
        .await?;

        Ok(row.map(|(content, size_bytes)| (content, size_bytes as u64)))
    }
}

/// Drops a session's references, and makes their blobs due. One that was sent or named since the session last
/// referred to it is meant for another event, and keeps its hold.
pub(crate) async fn release_blobs(connection: &mut Connection, session: SessionRef) -> Result<()> {
    // In order, so that two deletions cannot deadlock.
    sqlx::query(
        "WITH released AS (
             DELETE FROM blob_references WHERE tenant_id = $1 AND session_uuid = $2 RETURNING blob_id, refer_time_us
         ),
         locked AS (
             SELECT blob_id, refer_time_us
             FROM blobs JOIN released USING (blob_id)
             WHERE tenant_id = $1
             ORDER BY blob_id
             FOR NO KEY UPDATE OF blobs
         )
         UPDATE blobs
         SET due_time_us = greatest(now_us(), CASE WHEN hold_time_us > refer_time_us THEN due_time_us END)
         FROM locked
         WHERE tenant_id = $1 AND blobs.blob_id = locked.blob_id",
    )
    .bind(session.tenant.0)
    .bind(session.uuid)
    .execute(connection)
    .await?;
    Ok(())
}

/// A zero byte in an id would fail the query.
fn is_well_formed(blob_id: &str) -> bool {
    blob_id.bytes().all(|byte| byte.is_ascii_hexdigit())
}
