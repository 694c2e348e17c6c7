//! The routes that AG-UI's and the AI SDK's stock clients talk to, for any agent.
//!
//! Such a client sends its whole conversation each time. A module for each protocol reads what is at its end as
//! a [`ChatTurn`], which is applied as any user's commands are. The response is a view of the log, so a dropped
//! connection changes nothing.

mod ag_ui;
mod ai_sdk;
mod content;
mod replies;
mod response;
mod turn;
mod versions;

use axum::Extension;
use axum::body::Body;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, SessionKey, check_id, limits};
use turnlog_host::server::{HttpError, Routes, Upload};
use turnlog_proto::v1::{Run, TokenRight};

use self::response::Start;
use self::turn::ChatTurn;
use crate::Ingest;
use crate::browser::Sending;

/// The body that a stock client posts.
trait Request: DeserializeOwned + Send {
    /// The format that the client reads.
    const FORMAT: &'static str;

    fn into_turn(self) -> Result<ChatTurn, Fault>;
}

pub(crate) fn routes(ingest: Ingest) -> Routes {
    Routes::default()
        .post("/v1/agents/{name}/ag-ui", chat::<ag_ui::RunAgentInput>)
        .post("/v1/agents/{name}/ai-sdk", chat::<ai_sdk::ChatRequest>)
        .get("/v1/agents/{name}/ai-sdk/{id}/stream", resume)
        .with_state(ingest)
}

async fn chat<R: Request>(
    State(ingest): State<Ingest>,
    Extension(caller): Extension<Caller>,
    agent: Result<Path<String>, PathRejection>,
    body: Body,
) -> Result<Response, HttpError> {
    let Path(agent) = agent.map_err(malformed)?;
    caller.require_right(TokenRight::Read)?;
    ingest.find_agent(caller.tenant()?, &agent, 0).await?;

    let mut upload = Upload::new(body, &caller.work);
    let request: R = serde_json::from_str(&upload.json(limits::REQUEST_BYTES).await?).map_err(|error| {
        Reason::InvalidJson.because(format!("the body is no {} request: {error}", R::FORMAT))
    })?;
    let turn = request.into_turn()?;

    let slot = ingest.journal.quotas().open_stream(caller.tenant()?).await?;
    let parts = turn.said.iter().flat_map(|said| &said.parts).collect();
    let sending =
        Sending { session_id: &turn.session_id, agent: &agent, parts, options: turn.options.as_ref() };
    let key = ingest.admit_message(&caller, sending).await?;

    let start = ingest.take_turn(&caller, &key, &agent, turn).await?;
    Ok(ingest.respond(&caller, key, R::FORMAT, start, slot).await?)
}

#[derive(Deserialize)]
struct Resumption {
    /// The run to begin with, even if it has ended since the page loaded it as unfinished.
    run: Option<String>,
}

/// What `useChat` asks after a reload: the running run from its start and those behind it, or word that there is none.
async fn resume(
    State(ingest): State<Ingest>,
    Extension(caller): Extension<Caller>,
    path: Result<Path<(String, String)>, PathRejection>,
    query: Result<Query<Resumption>, QueryRejection>,
) -> Result<Response, HttpError> {
    let Path((agent, session_id)) = path.map_err(malformed)?;
    ingest.find_agent(caller.tenant()?, &agent, 0).await?;
    let key = match caller.reach(&ingest.host.store, &session_id).await {
        // A new chat asks too, before its first message.
        Err(fault) if fault.reason == Reason::SessionNotFound => {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        reached => reached?,
    };

    let Query(resumption) =
        query.map_err(|rejection| Reason::InvalidRequest.because(rejection.body_text()))?;
    let Some(run) = ingest.run_to_resume(&key, resumption.run).await? else {
        return Ok(StatusCode::NO_CONTENT.into_response());
    };

    let slot = ingest.journal.quotas().open_stream(key.tenant()).await?;
    let start = Start { listens: true, ..Start::of(&run) };
    Ok(ingest.respond(&caller, key, ai_sdk::ChatRequest::FORMAT, start, slot).await?)
}

impl Ingest {
    /// The named run if it has started, and else the newest that is running.
    async fn run_to_resume(&self, key: &SessionKey, run_id: Option<String>) -> Result<Option<Run>, Fault> {
        let store = &self.host.store;
        if let Some(run_id) = run_id
            && let Some(stored) = store.session(key).await?
        {
            check_id("run", &run_id)?;
            if let Some(record) = store.find_runs(stored.session, &[&run_id]).await?.pop() {
                return Ok(record.run);
            }
        }
        Ok(self.running_runs(key).await?.into_iter().max_by_key(|run| run.first_seq))
    }
}

fn malformed(rejection: PathRejection) -> Fault {
    Reason::InvalidRequest.because(rejection.body_text())
}
