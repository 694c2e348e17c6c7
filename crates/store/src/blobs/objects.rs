//! Keeping the rows and the bucket in step, though no transaction spans both.
//!
//! Every object that may exist is named by one row: its blob's, or one of `loose_objects`. The loose row is committed
//! before the upload begins, and goes in the transaction that gives the object to its blob. A blob that goes leaves a
//! loose row again, which outlasts the object's deletion. So a crash at any point loses no blob and forgets no object.

use std::time::Duration;

use bytes::Bytes;
use turnlog_core::TenantId;
use uuid::Uuid;

use super::HEAD_BYTES;
use super::bucket::{Bucket, Object};
use crate::{Connection, Error, Result, Store, column};

/// An upload that has no blob after this long is dropped. S3 takes no request that was signed over 15 minutes ago.
const UPLOAD_LIMIT: Duration = Duration::from_hours(1);
/// How long others leave a deletion to the reducer that began it.
const DELETE_LIMIT: Duration = Duration::from_secs(10);
const DELETED_AT_ONCE: i64 = 500;

/// An object that is in the bucket, and belongs to no blob yet.
pub(crate) struct Upload {
    object: Object,
    size_bytes: i32,
    head: Vec<u8>,
}

/// A blob's place in the order in which they are moved.
#[derive(Clone, Debug, Default)]
pub struct BlobPosition {
    /// Its tenant's id.
    pub tenant_id: Uuid,
    /// Its own.
    pub blob_id: String,
}

impl Store {
    /// Whether new files go to a bucket.
    pub fn has_bucket(&self) -> bool {
        self.bucket.is_some()
    }

    pub(crate) fn bucket(&self) -> Result<&Bucket> {
        self.bucket.as_deref().ok_or_else(|| Error::BlobStore("TURNLOG_BLOB_STORE is not set".to_owned()))
    }

    /// Refuses a database whose objects are not in this bucket, since they would be neither found nor deleted.
    pub(crate) async fn check_bucket_is_known(&self) -> Result<()> {
        let any_object = async || {
            let query = "SELECT tenant_id, object_id FROM blobs WHERE object_id IS NOT NULL ORDER BY object_id LIMIT 1";
            sqlx::query_as::<_, (Uuid, Uuid)>(query).fetch_optional(&self.pool).await
        };
        let Some(object @ (tenant_id, _)) = any_object().await? else { return Ok(()) };
        let Some(bucket) = &self.bucket else {
            let cause = "the database's blobs are in an object store, and TURNLOG_BLOB_STORE is not set";
            return Err(Error::Unsuitable(cause.to_owned()));
        };

        // A bucket that is down must not keep text from being served. The object may have been erased meanwhile.
        let is_empty = matches!(bucket.has_folder(&tenant_id.to_string()).await, Ok(false));
        if is_empty && any_object().await? == Some(object) {
            return Err(Error::Unsuitable(format!(
                "the database's blobs are not at TURNLOG_BLOB_STORE, which has nothing under {tenant_id}/; correct \
                 it, or if they are lost, put any object there"
            )));
        }
        Ok(())
    }

    pub(crate) async fn upload(&self, tenant: TenantId, content: Bytes) -> Result<Upload> {
        let object = Object { tenant, id: Uuid::new_v4() };
        let (size_bytes, head) = (content.len() as i32, content[..content.len().min(HEAD_BYTES)].to_vec());

        let loose = sqlx::query("INSERT INTO loose_objects VALUES ($1, $2, now_us() + $3, false)");
        loose
            .bind(tenant.0)
            .bind(object.id)
            .bind(UPLOAD_LIMIT.as_micros() as i64)
            .execute(&self.pool)
            .await?;
        self.bucket()?.put(object, content).await?;
        Ok(Upload { object, size_bytes, head })
    }

    /// Has an upload that came too late deleted once more, since it may have arrived after the first time.
    pub(crate) async fn abandon(&self, Upload { object, .. }: &Upload) -> Error {
        let drop = sqlx::query(
            "INSERT INTO loose_objects VALUES ($1, $2, now_us(), true)
             ON CONFLICT (tenant_id, object_id) DO UPDATE SET due_time_us = excluded.due_time_us",
        );
        let dropped = drop.bind(object.tenant.0).bind(object.id).execute(&self.pool).await;
        dropped.map_or_else(Error::from, |_| Error::BlobStore("an upload took over an hour".to_owned()))
    }

    /// Moves the next blob after `position`, of one tenant or of any, into the bucket. Gives its place and its size.
    pub async fn move_next_blob(
        &self,
        tenant: Option<TenantId>,
        position: &BlobPosition,
    ) -> Result<Option<(BlobPosition, u64)>> {
        let next = sqlx::query_as(
            "SELECT tenant_id, blob_id, content
             FROM blobs
             WHERE (tenant_id, blob_id) > ($1, $2) AND content IS NOT NULL AND NOT is_payload
               AND ($3::uuid IS NULL OR tenant_id = $3)
             ORDER BY tenant_id, blob_id
             LIMIT 1",
        );
        let next = next.bind(position.tenant_id).bind(&position.blob_id).bind(tenant.map(|tenant| tenant.0));
        let next: Option<(Uuid, String, Vec<u8>)> = next.persistent(false).fetch_optional(&self.pool).await?;
        let Some((tenant_id, blob_id, content)) = next else { return Ok(None) };

        let upload = self.upload(TenantId(tenant_id), content.into()).await?;
        let is_in_time = upload.attach(&mut *self.pool.acquire().await?, &blob_id).await?;
        if !is_in_time {
            return Err(self.abandon(&upload).await);
        }
        Ok(Some((BlobPosition { tenant_id, blob_id }, upload.size_bytes as u64)))
    }

    /// Deletes some loose objects of any tenant that are due. Tells whether there were any.
    pub async fn delete_loose_objects(&self) -> Result<bool> {
        let Some(bucket) = &self.bucket else { return Ok(false) };

        // The locks are taken after the statement's snapshot, so whoever gets one later has no use for these objects.
        let claimed: Vec<(Uuid, Uuid, i64)> = sqlx::query_as(
            "UPDATE loose_objects SET is_dropped = true, due_time_us = (SELECT now_us()) + $1
             WHERE (tenant_id, object_id) IN (
                 SELECT tenant_id, object_id
                 FROM loose_objects
                 WHERE due_time_us <= (SELECT now_us())
                   AND may_delete_blob_objects(NULL) AND may_delete_blob_objects(tenant_id)
                 LIMIT $2
                 FOR UPDATE SKIP LOCKED
             )
             RETURNING tenant_id, object_id, due_time_us",
        )
        .bind(DELETE_LIMIT.as_micros() as i64)
        .bind(DELETED_AT_ONCE)
        .fetch_all(&self.pool)
        .await?;
        let Some((_, _, claim_us)) = claimed.first() else { return Ok(false) };

        bucket
            .delete(&column(&claimed, |(tenant_id, id, _)| Object { tenant: TenantId(*tenant_id), id: *id }))
            .await?;

        // A row whose time has changed is of an upload that ended after its claim, and perhaps after the deletion.
        sqlx::query(
            "DELETE FROM loose_objects
             WHERE (tenant_id, object_id) IN (SELECT * FROM unnest($1::uuid[], $2::uuid[])) AND due_time_us = $3",
        )
        .bind(column(&claimed, |(tenant_id, ..)| *tenant_id))
        .bind(column(&claimed, |(_, id, _)| *id))
        .bind(claim_us)
        .execute(&self.pool)
        .await?;
        Ok(true)
    }
}

impl Upload {
    /// Makes the object the blob's bytes in place of those that it had, or drops it if the blob has no use for it.
    /// Tells whether the upload came in time. One that did not is to be [abandoned](Store::abandon).
    pub(crate) async fn attach(&self, connection: &mut Connection, blob_id: &str) -> Result<bool> {
        let attach = sqlx::query_scalar(
            "WITH loose AS (
                 SELECT FROM loose_objects WHERE tenant_id = $1 AND object_id = $3 AND NOT is_dropped FOR UPDATE
             ),
             attached AS (
                 UPDATE blobs SET content = NULL, object_id = $3, size_bytes = $4, head = $5
                 WHERE tenant_id = $1 AND blob_id = $2 AND NOT is_payload AND EXISTS (SELECT FROM loose)
                 RETURNING 1
             ),
             taken AS (
                 DELETE FROM loose_objects WHERE tenant_id = $1 AND object_id = $3 AND EXISTS (SELECT FROM attached)
             ),
             dropped AS (
                 UPDATE loose_objects SET is_dropped = true, due_time_us = now_us()
                 WHERE tenant_id = $1 AND object_id = $3 AND NOT EXISTS (SELECT FROM attached)
             )
             SELECT EXISTS (SELECT FROM loose)",
        );
        let attach = attach.bind(self.object.tenant.0).bind(blob_id).bind(self.object.id);
        Ok(attach.bind(self.size_bytes).bind(&self.head).fetch_one(connection).await?)
    }
}
