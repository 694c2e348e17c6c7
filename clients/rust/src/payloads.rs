//! Reading whole what is too large for one response.

use bytes::Bytes;
use sha2::{Digest, Sha256};
use tonic::Code;

use crate::v1::{
    Event, GetBlobRequest, GetModelRequestRequest, GetModelRequestResponse, Message, ReadPartRequest,
};
use crate::{Client, Error, Result};

impl Client {
    /// The bytes of a blob, checked against its id, which is their hash.
    pub async fn blob(&self, blob_id: &str) -> Result<Bytes> {
        let mut content = Vec::new();
        loop {
            let request = GetBlobRequest { blob_id: blob_id.into(), offset_bytes: content.len() as u64 };
            let stretch = self.retrying(|| async { self.sessions().get_blob(request.clone()).await }).await?;
            content.extend_from_slice(&stretch.content);

            if is_whole(content.len(), stretch.content.len(), stretch.size_bytes)? {
                break;
            }
        }

        if hex::encode(Sha256::digest(&content)) != blob_id {
            let message = format!("blob {blob_id} is damaged; uploading the same file again repairs it");
            return Err(Error::new(Code::DataLoss, message));
        }
        Ok(content.into())
    }

    /// Gives an event the payloads that were left in blobs for their size. Most events need no call.
    pub async fn fill_event(&self, mut event: Event) -> Result<Event> {
        for part in event.parts_mut() {
            if let (Some(overflow), Some(payload)) = (part.overflow.take(), part.payload_mut()) {
                *payload = String::from_utf8_lossy(&self.blob(&overflow.blob_id).await?).into_owned();
            }
        }
        Ok(event)
    }

    /// Gives a message the rest of the payloads that were cut for their size. Most messages need no call.
    pub async fn fill_message(&self, session_id: &str, message: Message) -> Result<Message> {
        self.fill_message_at(session_id, message, 0).await
    }

    /// Like [`Client::fill_message`], for a message that was read as it stood at `at_seq`. Zero means now.
    pub async fn fill_message_at(
        &self,
        session_id: &str,
        mut message: Message,
        at_seq: u64,
    ) -> Result<Message> {
        for part in &mut message.parts {
            let part_id = part.part_id.clone();
            if let (Some(_), Some(payload)) = (part.overflow.take(), part.payload_mut()) {
                let (session_id, seq) = (session_id.into(), message.seq);
                *payload = self
                    .read_part(ReadPartRequest {
                        include_rewound: message.rewind_seq > 0,
                        session_id,
                        seq,
                        part_id,
                        offset_bytes: 0,
                        at_seq,
                    })
                    .await?;
            }
        }
        Ok(message)
    }

    /// The whole body of the model request at `seq`, or with zero of the newest.
    pub async fn model_request(&self, session_id: &str, seq: u64) -> Result<GetModelRequestResponse> {
        let mut request = GetModelRequestRequest { session_id: session_id.into(), seq, offset_bytes: 0 };
        let mut body = String::new();
        loop {
            let stretch =
                self.retrying(|| async { self.sessions().get_model_request(request.clone()).await }).await?;
            body.push_str(&stretch.body);

            if is_whole(body.len(), stretch.body.len(), stretch.size_bytes)? {
                return Ok(GetModelRequestResponse { body, ..stretch });
            }
            (request.seq, request.offset_bytes) = (stretch.seq, body.len() as u64);
        }
    }

    async fn read_part(&self, mut request: ReadPartRequest) -> Result<String> {
        let mut text = String::new();
        loop {
            let stretch =
                self.retrying(|| async { self.sessions().read_part(request.clone()).await }).await?;
            text.push_str(&stretch.text);

            if is_whole(text.len(), stretch.text.len(), stretch.size_bytes)? {
                return Ok(text);
            }
            request.offset_bytes = text.len() as u64;
        }
    }
}

/// Whether all of a payload has been read. A stretch that adds nothing would be asked for without end.
fn is_whole(read_bytes: usize, stretch_bytes: usize, size_bytes: u64) -> Result<bool> {
    let whole = read_bytes as u64 >= size_bytes;
    if !whole && stretch_bytes == 0 {
        return Err(Error::new(
            Code::DataLoss,
            format!("a payload ends at byte {read_bytes} of {size_bytes}"),
        ));
    }
    Ok(whole)
}
