//! A whole tenant as rows, out of one snapshot and into one transaction. No stored value is decoded on the way.
//!
//! Both take as long as their caller does, so each has a connection of its own. Dropping one ends it at once.

pub mod file;
mod files;
mod tables;

use std::mem;

use async_stream::try_stream;
use futures::{Stream, TryStreamExt};
use prost::Message;
use prost::bytes::Bytes;
use sqlx::AssertSqlSafe;
use turnlog_core::{Fault, Reason, TenantId};
use turnlog_proto::internal::archive_block::Kind;
use turnlog_proto::internal::archive_cell::Value;
use turnlog_proto::internal::{ArchiveCell, ArchiveHeader, ArchiveRows};
use turnlog_proto::v1::{ArchiveSummary, Quotas};
use uuid::Uuid;

use self::files::take_file;
use self::tables::{BLOBS_TABLE, TABLES};
use crate::tenants::equip;
use crate::{BEGIN_SNAPSHOT, Connection, Error, Result, Store, Workload};

/// A block takes no further row once it has this much.
const BLOCK_BYTES: usize = 512 * 1_024;

const SECRETS_TABLE: &str = "secrets";
const END_USER_SECRETS_TABLE: &str = "end_user_secrets";
const WEBHOOKS_TABLE: &str = "webhooks";

/// A tenant in the making, which nobody sees until [`TenantImport::finish`].
#[derive(Debug)]
pub struct TenantImport {
    store: Store,
    connection: Connection,
    tenant: TenantId,
}

impl Store {
    /// The blocks of the tenant's archive, as it stands at the first of them.
    pub fn export_tenant(&self, tenant: TenantId) -> impl Stream<Item = Result<Kind>> + use<> {
        let store = self.clone();

        try_stream! {
            let mut connection = store.server.connect(Workload::Archive).await?;
            sqlx::query("SELECT keep_blob_objects($1)").bind(tenant.0).execute(&mut connection).await?;
            sqlx::query(BEGIN_SNAPSHOT).execute(&mut connection).await?;
            yield Kind::Header(header(&mut connection, tenant).await?);

            for table in TABLES {
                let mut rows = sqlx::query(AssertSqlSafe(table.select())).bind(tenant.0).fetch(&mut connection);
                let (mut block, mut size_bytes) = (Vec::new(), 0);

                while let Some(stored) = rows.try_next().await? {
                    let mut row = table.read(&stored)?;
                    if table.name == BLOBS_TABLE {
                        store.fill_file(tenant, &stored, &mut row).await?;
                    }
                    size_bytes += row.encoded_len();
                    block.push(row);

                    if size_bytes >= BLOCK_BYTES {
                        size_bytes = 0;
                        yield Kind::Rows(table.block(mem::take(&mut block)));
                    }
                }
                if !block.is_empty() {
                    yield Kind::Rows(table.block(block));
                }
            }

            let summary = summary(&mut connection, tenant).await?;
            drop(connection);
            yield Kind::End(summary);
        }
    }

    /// Begins to make a tenant from an archive.
    pub async fn begin_import(&self, header: &ArchiveHeader) -> Result<TenantImport> {
        let mut connection = self.server.connect(Workload::Archive).await?;
        sqlx::query("BEGIN").execute(&mut connection).await?;

        // It goes by its id until the end, since whoever else wanted its name would wait for the whole import.
        let tenant = TenantId(Uuid::new_v4());
        sqlx::query("INSERT INTO tenants (tenant_id, name, create_time_us) VALUES ($1, $1::text, $2)")
            .bind(tenant.0)
            .bind(header.create_time_us)
            .execute(&mut connection)
            .await?;
        Ok(TenantImport { store: self.clone(), connection, tenant })
    }
}

impl TenantImport {
    /// The new tenant.
    pub fn tenant(&self) -> TenantId {
        self.tenant
    }

    /// Adds a block's rows.
    pub async fn add(&mut self, mut block: ArchiveRows) -> std::result::Result<(), Fault> {
        let unknown = || {
            Reason::InvalidArchive
                .because(format!("the archive has rows of {:?} that this release cannot take", block.table))
        };
        let table = TABLES.iter().find(|table| table.describes(&block)).ok_or_else(unknown)?;

        let has_files = table.name == BLOBS_TABLE && self.store.bucket.is_some();
        let files = block.rows.iter_mut().filter(|_| has_files).filter_map(take_file).collect();
        let arguments = table.arguments(self.tenant, &block.rows).ok_or_else(unknown)?;

        let insert = sqlx::query_with(AssertSqlSafe(table.insert()), arguments);
        insert.execute(&mut self.connection).await.map_err(Error::from)?;
        Ok(self.store.place_files(&mut self.connection, self.tenant, files).await?)
    }

    /// What has been added so far.
    pub async fn summary(&mut self) -> Result<ArchiveSummary> {
        summary(&mut self.connection, self.tenant).await
    }

    /// Gives the tenant its name and quotas, and has the projectors make its read models. Gives its first key, or
    /// `None` if the name is taken.
    pub async fn finish(mut self, name: &str, quotas: Option<&Quotas>) -> Result<Option<String>> {
        let named = sqlx::query(
            "WITH behind AS (
                 INSERT INTO unprojected (tenant_id, session_uuid, session_id, seq)
                 SELECT tenant_id, session_uuid, session_id, head_seq
                 FROM sessions
                 WHERE tenant_id = $1 AND head_seq > 0
             )
             UPDATE tenants SET name = $2 WHERE tenant_id = $1",
        );
        match named.bind(self.tenant.0).bind(name).execute(&mut self.connection).await {
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => return Ok(None),
            named => named?,
        };
        let api_key = equip(&mut self.connection, self.tenant, quotas).await?;

        sqlx::query("COMMIT").execute(&mut self.connection).await?;
        Ok(api_key)
    }
}

/// Whether a block's rows are those that [`archived_secrets`] finds.
pub fn holds_secrets(block: &ArchiveRows) -> bool {
    [SECRETS_TABLE, END_USER_SECRETS_TABLE, WEBHOOKS_TABLE].contains(&block.table.as_str())
}

/// The end user, the name and the encrypted value of each secret in a block. Most blocks have none.
pub fn archived_secrets(block: &mut ArchiveRows) -> impl Iterator<Item = (&str, &str, &mut Bytes)> {
    let rows = if holds_secrets(block) { &mut block.rows[..] } else { &mut [] };

    rows.iter_mut().filter_map(|row| match &mut row.cells[..] {
        [
            ArchiveCell { value: Some(Value::Text(name)) },
            ArchiveCell { value: Some(Value::Bytes(sealed)) },
            rest @ ..,
        ] => match rest {
            [_, ArchiveCell { value: Some(Value::Text(end_user)) }] => {
                Some((end_user.as_str(), name.as_str(), sealed))
            }
            _ => Some(("", name.as_str(), sealed)),
        },
        _ => None,
    })
}

async fn header(connection: &mut Connection, tenant: TenantId) -> Result<ArchiveHeader> {
    let query =
        sqlx::query_as("SELECT name, create_time_us FROM tenants WHERE tenant_id = $1").bind(tenant.0);
    let (name, create_time_us) = query.fetch_optional(connection).await?.ok_or(Error::TenantDeleted)?;

    let tenant_id = tenant.0.as_bytes().to_vec().into();
    Ok(ArchiveHeader { tenant_id, name, create_time_us, has_transfer_key: false })
}

async fn summary(connection: &mut Connection, tenant: TenantId) -> Result<ArchiveSummary> {
    let (sessions, events): (i64, i64) = sqlx::query_as(
        "SELECT count(*), coalesce(sum(head_seq), 0)::bigint FROM sessions WHERE tenant_id = $1 AND head_seq > 0",
    )
    .bind(tenant.0)
    .fetch_one(connection)
    .await?;
    Ok(ArchiveSummary { session_count: sessions as u64, event_count: events as u64 })
}
