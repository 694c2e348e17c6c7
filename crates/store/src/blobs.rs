//! A tenant's blobs, each named by the SHA-256 of its content.

use sha2::{Digest, Sha256};
use turnlog_core::TenantId;

use crate::{Result, Store};

impl Store {
    /// Stores `content` unless the tenant has it already, and gives its id.
    pub async fn put_blob(&self, tenant: TenantId, content: &[u8]) -> Result<String> {
        let blob_id = hex::encode(Sha256::digest(content));
        if self.has_blob(tenant, &blob_id).await? {
            return Ok(blob_id);
        }

        sqlx::query(
            "INSERT INTO blobs (tenant_id, blob_id, content, create_time_us)
             VALUES ($1, $2, $3, now_us())
             ON CONFLICT DO NOTHING",
        )
        .bind(tenant.0)
        .bind(&blob_id)
        .bind(content)
        .execute(&self.pool)
        .await?;
        Ok(blob_id)
    }

    /// Whether the tenant has this blob.
    pub async fn has_blob(&self, tenant: TenantId, blob_id: &str) -> Result<bool> {
        Ok(self.read_blob(tenant, blob_id, 0, 0).await?.is_some())
    }

    /// Up to `max_bytes` of a blob from `offset_bytes` on, and the size of the whole.
    pub async fn read_blob(
        &self,
        tenant: TenantId,
        blob_id: &str,
        offset_bytes: u64,
        max_bytes: usize,
    ) -> Result<Option<(Vec<u8>, u64)>> {
        if !blob_id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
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
