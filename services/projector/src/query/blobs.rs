//! A tenant's blobs, a stretch at a time.

use turnlog_core::{Fault, Reason};
use turnlog_proto::v1::GetBlobResponse;
use turnlog_quotas::Work;

use crate::Projector;

const STRETCH_BYTES: usize = 2 * 1_024 * 1_024;

impl Projector {
    pub(crate) async fn blob(
        &self,
        work: &Work,
        blob_id: &str,
        offset_bytes: u64,
    ) -> Result<GetBlobResponse, Fault> {
        let _memory = work.reserve(2 * STRETCH_BYTES).await?;
        let blob = self.host.store.read_blob(work.tenant(), blob_id, offset_bytes, STRETCH_BYTES).await?;
        let (content, size_bytes) = blob.ok_or_else(|| no_such_blob(blob_id))?;

        if offset_bytes > size_bytes {
            return Err(
                Reason::InvalidRequest.because(format!("offset_bytes is past the blob's {size_bytes} bytes"))
            );
        }
        Ok(GetBlobResponse { content, size_bytes })
    }
}

pub(crate) fn no_such_blob(blob_id: &str) -> Fault {
    Reason::NotFound.because(format!("there is no blob {blob_id:?}"))
}
