//! A way from JSON straight to a handler, for a method that may be called for every token.
//!
//! It takes only the requests that it reads without doubt. All others, and so every malformed one, go the long way of
//! [`json`](super::json), which alone decides what is valid.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use http::Extensions;
use serde::Serialize;
use tonic::Status;

/// Gives the reply to a body as JSON, or `None` if the body is to go the long way.
pub(super) type Shortcut =
    Arc<dyn Fn(&Extensions, &str) -> Option<BoxFuture<'static, Result<Vec<u8>, Status>>> + Send + Sync>;

pub(super) fn of<Reply: Serialize, Answer: Future<Output = Result<Reply, Status>> + Send + 'static>(
    handle: impl Fn(&Extensions, &str) -> Option<Answer> + Send + Sync + 'static,
) -> Shortcut {
    let to_json = |reply: Result<Reply, Status>| {
        let mut json = serde_json::to_vec(&reply?).map_err(super::json::internal)?;
        json.push(b'\n');
        Ok(json)
    };
    Arc::new(move |extensions, body| Some(handle(extensions, body)?.map(to_json).boxed()))
}
