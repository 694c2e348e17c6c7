//! A session in one of the server's formats, over plain HTTP.

use async_stream::try_stream;
use bytes::Bytes;
use http::Request;
use http_body_util::{BodyExt, Limited};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tonic::body::Body;
use tower::ServiceExt;

use crate::error::root_cause;
use crate::{Client, Code, Error, Result, Stream};

const ERROR_BODY_BYTES: usize = 64 * 1_024;

impl Client {
    /// The bytes of a session in a format such as `events`, `messages` or `markdown`.
    ///
    /// It waits out an outage before its first byte. An export that is cut short ends with an error.
    pub fn export(&self, session_id: &str, format: &str) -> Stream<Bytes> {
        self.export_at(session_id, format, 0)
    }

    /// Like [`Client::export`], as the session stood just after the event at `at_seq`. Zero means now.
    pub fn export_at(&self, session_id: &str, format: &str, at_seq: u64) -> Stream<Bytes> {
        let client = self.clone();
        let [session_id, format] =
            [session_id, format].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
        let at = if at_seq == 0 { String::new() } else { format!("&at_seq={at_seq}") };
        let path = format!("/v1/sessions/{session_id}/export?format={format}{at}");

        Box::pin(try_stream! {
            for await chunk in client.outlasting_outages(|| client.get(&path)).await?.into_data_stream() {
                yield chunk.map_err(|error| {
                    Error::new(Code::Unavailable, format!("the export was cut short: {}", root_cause(&error)))
                })?;
            }
        })
    }

    async fn get(&self, path: &str) -> Result<Body> {
        let request = Request::get(path).body(Body::empty());
        let request = request.map_err(|error| Error::invalid(error.to_string()))?;

        let (head, body) = self.projector.clone().oneshot(request).await?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }

        let body = Limited::new(body, ERROR_BODY_BYTES).collect().await.map(|body| body.to_bytes());
        Err(Error::from_http(head.status, &body.unwrap_or_default()))
    }
}
