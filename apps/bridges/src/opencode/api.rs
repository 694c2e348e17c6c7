//! The calls to opencode.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sse_stream::SseStream;
use turnlog_sources::OpencodeSnapshot;

use super::Opencode;
use crate::Stop;

/// The bus has a heartbeat every 10 seconds, so a connection that is silent for this long is broken.
const SILENCE: Duration = Duration::from_secs(45);
const QUOTED_BYTES: usize = 1_024;

pub struct Api<'a> {
    http: reqwest::Client,
    options: &'a Opencode,
}

/// The data of the bus's events.
pub type Bus = BoxStream<'static, Result<String, ApiError>>;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    /// A transient failure. The call may have taken effect.
    #[error("{0}")]
    Unreachable(String),
    #[error("opencode answered HTTP {0}: {1}")]
    Refused(StatusCode, String),
    #[error(transparent)]
    Stop(#[from] Stop),
}

#[derive(Deserialize)]
struct Identified {
    id: String,
}

impl<'a> Api<'a> {
    pub fn new(options: &'a Opencode) -> Result<Api<'a>, ApiError> {
        let http = reqwest::Client::builder().connect_timeout(SILENCE).read_timeout(SILENCE).build()?;
        Ok(Api { http, options })
    }

    /// Opens the bus, which from then on misses nothing.
    pub async fn subscribe(&self) -> Result<Bus, ApiError> {
        Ok(self.connect().await?.1)
    }

    /// An id for a user message. opencode orders messages by the time in their ids, so it is taken from
    /// opencode's own clock, which the first event on a bus shows.
    pub async fn new_message_id(&self) -> Result<String, ApiError> {
        let Identified { id } = parse(&self.connect().await?.0)?;
        let time: String = id.trim_start_matches("evt_").chars().take(12).collect();
        let random: String = uuid::Uuid::new_v4().simple().to_string().chars().take(14).collect();
        Ok(format!("msg_{time}{random}"))
    }

    pub async fn create_session(&self) -> Result<String, ApiError> {
        Ok(parse::<Identified>(&self.post(&["session"], &json!({})).await?)?.id)
    }

    pub async fn has_session(&self, session_id: &str) -> Result<bool, ApiError> {
        unless_gone(self.get(&["session", session_id]).await).map(|found| found.is_some())
    }

    pub async fn prompt(&self, session_id: &str, body: &Value) -> Result<(), ApiError> {
        self.post(&["session", session_id, "prompt_async"], body).await.map(drop)
    }

    pub async fn abort(&self, session_id: &str) -> Result<(), ApiError> {
        self.post(&["session", session_id, "abort"], &json!({})).await.map(drop)
    }

    /// Answers a permission or a question. One that is gone has been answered before.
    pub async fn reply(&self, path: &[&str], body: &Value) -> Result<(), ApiError> {
        unless_gone(self.post(path, body).await).map(drop)
    }

    /// The sessions that are busy, or waiting to retry.
    pub async fn busy_sessions(&self) -> Result<BTreeSet<String>, ApiError> {
        let statuses: BTreeMap<String, Value> = parse(&self.get(&["session", "status"]).await?)?;
        Ok(statuses.into_iter().filter(|(_, status)| status["type"] != "idle").map(|(id, _)| id).collect())
    }

    pub async fn snapshot(&self, session_id: &str) -> Result<OpencodeSnapshot, ApiError> {
        let mut snapshot = OpencodeSnapshot { busy: self.busy_sessions().await?, ..Default::default() };

        let mut unread = vec![session_id.to_owned()];
        while let Some(id) = unread.pop() {
            snapshot.histories.insert(id.clone(), self.get(&["session", &id, "message"]).await?);
            let children: Vec<Identified> = parse(&self.get(&["session", &id, "children"]).await?)?;
            unread.extend(children.into_iter().map(|child| child.id));
        }

        snapshot.requests = vec![self.get(&["permission"]).await?, self.get(&["question"]).await?];
        Ok(snapshot)
    }

    /// The bus's first event, which says that it is connected, and the rest.
    async fn connect(&self) -> Result<(String, Bus), ApiError> {
        let response = send(self.request(Method::GET, &["event"])).await?;
        let mut bus = SseStream::from_bytes_stream(response.bytes_stream())
            .map(|event| event.map(|event| event.data.unwrap_or_default()))
            .map_err(|error| ApiError::Unreachable(format!("the bus broke: {error}")))
            .chain(futures::stream::iter([Err(closed())]))
            .boxed();
        Ok((bus.try_next().await?.ok_or_else(closed)?, bus))
    }

    async fn get(&self, path: &[&str]) -> Result<String, ApiError> {
        Ok(send(self.request(Method::GET, path)).await?.text().await?)
    }

    async fn post(&self, path: &[&str], body: &Value) -> Result<String, ApiError> {
        Ok(send(self.request(Method::POST, path).json(body)).await?.text().await?)
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.options.opencode_url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        if let Some(workspace) = &self.options.workspace {
            url.query_pairs_mut().append_pair("directory", &workspace.to_string_lossy());
        }

        let request = self.http.request(method, url);
        match &self.options.password {
            Some(password) => request.basic_auth(&self.options.username, Some(password)),
            None => request,
        }
    }
}

async fn send(request: RequestBuilder) -> Result<Response, ApiError> {
    let response = request.send().await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }

    let mut body = response.text().await?;
    body.truncate(body.floor_char_boundary(QUOTED_BYTES));
    let refusal = ApiError::Refused(status, body);
    Err(if matches!(status.as_u16(), 502..=504) {
        ApiError::Unreachable(refusal.to_string())
    } else {
        refusal
    })
}

fn parse<T: DeserializeOwned>(body: &str) -> Result<T, ApiError> {
    let foreign = |error| Stop::backend_failed(format!("the answer is not opencode's: {error}"));
    Ok(serde_json::from_str(body).map_err(foreign)?)
}

fn unless_gone<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(ApiError::Refused(StatusCode::NOT_FOUND, _)) => Ok(None),
        other => other.map(Some),
    }
}

fn closed() -> ApiError {
    ApiError::Unreachable("opencode closed its bus".into())
}

impl From<reqwest::Error> for ApiError {
    fn from(error: reqwest::Error) -> ApiError {
        // The address may hold a password, and the text goes into the log.
        ApiError::Unreachable(anyhow::Error::from(error.without_url()).root_cause().to_string())
    }
}

impl From<turnlog_client::Error> for ApiError {
    fn from(error: turnlog_client::Error) -> ApiError {
        ApiError::Stop(error.into())
    }
}
