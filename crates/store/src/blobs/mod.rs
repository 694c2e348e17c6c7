//! A tenant's blobs, each named by the SHA-256 of its content.
//!
//! A blob stays while a session refers to it. Sending or naming it also holds it for a while, which covers the
//! time until the event that refers to it is committed.
//!
//! Its row is always in Postgres. A file's bytes are there too, unless the operator has given a [`Bucket`].

mod bucket;
mod objects;
mod read;

use std::time::Duration;

use bytes::Bytes;
use sha2::{Digest, Sha256};
use sqlx::AssertSqlSafe;
use turnlog_core::TenantId;
use uuid::Uuid;

pub use self::bucket::Bucket;
use self::bucket::Object;
pub use self::objects::BlobPosition;
pub use self::read::BlobHead;
use crate::{Connection, Error, Result, SessionRef, Store};

/// How long a client has to refer to what it has uploaded.
const UPLOAD_HOLD: Duration = Duration::from_secs(24 * 60 * 60);
/// Far longer than a sender tries to have an event committed.
const EVENT_HOLD: Duration = Duration::from_secs(10 * 60);
/// Few, since each may be large, and a commit that refers to one waits for them all.
const COLLECTED_AT_ONCE: i64 = 16;
/// Enough of a file's beginning to tell an image.
const HEAD_BYTES: usize = 12;

impl Store {
    /// Stores an upload unless the tenant has it already, and gives its id.
    pub async fn put_blob(&self, tenant: TenantId, content: &Bytes) -> Result<String> {
        self.put_file(tenant, content, UPLOAD_HOLD).await
    }

    /// Like [`Store::put_blob`], for a file in an event that is about to be sent.
    pub async fn put_event_file(&self, tenant: TenantId, content: &Bytes) -> Result<String> {
        self.put_file(tenant, content, EVENT_HOLD).await
    }

    /// Like [`Store::put_event_file`], for text that is too large for its event. It stays in Postgres, so that a
    /// conversation can be written and read while the bucket is out of reach.
    pub async fn put_payload(&self, tenant: TenantId, text: &str) -> Result<String> {
        let blob = Blob { tenant, id: id_of(text.as_bytes()), hold: EVENT_HOLD };
        if !self.hold(&blob).await?.is_some_and(|held| held.is_payload) {
            blob.insert(&mut *self.pool.acquire().await?, text.as_bytes(), true).await?;
        }
        Ok(blob.id)
    }

    /// Holds a blob for an event that is about to be sent. Tells whether the tenant has it.
    pub async fn hold_blob(&self, tenant: TenantId, blob_id: &str) -> Result<bool> {
        let blob = Blob { tenant, id: blob_id.to_owned(), hold: EVENT_HOLD };
        Ok(is_well_formed(blob_id) && self.hold(&blob).await?.is_some())
    }

    async fn put_file(&self, tenant: TenantId, content: &Bytes, hold: Duration) -> Result<String> {
        let blob = Blob { tenant, id: id_of(content), hold };
        let is_stored = match self.hold(&blob).await?.map(|held| held.object_id) {
            // Sending a file again is how one is repaired that the bucket has lost or damaged.
            Some(Some(id)) => {
                self.bucket()?.get(Object { tenant, id }, 0..content.len() as u64).await?.as_ref()
                    == Some(content)
            }
            held => held.is_some(),
        };

        if !is_stored && self.bucket.is_none() {
            blob.insert(&mut *self.pool.acquire().await?, content, false).await?;
        } else if !is_stored {
            let upload = self.upload(tenant, content.clone()).await?;
            let mut transaction = self.pool.begin().await?;
            blob.insert(&mut transaction, &[], false).await?;
            if !upload.attach(&mut transaction, &blob.id).await? {
                transaction.rollback().await?;
                return Err(self.abandon(&upload).await);
            }
            transaction.commit().await?;
        }
        Ok(blob.id)
    }

    async fn hold(&self, blob: &Blob) -> Result<Option<Held>> {
        let held = sqlx::query_as(
            "UPDATE blobs
             SET hold_time_us = now_us(), due_time_us = greatest(due_time_us, now_us() + $3)
             WHERE tenant_id = $1 AND blob_id = $2
             RETURNING object_id, is_payload",
        );
        let held = held.bind(blob.tenant.0).bind(&blob.id).bind(blob.hold.as_micros() as i64);
        Ok(held
            .fetch_optional(&self.pool)
            .await?
            .map(|(object_id, is_payload)| Held { object_id, is_payload }))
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
}

/// A blob that is being sent or named, and how long that keeps it.
struct Blob {
    tenant: TenantId,
    id: String,
    hold: Duration,
}

struct Held {
    object_id: Option<Uuid>,
    is_payload: bool,
}

impl Blob {
    /// Makes its row, or holds the one that another has just made. A payload's content displaces a file's object.
    async fn insert(&self, connection: &mut Connection, content: &[u8], is_payload: bool) -> Result<()> {
        let insert = "
            INSERT INTO blobs (tenant_id, blob_id, content, is_payload, create_time_us, hold_time_us, due_time_us)
            SELECT tenant_id, $2, $3, $4, now_us(), now_us(), now_us() + $5
            FROM tenants
            WHERE tenant_id = $1
            FOR KEY SHARE
            ON CONFLICT (tenant_id, blob_id) DO UPDATE
                SET hold_time_us = excluded.hold_time_us, due_time_us = greatest(blobs.due_time_us, excluded.due_time_us)";
        let displace =
            if is_payload { ", content = excluded.content, object_id = NULL, is_payload = true" } else { "" };

        let put =
            sqlx::query(AssertSqlSafe(format!("{insert}{displace}"))).bind(self.tenant.0).bind(&self.id);
        let put =
            put.bind(content).bind(is_payload).bind(self.hold.as_micros() as i64).execute(connection).await?;
        if put.rows_affected() == 0 { Err(Error::TenantDeleted) } else { Ok(()) }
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

fn id_of(content: &[u8]) -> String {
    hex::encode(Sha256::digest(content))
}

/// A zero byte in an id would fail the query.
fn is_well_formed(blob_id: &str) -> bool {
    blob_id.bytes().all(|byte| byte.is_ascii_hexdigit())
}
