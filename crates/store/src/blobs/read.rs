//! Reading blobs, wherever their bytes are.

use std::collections::HashMap;

use bytes::Bytes;
use turnlog_core::TenantId;
use uuid::Uuid;

use super::bucket::Object;
use super::{HEAD_BYTES, id_of, is_well_formed};
use crate::{Error, Result, Store};

/// How a blob begins, which tells an image, and its size.
#[derive(Clone, Debug)]
pub struct BlobHead {
    /// Its first 12 bytes.
    pub bytes: Vec<u8>,
    /// The size of the whole.
    pub size_bytes: usize,
}

impl Store {
    /// The heads of those of these blobs that the tenant has, by id.
    pub async fn blob_heads(&self, tenant: TenantId, blob_ids: &[&str]) -> Result<HashMap<String, BlobHead>> {
        if blob_ids.is_empty() {
            return Ok(HashMap::new());
        }

        let query = sqlx::query_as(
            "SELECT blob_id, coalesce(substring(content FOR $3), head), coalesce(octet_length(content), size_bytes)
             FROM blobs
             WHERE tenant_id = $1 AND blob_id = ANY($2)",
        );
        let rows: Vec<(String, Vec<u8>, i32)> =
            query.bind(tenant.0).bind(blob_ids).bind(HEAD_BYTES as i32).fetch_all(&self.pool).await?;
        Ok(rows
            .into_iter()
            .map(|(id, bytes, size)| (id, BlobHead { bytes, size_bytes: size as usize }))
            .collect())
    }

    /// Up to `max_bytes` of a blob from `offset_bytes` on, and the size of the whole. A whole object is checked
    /// against its hash. Whoever reads one in stretches must check their sum.
    pub async fn read_blob(
        &self,
        tenant: TenantId,
        blob_id: &str,
        offset_bytes: u64,
        max_bytes: usize,
    ) -> Result<Option<(Bytes, u64)>> {
        if !is_well_formed(blob_id) {
            return Ok(None);
        }

        // An object that is gone was replaced or erased after its row was read, unless the row still names it.
        let mut gone = None;
        loop {
            let row: Option<(Option<Vec<u8>>, i32, Option<Uuid>)> = sqlx::query_as(
                "SELECT substring(content FROM least($3, octet_length(content))::integer + 1 FOR $4::integer),
                        coalesce(octet_length(content), size_bytes), object_id
                 FROM blobs
                 WHERE tenant_id = $1 AND blob_id = $2",
            )
            .bind(tenant.0)
            .bind(blob_id)
            .bind(crate::to_sql(offset_bytes))
            .bind(max_bytes as i64)
            .fetch_optional(&self.pool)
            .await?;

            let Some((content, size_bytes, object_id)) = row else { return Ok(None) };
            let size_bytes = size_bytes as u64;
            let Some(id) = object_id else {
                return Ok(Some((content.unwrap_or_default().into(), size_bytes)));
            };
            if gone.replace(id) == Some(id) {
                return Err(Error::ObjectMissing(blob_id.to_owned()));
            }

            let range =
                offset_bytes.min(size_bytes)..offset_bytes.saturating_add(max_bytes as u64).min(size_bytes);
            if let Some(content) = self.bucket()?.get(Object { tenant, id }, range).await? {
                if content.len() as u64 == size_bytes {
                    check_object(blob_id, &content)?;
                }
                return Ok(Some((content, size_bytes)));
            }
        }
    }

    /// The whole of a blob's object, checked against its hash. The caller keeps it from being deleted.
    pub(crate) async fn read_object(
        &self,
        tenant: TenantId,
        blob_id: &str,
        id: Uuid,
        size_bytes: u64,
    ) -> Result<Bytes> {
        let content = self.bucket()?.get(Object { tenant, id }, 0..size_bytes).await?;
        let content = content.ok_or_else(|| Error::ObjectMissing(blob_id.to_owned()))?;
        check_object(blob_id, &content)?;
        Ok(content)
    }

    /// Whether a blob's content has the hash that names it, if the content is there.
    pub async fn is_blob_sound(&self, tenant: TenantId, blob_id: &str) -> Result<Option<bool>> {
        match self.read_blob(tenant, blob_id, 0, turnlog_core::limits::PART_BYTES.max).await {
            Err(Error::ObjectMissing(_)) => Ok(None),
            Err(Error::ObjectDamaged(_)) => Ok(Some(false)),
            read => Ok(read?.map(|(content, _)| id_of(&content) == blob_id)),
        }
    }
}

fn check_object(blob_id: &str, content: &[u8]) -> Result<()> {
    if id_of(content) == blob_id { Ok(()) } else { Err(Error::ObjectDamaged(blob_id.to_owned())) }
}
