//! Sends a request to a model's server over HTTP.
//!
//! [`ModelClient::send`] makes one attempt. Whether to try again, and what becomes of a failed attempt's text, is for
//! the caller to record.

use std::time::Duration;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Response, Url};
use tokio::time::timeout;
use turnlog_model::providers::Provider;
use turnlog_model::request::Body;
use turnlog_model::response::{CallIds, Error, ErrorKind, Event, frames};
use turnlog_quotas::Reservation;
use turnlog_redact::Redactor;

use crate::quote::quote;
use crate::retry::retry_after;

const MAX_ERROR_BYTES: usize = 64 << 10;
/// A stream spends some 300 bytes on each token.
const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// This much of each event of a stream is its wrapping, which is not kept.
const WRAPPING_BYTES: usize = 400;
/// The rest is buffered, parsed, assembled, redacted and sent to the log.
const RESPONSE_COPIES: usize = 6;

/// The events of one attempt. Dropping it closes the connection.
pub type EventStream = BoxStream<'static, Result<Event, Error>>;

/// Where a model server is, and how to treat it.
#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    /// The base URL. Empty means the provider's own service.
    pub base_url: &'a str,
    /// The key. Empty means that none is sent.
    pub api_key: &'a str,
    /// How long to wait for the response to begin, and then for each of its events.
    pub stall_timeout: Duration,
}

/// A model server. Clones share the client's connections.
#[derive(Clone)]
pub struct ModelClient {
    http: Client,
    provider: &'static Provider,
    url: Url,
    headers: HeaderMap,
    stall_timeout: Duration,
    /// Servers quote a key that they refuse.
    key: Redactor,
    /// They may quote any other text too.
    redactor: Redactor,
}

impl ModelClient {
    /// Checks an endpoint. It makes no connection.
    pub fn new(http: Client, provider: &'static Provider, endpoint: Endpoint) -> Result<Self, Error> {
        let base_url =
            if endpoint.base_url.is_empty() { provider.default_base_url } else { endpoint.base_url };
        let mut url = Url::parse(base_url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| Error::other("the base URL must be an http:// or https:// address"))?;
        url.set_path(&(provider.path)(url.path().trim_end_matches('/')));

        let key = endpoint.api_key.trim();
        let (headers, stall_timeout) = (headers(provider, key)?, endpoint.stall_timeout);
        Ok(Self {
            http,
            provider,
            url,
            headers,
            stall_timeout,
            key: Redactor::new([key]),
            redactor: Redactor::default(),
        })
    }

    /// The same server, whose errors are quoted without these secrets.
    pub fn with_redactor(self, redactor: Redactor) -> Self {
        Self { redactor, ..self }
    }

    /// The one address to which requests go.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Makes one attempt, which begins when the stream is first polled. `memory` is that of the body, and becomes
    /// that of the response.
    pub fn send(&self, body: Body, call_ids: CallIds, memory: Reservation) -> EventStream {
        let (client, key, redactor) = (self.clone(), self.key.clone(), self.redactor.clone());
        let attempt = async move {
            let response = client.post(body.json).await?;
            Ok(client.read(response, memory, call_ids, body.max_output_tokens).await)
        };

        futures::stream::once(attempt)
            .try_flatten()
            .map_err(move |error: Error| Error {
                detail: quote(&key.redact(&error.detail), &redactor),
                ..error
            })
            .boxed()
    }

    async fn read(
        &self,
        response: Response,
        memory: Reservation,
        call_ids: CallIds,
        max_output_tokens: Option<u64>,
    ) -> EventStream {
        if !response.status().is_success() {
            return futures::stream::iter([Err(self.refusal(response).await)]).boxed();
        }

        let media_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = media_type.unwrap_or_default().to_owned();
        let (frames, stall_timeout) = (frames(&media_type, chunks(response, memory)), self.stall_timeout);

        let frames = tokio_stream::StreamExt::timeout(frames, stall_timeout)
            .map(move |frame| frame.map_err(|_| stalled(stall_timeout))?);
        self.provider.events(frames.boxed(), call_ids, max_output_tokens).boxed()
    }

    async fn post(&self, json: String) -> Result<Response, Error> {
        let sending = self.http.post(self.url.clone()).headers(self.headers.clone()).body(json).send();
        match timeout(self.stall_timeout, sending).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(error)) => {
                let kind = if error.is_connect() { ErrorKind::Unreachable } else { ErrorKind::Retryable };
                let origin = self.url.origin().ascii_serialization();
                Err(Error::new(kind, &format!("{origin}: {}", root_cause(error))))
            }
            Err(_) => Err(stalled(self.stall_timeout)),
        }
    }

    async fn refusal(&self, mut response: Response) -> Error {
        let mut body = Vec::new();
        let reading = async {
            while body.len() < MAX_ERROR_BYTES
                && let Ok(Some(chunk)) = response.chunk().await
            {
                body.extend(chunk);
            }
        };
        // The status is worth reporting even if the rest never comes.
        let _ = timeout(self.stall_timeout, reading).await;

        let status = response.status();
        let mut error = Error::from_response(status.as_u16(), &String::from_utf8_lossy(&body));
        error.retry_after = retry_after(response.headers(), jiff::Timestamp::now()).or(error.retry_after);
        match response.headers().get("x-should-retry").map(HeaderValue::as_bytes) {
            Some(b"true") if error.kind == ErrorKind::Other && error.lesson.is_none() => {
                error.kind = ErrorKind::Retryable
            }
            Some(b"false") => error.forbids_retry = true,
            _ => {}
        }
        if error.kind == ErrorKind::Other && (status.is_redirection() || status.as_u16() == 404) {
            error.detail += &format!("; check the base URL, which gave the path {}", self.url.path());
        }
        error
    }
}

fn headers(provider: &Provider, key: &str) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    for (name, value) in provider.headers {
        headers.insert(*name, HeaderValue::from_static(value));
    }

    if !key.is_empty() {
        let (name, prefix) = provider.key_header;
        let mut value = HeaderValue::try_from(format!("{prefix}{key}"))
            .map_err(|_| Error::other("the API key has a character that no HTTP header can hold"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}

fn stalled(stall_timeout: Duration) -> Error {
    Error::retryable(&format!("the response stalled for {stall_timeout:?}"))
}

/// The body of a response, no faster than there is memory for it.
fn chunks(mut response: Response, mut memory: Reservation) -> impl Stream<Item = Result<Bytes, Error>> {
    let broke = |error| Error::retryable(&format!("the stream broke: {}", root_cause(error)));
    let (mut total_bytes, mut kept_bytes) = (0, 0);

    async_stream::stream! {
        while let Some(chunk) = response.chunk().await.map_err(broke).transpose() {
            let bytes = chunk.as_deref().unwrap_or_default();
            total_bytes += bytes.len();
            if total_bytes > MAX_RESPONSE_BYTES {
                yield Err(Error::other(&format!("the response is past max_response_bytes, {MAX_RESPONSE_BYTES}")));
                break;
            }

            let event_count = bytes.split(|byte| *byte == b'\n').filter(|line| matches!(line, [] | [b'\r'])).count();
            kept_bytes += bytes.len().saturating_sub(WRAPPING_BYTES * event_count).max(bytes.len() / 8);
            // The answer has been paid for, so it waits until the stall timeout, however long the queue stands still.
            while memory.resize(RESPONSE_COPIES * kept_bytes).await.is_err() {}

            let has_failed = chunk.is_err();
            yield chunk;
            if has_failed {
                break;
            }
        }
    }
}

/// The innermost error. The outer ones say little, and a URL may hold a secret.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
