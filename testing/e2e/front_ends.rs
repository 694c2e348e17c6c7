//! The `ag-ui` and `ai-sdk` routes, on the wire. `scripts/interop` has the stock clients use them.

use reqwest::{Response, StatusCode};
use serde_json::{Value, json};
use turnlog_client::v1::*;
use turnlog_testbed::{Cluster, Tenant};

use crate::harness::{self, history, run, soon};
use crate::workers::worker::{AGENT, Worker, register, words};

struct Page {
    cluster: Cluster,
    tenant: Tenant,
}

impl Page {
    async fn open() -> Page {
        let (cluster, tenant) = harness::start().await;
        register(&tenant.client, AgentLimits::default()).await;
        Page { cluster, tenant }
    }

    async fn request(&self, path: &str, body: Option<Value>) -> Response {
        let http = crate::harness::http();
        let url = format!("{}/v1/agents/{path}", self.cluster.ingest_url());
        let request = body.map_or_else(|| http.get(&url), |body| http.post(&url).json(&body));
        request.bearer_auth(&self.tenant.api_key).send().await.unwrap()
    }

    async fn ag_ui(&self, messages: Value, resume: Value) -> Response {
        let body = json!({ "threadId": "s", "runId": "any", "messages": messages, "resume": resume });
        self.request(&format!("{AGENT}/ag-ui"), Some(body)).await
    }

    async fn ai_sdk(&self, messages: Value) -> Response {
        self.request(&format!("{AGENT}/ai-sdk"), Some(json!({ "id": "s", "messages": messages }))).await
    }
}

/// The frames of a response, which must end by itself.
pub async fn frames(response: Response) -> Vec<Value> {
    assert_eq!(response.status(), StatusCode::OK);
    let body = soon("the end of the stream", response.text()).await.unwrap();
    let data = body.lines().filter_map(|line| line.strip_prefix("data: "));
    data.map(|data| serde_json::from_str(data).unwrap_or_else(|_| data.into())).collect()
}

pub fn deltas(frames: &[Value]) -> String {
    frames.iter().filter_map(|frame| frame["delta"].as_str()).collect()
}

fn said(id: &str, role: &str, content: &str) -> Value {
    json!({ "id": id, "role": role, "content": content })
}

#[tokio::test]
async fn only_new_messages_are_stored_and_a_repeated_request_gets_the_same_run() {
    let page = Page::open().await;
    let client = &page.tenant.client;
    let first = page.ag_ui(json!([said("1", "user", "When?")]), Value::Null).await;
    Worker::claim(client).await.finish("In May.").await;
    let first = frames(first).await;
    assert_eq!(deltas(&first), "In May.");
    assert_eq!(frames(page.ag_ui(json!([said("1", "user", "When?")]), Value::Null).await).await, first);

    let messages = [said("1", "user", "When?"), said("2", "user", "And"), said("3", "user", " where?")];
    let second = page.ag_ui(json!(messages), Value::Null).await;
    Worker::claim(client).await.finish("Here.").await;

    assert_eq!(deltas(&frames(second).await), "Here.");
    assert_eq!(words(client, "s").await, ["When?", "In May.", "And where?", "Here."]);
}

#[tokio::test]
async fn a_dropped_connection_cancels_nothing_and_the_resume_request_has_the_whole_answer() {
    let page = Page::open().await;
    let resume = async || page.request(&format!("{AGENT}/ai-sdk/s/stream"), None).await;
    assert_eq!(resume().await.status(), StatusCode::NO_CONTENT);

    let file = json!({ "type": "file", "mediaType": "text/plain", "url": "data:text/plain;base64,aGk=" });
    drop(
        page.ai_sdk(
            json!([{ "id": "1", "role": "user", "parts": [{ "type": "text", "text": "Hi" }, file] }]),
        )
        .await,
    );
    let mut worker = Worker::claim(&page.tenant.client).await;
    let Some(part::Content::Artifact(file)) = &worker.claimed.parts[1].content else { panic!("no file") };
    assert!(matches!(file.location, Some(artifact::Location::BlobId(_))));

    let beginning = vec![worker.events.open("hello"), worker.events.delta("hello", "He")];
    worker.append(beginning).await;
    let resumed = resume().await;
    let rest =
        vec![worker.events.delta("hello", "llo"), worker.events.close("hello"), worker.events.finish()];
    worker.append(rest).await;

    let resumed = frames(resumed).await;
    assert_eq!((deltas(&resumed).as_str(), resumed.last().unwrap()), ("Hello", &json!("[DONE]")));
    assert_eq!(resume().await.status(), StatusCode::NO_CONTENT);
}

#[tokio::test]
async fn only_a_plain_yes_approves_and_a_new_message_instead_denies() {
    let page = Page::open().await;
    let client = &page.tenant.client;
    let messages = json!([said("1", "user", "Go."), said("2", "assistant", "")]);
    let resume = |payload| json!([{ "interruptId": "c1", "status": "resolved", "payload": payload }]);

    let asked = page.ag_ui(json!([messages[0]]), Value::Null).await;
    let mut worker = Worker::claim(client).await;
    worker.call("c1", InteractionKind::Approval, 0).await;
    assert_eq!(frames(asked).await.last().unwrap()["outcome"]["interrupts"][0]["id"], "c1");

    assert_eq!(page.ag_ui(messages.clone(), resume(json!("sure"))).await.status(), StatusCode::BAD_REQUEST);
    let resumed = page.ag_ui(messages.clone(), resume(json!({ "approved": true }))).await;
    worker.call("c2", InteractionKind::Approval, 0).await;
    assert_eq!(frames(resumed).await.last().unwrap()["outcome"]["interrupts"][0]["id"], "c2");

    drop(page.ag_ui(json!([messages[0], messages[1], said("3", "user", "Never mind.")]), Value::Null).await);
    let resolutions = history(client, "s").await.into_iter().filter_map(|message| message.resolution);
    let decisions: Vec<_> = resolutions.map(|resolution| resolution.decision()).collect();
    assert_eq!(decisions, [Decision::Approved, Decision::Rejected]);
    assert_eq!(run(client, "s", &worker.run_id).await.status(), RunStatus::Canceled);
}

#[tokio::test]
async fn a_request_that_cannot_be_served_says_why_and_stores_nothing() {
    let page = Page::open().await;
    let broken_file = json!({ "type": "file", "url": "data:image/png;base64,!" });

    for (response, phrase) in [
        (page.request("nobody/ag-ui", Some(json!({}))).await, "agent_not_found"),
        (page.request(&format!("{AGENT}/ag-ui"), Some(json!({ "messages": [] }))).await, "threadId"),
        (page.ag_ui(json!([]), Value::Null).await, "no new message"),
        (page.ai_sdk(json!([{ "id": "1", "role": "user", "parts": [broken_file] }])).await, "not base64"),
    ] {
        assert!(response.status().is_client_error());
        let body = response.text().await.unwrap();
        assert!(body.contains(phrase), "{body}");
    }
    assert!(page.tenant.client.get_session("s").await.is_err());
}
