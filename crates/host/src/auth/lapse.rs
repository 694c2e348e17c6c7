//! Ending an open call when its key or token stops working, with the reason, in whatever protocol it speaks.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use axum::BoxError;
use axum::body::Body;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use http::HeaderMap;
use http_body::{Body as HttpBody, Frame, SizeHint};
use tokio::time::{Instant, sleep_until};
use tonic::Status;
use turnlog_core::Fault;

use super::keys::Ending;
use super::token;
use crate::server::{is_grpc, media_type, refuse_by};

/// The moment, should it come, at which a call is no longer allowed.
#[derive(Clone)]
pub(super) struct Lapse {
    pub key_ending: Ending,
    pub token_expiry: Option<Instant>,
}

impl Lapse {
    /// Runs a call until it ends or lapses. Its request is cut too, since a stream may be read apart from its call.
    pub async fn run(self, request: Request, next: Next) -> Response {
        let by_grpc = is_grpc(request.headers());
        let request = request.map(|body| self.clone().cut(body, Farewell::Error));

        let response = tokio::select! {
            biased;
            fault = self.clone().wait() => return refuse_by(by_grpc, fault.into()),
            response = next.run(request) => response,
        };

        let farewell = match media_type(response.headers()) {
            _ if by_grpc => Farewell::Trailers,
            "text/event-stream" => Farewell::Comment,
            _ => Farewell::Error,
        };
        response.map(|body| self.cut(body, farewell))
    }

    async fn wait(mut self) -> Fault {
        let key_ended = async {
            let fault = self.key_ending.wait_for(Option::is_some).await.ok().and_then(|fault| fault.clone());
            match fault {
                Some(fault) => fault,
                None => std::future::pending().await,
            }
        };

        let Some(expiry) = self.token_expiry else { return key_ended.await };
        tokio::select! {
            fault = key_ended => fault,
            () = sleep_until(expiry) => token::expired(),
        }
    }

    fn cut(self, body: Body, farewell: Farewell) -> Body {
        if body.is_end_stream() {
            return body;
        }
        Body::new(Lapsing { body, lapse: Some(self.wait().boxed()), farewell })
    }
}

/// How a body says why it ends. The frames before it are whole messages, so it never splits one.
#[derive(Clone, Copy)]
enum Farewell {
    Trailers,
    /// A comment is the one thing in an event stream that no client takes for a frame.
    Comment,
    /// A download has no place for a reason, but its reader must see that it is not whole.
    Error,
}

impl Farewell {
    fn frame(self, fault: Fault) -> Result<Frame<Bytes>, BoxError> {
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

struct Lapsing {
    body: Body,
    /// `None` once the body has had its last word.
    lapse: Option<BoxFuture<'static, Fault>>,
    farewell: Farewell,
}

impl HttpBody for Lapsing {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if let Some(Poll::Ready(fault)) = self.lapse.as_mut().map(|lapse| lapse.poll_unpin(context)) {
            (self.lapse, self.body) = (None, Body::empty());
            return Poll::Ready(Some(self.farewell.frame(fault)));
        }

        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if !matches!(&frame, Some(Ok(frame)) if frame.is_data()) {
            self.lapse = None;
        }
        Poll::Ready(frame.map(|frame| frame.map_err(axum::Error::into_inner)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
