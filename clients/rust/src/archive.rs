//! Taking a whole tenant out as an archive, and making one from it. The client's key must be the operator's.

use std::io;

use async_stream::{stream, try_stream};
use futures::channel::oneshot;
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;
use tonic::{Code, Status};

pub use crate::v1::export_tenant_response::News as ExportNews;
use crate::v1::{ExportTenantRequest, ImportTenantRequest, ImportTenantResponse};
use crate::{Client, Error, Result, Stream};

const CHUNK_BYTES: usize = 256 * 1_024;

impl Client {
    /// The bytes of a tenant's archive, and then its summary. An export that breaks off ends with an error.
    pub fn export_tenant(&self, request: ExportTenantRequest) -> Stream<ExportNews> {
        let mut admin = self.admin();

        Box::pin(try_stream! {
            let mut responses = admin.export_tenant(request).await?.into_inner();
            let mut is_whole = false;

            while !is_whole {
                let cut_short = || Status::unavailable("the export ended before its summary");
                let response = responses.message().await?.ok_or_else(cut_short)?;
                if let Some(news) = response.news {
                    is_whole = matches!(news, ExportNews::Summary(_));
                    yield news;
                }
            }
        })
    }

    /// Makes a tenant from an archive, whole or not at all. `options` is a request with no data.
    pub async fn import_tenant(
        &self,
        archive: impl AsyncRead + Send + 'static,
        options: ImportTenantRequest,
    ) -> Result<ImportTenantResponse> {
        let (report, mut read_error) = oneshot::channel::<io::Error>();

        // An archive that cannot be read to its end has no end mark, so the server refuses it.
        let requests = stream! {
            yield options;
            for await chunk in ReaderStream::with_capacity(archive, CHUNK_BYTES) {
                match chunk {
                    Ok(data) => yield ImportTenantRequest { data, ..Default::default() },
                    Err(error) => return drop(report.send(error)),
                }
            }
        };

        match (self.admin().import_tenant(requests).await, read_error.try_recv()) {
            (Err(_), Ok(Some(error))) => {
                Err(Error::new(Code::Aborted, format!("cannot read the archive: {error}")))
            }
            (imported, _) => Ok(imported?.into_inner()),
        }
    }
}
