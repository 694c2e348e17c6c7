//! `/v1/models`: the tenant's agents.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};
use turnlog_proto::v1::{Agent, ListAgentsRequest};

use super::{Call, Error};
use crate::Ingest;

pub(super) async fn list(State(ingest): State<Ingest>, call: Call<()>) -> Result<Json<Value>, Error> {
    let (mut request, mut models) = (ListAgentsRequest::default(), Vec::new());
    loop {
        let page = ingest.agents(call.caller.tenant()?, &request).await?;
        models.extend(page.agents.iter().map(model));
        if page.next_page_token.is_empty() {
            return Ok(Json(json!({"object": "list", "data": models})));
        }
        request.page_token = page.next_page_token;
    }
}

pub(super) async fn retrieve(State(ingest): State<Ingest>, call: Call) -> Result<Json<Value>, Error> {
    Ok(Json(model(&ingest.find_agent(call.caller.tenant()?, &call.ids, 0).await?)))
}

fn model(agent: &Agent) -> Value {
    let created = agent.create_time.unwrap_or_default().seconds;
    json!({"id": agent.name, "object": "model", "created": created, "owned_by": "turnlog"})
}
