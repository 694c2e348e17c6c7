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
use http_body::{Body as HttpBody, Frame, SizeHint};
use tokio::time::{Instant, sleep_until};
use turnlog_core::Fault;
use turnlog_host::server::{Farewell, is_grpc, refuse_by};

use crate::standings::Ending;
use crate::token;

/// The moment, should it come, at which a call is no longer allowed.
#[derive(Clone)]
pub(crate) struct Revocation {
    pub key_ending: Ending,
    pub token_expiry: Option<Instant>,
}

impl Revocation {
    /// Runs a call until it ends or is revoked. Its request is cut too, since a stream may be read apart from its call.
    pub async fn run(self, request: Request, next: Next) -> Response {
        let by_grpc = is_grpc(request.headers());
        let request = request.map(|body| self.clone().cut(body, Farewell::Error));

        let response = tokio::select! {
            biased;
            fault = self.clone().wait() => return refuse_by(by_grpc, fault.into()),
            response = next.run(request) => response,
        };

        let farewell = Farewell::of(&response);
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
        Body::new(Revocable { body, revocation: Some(self.wait().boxed()), farewell })
    }
}

/// A body that can be cut between two frames. Those are whole messages, so it never splits one.
struct Revocable {
    body: Body,
    /// `None` once the body has had its last word.
    revocation: Option<BoxFuture<'static, Fault>>,
    farewell: Farewell,
}

impl HttpBody for Revocable {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if let Some(Poll::Ready(fault)) =
            self.revocation.as_mut().map(|revocation| revocation.poll_unpin(context))
        {
            (self.revocation, self.body) = (None, Body::empty());
            return Poll::Ready(Some(self.farewell.frame(fault)));
        }

        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if !matches!(&frame, Some(Ok(frame)) if frame.is_data()) {
            self.revocation = None;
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
