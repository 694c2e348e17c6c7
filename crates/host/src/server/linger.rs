//! Lets an HTTP/1 client hear a refusal that came before the end of its body.
//!
//! Many clients read nothing until they have sent everything. Closing on their unread bytes resets the
//! connection, and they report a broken pipe in place of the reason.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use bytes::Bytes;
use http::Version;
use http_body::{Body as HttpBody, Frame, SizeHint};
use http_body_util::BodyExt;

/// How long the rest of an unwanted body is read and thrown away.
const LINGER_LIMIT: Duration = Duration::from_secs(5);

pub(super) async fn read_on_after_refusal(request: Request) -> Request {
    if request.version() > Version::HTTP_11 {
        return request;
    }
    request.map(|body| Body::new(Lingering(body)))
}

struct Lingering(Body);

impl HttpBody for Lingering {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let frame = ready!(Pin::new(&mut self.0).poll_frame(context));
        if !matches!(frame, Some(Ok(_))) {
            self.0 = Body::empty();
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}

impl Drop for Lingering {
    fn drop(&mut self) {
        if !self.0.is_end_stream()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let mut rest = std::mem::take(&mut self.0);
            let discard = async move { while let Some(Ok(_)) = rest.frame().await {} };
            runtime.spawn(async { tokio::time::timeout(LINGER_LIMIT, discard).await });
        }
    }
}
