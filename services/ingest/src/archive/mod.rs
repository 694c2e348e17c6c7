//! Exporting a whole tenant, and making one from an archive. Memory holds a block at a time.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};
use tracing::Instrument;
use turnlog_access::{Caller, Cipher, Secrets};
use turnlog_core::{Fault, Reason, TenantId, check_id};
use turnlog_proto::internal::archive_block::Kind;
use turnlog_proto::internal::{ArchiveHeader, ArchiveRows};
use turnlog_proto::v1::export_tenant_response::News;
use turnlog_proto::v1::{
    ExportTenantRequest, ExportTenantResponse, ImportTenantRequest, ImportTenantResponse,
};
use turnlog_store::archive_file::{Reader, Writer, invalid};
use turnlog_store::{archived_secrets, holds_secrets};
use uuid::Uuid;

use crate::Ingest;

const MESSAGE_BYTES: usize = 1_024 * 1_024;
/// Both hold a transaction open, which keeps Postgres from cleaning up after any tenant's commits.
const STALL_LIMIT: Duration = Duration::from_secs(60);

pub(crate) type Export = ReceiverStream<Result<ExportTenantResponse, Status>>;
type Responses = mpsc::Sender<Result<ExportTenantResponse, Status>>;

impl Ingest {
    /// Starts an export. It runs apart from its call, so that it can give up on a caller who has stopped reading.
    pub(crate) async fn start_export(
        &self,
        caller: &Caller,
        request: ExportTenantRequest,
    ) -> Result<Export, Fault> {
        let tenant = self.named_tenant(caller, &request.name).await?;
        Cipher::check_transfer_key(&request.transfer_key)?;

        let (ingest, (responses, export)) = (self.clone(), mpsc::channel(1));
        let exporting = async move {
            if let Err(fault) = ingest.export(tenant, &request.transfer_key, &responses).await {
                responses.send(Err(fault.into())).await.ok();
            }
        };
        self.host.spawn(exporting.in_current_span());
        Ok(ReceiverStream::new(export))
    }

    async fn export(&self, tenant: TenantId, transfer_key: &str, responses: &Responses) -> Result<(), Fault> {
        let send = |news| async move {
            let sending = responses.send_timeout(Ok(ExportTenantResponse { news: Some(news) }), STALL_LIMIT);
            sending.await.map_err(|_| stalled())
        };
        let (mut blocks, mut writer) = (pin!(self.host.store.export_tenant(tenant)), Writer::default());

        while let Some(mut block) = blocks.try_next().await? {
            let mut summary = None;
            match &mut block {
                Kind::Header(header) => header.has_transfer_key = !transfer_key.is_empty(),
                Kind::Rows(_) if transfer_key.is_empty() => {}
                Kind::Rows(rows) => {
                    self.reencrypt(rows, Cipher::stored(tenant), Cipher { tenant, transfer_key })?
                }
                Kind::End(end) => summary = Some(*end),
            }

            let mut bytes = writer.write(block);
            while !bytes.is_empty() {
                send(News::Data(bytes.split_to(bytes.len().min(MESSAGE_BYTES)))).await?;
            }
            if let Some(summary) = summary {
                send(News::Summary(summary)).await?;
            }
        }
        Ok(())
    }

    /// Makes a tenant from an archive, whole or not at all.
    pub(crate) async fn import_archive(
        &self,
        caller: &Caller,
        mut requests: Streaming<ImportTenantRequest>,
    ) -> Result<ImportTenantResponse, Fault> {
        let options = receive(&mut requests).await?.unwrap_or_default();
        let mut reader = Reader::open(Box::pin(data(options.data.clone(), requests))).await?;
        let Kind::Header(header) = reader.next().await? else {
            return Err(invalid("the archive has no header"));
        };

        let name = if options.name.is_empty() { &header.name } else { &options.name };
        let taken = || Reason::AlreadyExists.because(format!("there is already a tenant named {name:?}"));
        caller.audit_target(name);
        check_id("name", name)?;
        if self.host.store.tenant_named(name).await?.is_some() {
            return Err(taken());
        }

        let exported = TenantId(Uuid::from_slice(&header.tenant_id).unwrap_or_default());
        let mut import = self.host.store.begin_import(&header).await?;
        let tenant = import.tenant();

        let summary = loop {
            match reader.next().await? {
                Kind::Rows(rows) if !holds_secrets(&rows) => import.add(rows).await?,
                Kind::Rows(_) if options.without_secrets => {}
                Kind::Rows(mut rows) => {
                    let transfer_key = transfer_key(&header, &options)?;
                    self.reencrypt(
                        &mut rows,
                        Cipher { tenant: exported, transfer_key },
                        Cipher::stored(tenant),
                    )?;
                    import.add(rows).await?;
                }
                Kind::End(summary) if summary == import.summary().await? => break summary,
                _ => return Err(invalid("the archive's blocks do not add up to its end mark")),
            }
        };
        reader.close().await?;

        let quotas = self.host.settings.default_quotas.as_ref();
        let api_key = import.finish(name, quotas).await?.ok_or_else(taken)?;
        caller.audit_tenant(tenant);

        Ok(ImportTenantResponse {
            api_key,
            name: name.clone(),
            tenant_id: tenant.to_string(),
            exported_tenant_id: exported.to_string(),
            summary: Some(summary),
        })
    }

    fn reencrypt(&self, rows: &mut ArchiveRows, from: Cipher, to: Cipher) -> Result<(), Fault> {
        for (end_user, name, encrypted) in archived_secrets(rows) {
            *encrypted = Secrets(&self.host).reencrypt(end_user, name, encrypted, from, to)?.into();
        }
        Ok(())
    }
}

/// The transfer key that opens the archive's secrets. It is empty if the server's own key is to.
fn transfer_key<'a>(header: &ArchiveHeader, options: &'a ImportTenantRequest) -> Result<&'a str, Fault> {
    match (header.has_transfer_key, options.transfer_key.as_str()) {
        (false, _) => Ok(""),
        (true, "") => Err(Reason::SecretsUnavailable.because(
            "the archive's secrets are encrypted with a transfer key; give it, or leave the secrets out",
        )),
        (true, key) => Ok(key),
    }
}

fn data(
    first: Bytes,
    mut requests: Streaming<ImportTenantRequest>,
) -> impl Stream<Item = Result<Bytes, Fault>> {
    async_stream::try_stream! {
        yield first;
        while let Some(request) = receive(&mut requests).await? {
            yield request.data;
        }
    }
}

async fn receive(
    requests: &mut Streaming<ImportTenantRequest>,
) -> Result<Option<ImportTenantRequest>, Fault> {
    let received = timeout(STALL_LIMIT, requests.message()).await.map_err(|_| stalled())?;
    received.map_err(|status| {
        Reason::InvalidRequest.because(format!("the archive broke off: {}", status.message()))
    })
}

fn stalled() -> Fault {
    Reason::Unavailable.because(format!("the archive did not move for {STALL_LIMIT:?}; begin again"))
}
