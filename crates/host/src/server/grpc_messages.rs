//! The messages of a gRPC request. Each is held to its limit, and has its memory, before tonic decodes it.

use std::mem;

use axum::body::Body;
use bytes::{Bytes, BytesMut};
use futures::stream;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::{Kind, MessageDescriptor};
use tonic::Status;
use turnlog_core::json::{OBJECT_BYTES, VALUE_BYTES};
use turnlog_core::limits::Limit;

use super::grpc::PREFIX_BYTES;
use super::upload::{Upload, convert};

/// A smaller message is not worth weighing.
const SMALL_BYTES: usize = 16 * 1_024;
/// Deeper than any of our messages nest.
const MAX_DEPTH: usize = 16;

pub(super) struct GrpcMessages {
    upload: Upload,
    input: MessageDescriptor,
    limit: Limit,
    unread: BytesMut,
    /// tonic keeps a buffer of this size for as long as the call lasts.
    largest_bytes: usize,
}

impl GrpcMessages {
    pub fn new(upload: Upload, input: MessageDescriptor, limit: Limit) -> GrpcMessages {
        GrpcMessages { upload, input, limit, unread: BytesMut::new(), largest_bytes: 0 }
    }

    /// The body of a call that has one message. Its memory is held until this is dropped.
    pub async fn only(&mut self) -> Result<Body, Status> {
        let message = self.next().await?.unwrap_or_default();
        while self.upload.chunk().await?.is_some() {}
        Ok(message.into())
    }

    /// The body of a call that streams. A message's memory is held until the next is asked for.
    pub fn into_body(self) -> Body {
        Body::from_stream(stream::try_unfold(self, |mut messages| async move {
            Ok::<_, Status>(messages.next_few().await?.map(|few| (few, messages)))
        }))
    }

    /// The small messages that are at hand, or else the next one.
    async fn next_few(&mut self) -> Result<Option<Bytes>, Status> {
        let mut end = 0;
        while let Some(size_bytes) = self.unread.get(end..).and_then(prefixed_bytes)
            && end + PREFIX_BYTES + size_bytes <= self.unread.len().min(SMALL_BYTES)
        {
            end += PREFIX_BYTES + size_bytes;
        }
        if end > 0 { Ok(Some(self.unread.split_to(end).freeze())) } else { self.next().await }
    }

    /// The next message with its prefix. One that is cut short is given as it is, for tonic to refuse.
    async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        let size_bytes = loop {
            let announced = self.announced_bytes()?;
            if let Some(size_bytes) = announced.filter(|size_bytes| *size_bytes <= self.unread.len()) {
                break size_bytes;
            }

            self.upload.memory.admit(self.largest_bytes.max(Upload::COPIES * self.unread.len())).await?;
            match self.upload.chunk().await? {
                Some(chunk) => self.unread.extend_from_slice(&chunk),
                None => return Ok(Some(mem::take(&mut self.unread).freeze()).filter(|rest| !rest.is_empty())),
            }
        };

        let message = self.unread.split_to(size_bytes).freeze();
        if size_bytes > SMALL_BYTES {
            if self.unread.len() < size_bytes {
                self.unread = self.unread[..].into();
            }
            self.largest_bytes = self.largest_bytes.max(size_bytes);
            self.reserve_decoded(message.slice(PREFIX_BYTES..)).await?;
        }
        Ok(Some(message))
    }

    fn announced_bytes(&self) -> Result<Option<usize>, Status> {
        let Some(size_bytes) = prefixed_bytes(&self.unread) else { return Ok(None) };
        self.limit.check("the message's size", size_bytes)?;
        Ok(Some(PREFIX_BYTES + size_bytes))
    }

    async fn reserve_decoded(&mut self, message: Bytes) -> Result<(), Status> {
        let (input, size_bytes) = (self.input.clone(), message.len());
        let enough_bytes = self.upload.memory.work().limit_bytes();

        let weighing = convert(size_bytes, move || Ok(tree_bytes(&input, &message, MAX_DEPTH, enough_bytes)));
        let decoded_bytes = Upload::COPIES * size_bytes + weighing.await?;
        Ok(self.upload.memory.admit(self.largest_bytes.max(decoded_bytes)).await?)
    }
}

/// The size that a message's prefix announces.
fn prefixed_bytes(bytes: &[u8]) -> Option<usize> {
    let [_compressed, length @ ..] = bytes.first_chunk::<PREFIX_BYTES>()?;
    Some(u32::from_be_bytes(*length) as usize)
}

/// About what the fields of a message take once decoded, beyond their content. An empty event is two bytes on the
/// wire, and hundreds in memory. It stops counting past `enough_bytes`.
fn tree_bytes(message: &MessageDescriptor, mut rest: &[u8], depth: usize, enough_bytes: usize) -> usize {
    let mut size_bytes = 0;

    while size_bytes <= enough_bytes
        && let Ok((number, wire_type)) = decode_key(&mut rest)
    {
        let start = rest;
        if skip_field(wire_type, number, &mut rest, DecodeContext::default()).is_err() {
            break;
        }

        let mut content = &start[..start.len() - rest.len()];
        let is_nested =
            wire_type == WireType::LengthDelimited && depth > 0 && decode_varint(&mut content).is_ok();
        size_bytes += match message.get_field(number).map(|field| field.kind()) {
            Some(Kind::Message(inner)) if is_nested => {
                OBJECT_BYTES + tree_bytes(&inner, content, depth - 1, enough_bytes - size_bytes)
            }
            _ => VALUE_BYTES,
        };
    }
    size_bytes
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use tonic_types::StatusExt;
    use turnlog_core::TenantId;
    use turnlog_core::limits::REQUEST_BYTES;
    use turnlog_quotas::MemoryBudget;

    use super::*;

    /// The appends in a body that comes in chunks of this size, and the reason for which the next is refused.
    async fn read(body: &[u8], chunk_bytes: usize) -> (Vec<Bytes>, String) {
        let chunks: Vec<_> =
            body.chunks(chunk_bytes).map(Bytes::copy_from_slice).map(Ok::<_, Infallible>).collect();
        let work = MemoryBudget::new(1 << 20).work(TenantId(Default::default()));
        let upload = Upload::new(Body::from_stream(stream::iter(chunks)), &work);
        let input =
            crate::server::descriptors().unwrap().get_message_by_name("turnlog.v1.AppendRequest").unwrap();

        let (mut messages, mut passed) = (GrpcMessages::new(upload, input, REQUEST_BYTES), Vec::new());
        loop {
            match messages.next().await {
                Ok(message) => passed.push(message.expect("the body should be refused")),
                Err(status) => return (passed, status.get_details_error_info().unwrap().reason),
            }
        }
    }

    #[tokio::test]
    async fn an_oversize_prefix_is_found_however_the_body_is_cut() {
        let whole = [&[0, 0, 0, 0, 0][..], &[0, 0, 0, 0, 2, 0xff, 0xff]];
        let body = [whole[0], whole[1], &[0], &(REQUEST_BYTES.max as u32 + 1).to_be_bytes()].concat();

        for chunk_bytes in 1..=body.len() {
            let (passed, reason) = read(&body, chunk_bytes).await;
            assert_eq!((passed, &*reason), (whole.map(Bytes::from).into(), "limit_exceeded"));
        }
    }

    #[tokio::test]
    async fn a_small_message_that_would_decode_to_a_huge_one_is_refused() {
        let empty_events = [0x12, 0].repeat(1_000_000);
        let body = [&[0][..], &(empty_events.len() as u32).to_be_bytes(), &empty_events].concat();
        assert_eq!(read(&body, 1 << 16).await, (Vec::new(), "limit_exceeded".into()));
    }
}
