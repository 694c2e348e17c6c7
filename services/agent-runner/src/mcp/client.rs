//! An HTTP client for MCP that sends each call with its own headers. The transport itself has one set for all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::stream::BoxStream;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use rmcp::model::ClientJsonRpcMessage;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};
use rmcp_sse::Sse;
use serde_json::json;

/// The field of a call's `_meta` that has its idempotency key, by which its headers are found.
pub(super) const KEY_FIELD: &str = "turnlog/idempotency-key";

type Custom = HashMap<HeaderName, HeaderValue>;
type Outcome<T> = Result<T, StreamableHttpError<reqwest::Error>>;

/// Clones share their headers.
#[derive(Clone)]
pub(super) struct Client {
    http: reqwest::Client,
    headers: Arc<Mutex<KnownHeaders>>,
}

struct KnownHeaders {
    /// For all but calls.
    standing: HeaderMap,
    by_key: HashMap<String, HeaderMap>,
}

impl Client {
    pub fn new(http: reqwest::Client, standing: HeaderMap) -> Client {
        Client { http, headers: Arc::new(Mutex::new(KnownHeaders { standing, by_key: HashMap::new() })) }
    }

    /// Has the call with this key sent with these headers. A session that must be opened again gets them too, since the
    /// first may have expired.
    pub fn expect(&self, key: &str, headers: &HeaderMap) {
        let mut known = self.known();
        known.by_key.insert(key.to_owned(), headers.clone());
        known.standing.clone_from(headers);
        known.standing.remove(turnlog_core::tool_servers::IDEMPOTENCY_HEADER);
    }

    pub fn forget(&self, key: &str) {
        self.known().by_key.remove(key);
    }

    fn known(&self) -> MutexGuard<'_, KnownHeaders> {
        self.headers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_headers(&self, mut custom: Custom, key: Option<&str>) -> Custom {
        let known = self.known();
        let headers = key.and_then(|key| known.by_key.get(key)).unwrap_or(&known.standing);
        custom.extend(headers.iter().map(|(name, value)| (name.clone(), value.clone())));
        custom
    }
}

impl StreamableHttpClient for Client {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session_id: Option<Arc<str>>,
        auth_header: Option<String>,
        custom: Custom,
    ) -> Outcome<StreamableHttpPostResponse> {
        let headers = self.with_headers(custom, json!(message)["params"]["_meta"][KEY_FIELD].as_str());
        self.http.post_message(uri, message, session_id, auth_header, headers).await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session_id: Arc<str>,
        auth_header: Option<String>,
        custom: Custom,
    ) -> Outcome<()> {
        self.http.delete_session(uri, session_id, auth_header, self.with_headers(custom, None)).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session_id: Option<Arc<str>>,
        last_event_id: Option<String>,
        auth_header: Option<String>,
        custom: Custom,
    ) -> Outcome<BoxStream<'static, Result<Sse, SseError>>> {
        self.http
            .get_stream(uri, session_id, last_event_id, auth_header, self.with_headers(custom, None))
            .await
    }
}
