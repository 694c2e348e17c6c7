//! An archive holds each file's bytes, whether the deployment keeps them in Postgres or in a bucket.

use bytes::Bytes;
use sqlx::Row;
use sqlx::postgres::PgRow;
use turnlog_core::TenantId;
use turnlog_proto::internal::archive_cell::Value;
use turnlog_proto::internal::{ArchiveCell, ArchiveRow};

use crate::{Connection, Result, Store};

impl Store {
    /// Gives an archived blob its content, if the row that it was read from names an object.
    pub(super) async fn fill_file(
        &self,
        tenant: TenantId,
        stored: &PgRow,
        row: &mut ArchiveRow,
    ) -> Result<()> {
        if let (Some(id), [_, _, _, _, content, ..]) = (stored.try_get("object_id")?, &mut row.cells[..]) {
            let size_bytes = stored.try_get::<i32, _>("size_bytes")? as u64;
            content.value = Some(Value::Bytes(
                self.read_object(tenant, stored.try_get("blob_id")?, id, size_bytes).await?,
            ));
        }
        Ok(())
    }

    /// Puts the files of blobs that have just been imported in the bucket.
    pub(super) async fn place_files(
        &self,
        connection: &mut Connection,
        tenant: TenantId,
        files: Vec<(String, Bytes)>,
    ) -> Result<()> {
        for (blob_id, content) in files {
            let upload = self.upload(tenant, content).await?;
            if !upload.attach(connection, &blob_id).await? {
                return Err(self.abandon(&upload).await);
            }
        }
        Ok(())
    }
}

/// Takes the content out of an archived blob that is a file, and gives it with the blob's id.
pub(super) fn take_file(row: &mut ArchiveRow) -> Option<(String, Bytes)> {
    match &mut row.cells[..] {
        [_, _, _, _, _, ArchiveCell { value: Some(Value::Number(1)) }] => None,
        [
            ArchiveCell { value: Some(Value::Text(id)) },
            _,
            _,
            _,
            ArchiveCell { value: Some(Value::Bytes(content)) },
            ..,
        ] => Some((id.clone(), std::mem::take(content))),
        _ => None,
    }
}
