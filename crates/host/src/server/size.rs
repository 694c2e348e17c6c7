//! The limit on a request, refused by its name. tonic's own refusal has no reason and names nothing.

use axum::body::Body;
use bytes::Bytes;
use futures::StreamExt;
use http_body::Body as _;
use tonic::Status;
use turnlog_core::limits::{Limit, REQUEST_BYTES};
use turnlog_core::{Fault, Reason};

use super::method::PREFIX_BYTES;

/// Reads a whole body, of which `what` names the size. One that announces more than `limit` is refused unread.
pub async fn read_body(body: Body, limit: Limit, what: &str) -> Result<Vec<u8>, Fault> {
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    limit.check(what, announced)?;

    let (mut bytes, so_far) = (Vec::new(), format!("{what} so far"));
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk =
            chunk.map_err(|error| Reason::InvalidRequest.because(format!("the body broke off: {error}")))?;
        limit.check(&so_far, bytes.len() + chunk.len())?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// Fails a gRPC body at the prefix of its first oversize message. The messages before it still arrive.
pub(super) fn limit_messages(body: Body) -> Body {
    let mut scanner = Scanner::default();

    Body::from_stream(body.into_data_stream().flat_map(move |chunk| {
        let (passed, failure) = match chunk {
            Ok(mut chunk) => {
                let fault = scanner.scan(&mut chunk).err();
                (Some(chunk), fault.map(|fault| Status::from(fault).into()))
            }
            Err(error) => (None, Some(error.into_inner())),
        };
        futures::stream::iter(passed.map(Ok).into_iter().chain(failure.map(Err)))
    }))
}

/// Follows the boundaries of messages through chunks that are cut anywhere.
#[derive(Default)]
struct Scanner {
    prefix: [u8; PREFIX_BYTES],
    prefix_seen: usize,
    message_left: usize,
}

impl Scanner {
    /// Cuts `chunk` short of completing an oversize message's prefix, which tonic would refuse first.
    fn scan(&mut self, chunk: &mut Bytes) -> Result<(), Fault> {
        let mut position = 0;
        loop {
            let skipped = self.message_left.min(chunk.len() - position);
            self.message_left -= skipped;
            position += skipped;

            let Some(&byte) = chunk.get(position) else { return Ok(()) };
            self.prefix[self.prefix_seen] = byte;
            self.prefix_seen = (self.prefix_seen + 1) % PREFIX_BYTES;

            if self.prefix_seen == 0 {
                let [_compressed, length @ ..] = self.prefix;
                self.message_left = u32::from_be_bytes(length) as usize;
                REQUEST_BYTES
                    .check("the message's size", self.message_left)
                    .inspect_err(|_| chunk.truncate(position))?;
            }
            position += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_oversize_prefix_is_found_however_the_body_is_cut() {
        let oversize = (REQUEST_BYTES.max as u32 + 1).to_be_bytes();
        let body = [&[0, 0, 0, 0, 0][..], &[0, 0, 0, 0, 6], &[0xff; 6], &[0], &oversize].concat();

        for chunk_bytes in 1..=body.len() {
            let mut scanner = Scanner::default();
            let mut passed = Vec::new();
            let outcome = body.chunks(chunk_bytes).map(Bytes::copy_from_slice).try_for_each(|mut chunk| {
                let outcome = scanner.scan(&mut chunk);
                passed.extend_from_slice(&chunk);
                outcome
            });

            assert_eq!(outcome.unwrap_err().reason, Reason::LimitExceeded);
            assert_eq!(passed, body[..body.len() - 1]);
        }
    }
}
