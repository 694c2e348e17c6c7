//! Ending a response early, with the reason, in whatever protocol it speaks.

use axum::BoxError;
use axum::response::Response;
use bytes::Bytes;
use http::HeaderMap;
use http_body::Frame;
use tonic::Status;
use turnlog_core::Fault;

use super::grpc::{is_grpc, media_type};

/// How a body says why it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Farewell {
    /// As gRPC does.
    Trailers,
    /// A comment is the one thing in an event stream that no client takes for a frame. It must not split one.
    Comment,
    /// A download has no place for a reason, but its reader must see that it is not whole.
    Error,
}

impl Farewell {
    /// The farewell that a response's reader understands.
    pub fn of(response: &Response) -> Farewell {
        match media_type(response.headers()) {
            _ if is_grpc(response.headers()) => Farewell::Trailers,
            "text/event-stream" => Farewell::Comment,
            _ => Farewell::Error,
        }
    }

    /// The body's last frame.
    pub fn frame(self, fault: Fault) -> Result<Frame<Bytes>, BoxError> {
        match self {
            Farewell::Trailers => {
                let mut trailers = HeaderMap::new();
                Status::from(fault).add_header(&mut trailers)?;
                Ok(Frame::trailers(trailers))
            }
            Farewell::Comment => Ok(Frame::data(format!(": {fault}\n\n").into())),
            Farewell::Error => Err(Status::from(fault).into()),
        }
    }
}
