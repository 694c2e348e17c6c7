//! Moving the files that Postgres holds into the blob store, a page at a time, while they are served.

use std::time::{Duration, Instant};

use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, limits};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{MoveBlobsRequest, MoveBlobsResponse};
use turnlog_store::BlobPosition;

use crate::Ingest;

/// A page takes no further blob after this long, so that no proxy gives up on it.
const PAGE_TIME: Duration = Duration::from_secs(2);

impl Ingest {
    pub(crate) async fn move_page(
        &self,
        caller: &Caller,
        request: &MoveBlobsRequest,
    ) -> Result<MoveBlobsResponse, Fault> {
        if !self.host.store.has_bucket() {
            return Err(Reason::InvalidRequest
                .because("there is no blob store to move to; start the services with TURNLOG_BLOB_STORE"));
        }
        let tenant = self.chosen_tenant(caller, &request.tenant).await?;
        let tokens = PageTokens::<BlobPosition>::new("blobs", &request.tenant);
        let mut position = tokens.read(&request.page_token)?.unwrap_or_default();

        let _memory = caller.work.charge(2 * limits::PART_BYTES.max);
        let (mut page, began) = (MoveBlobsResponse::default(), Instant::now());
        while let Some((moved, size_bytes)) = self.host.store.move_next_blob(tenant, &position).await? {
            (position, page.blob_count, page.size_bytes) =
                (moved, page.blob_count + 1, page.size_bytes + size_bytes);
            if began.elapsed() >= PAGE_TIME {
                page.next_page_token = tokens.after(Some(position));
                break;
            }
        }
        Ok(page)
    }
}
