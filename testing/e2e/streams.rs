//! Live formats over SSE: dropping, resuming, and streams of one run.

use futures::StreamExt;
use futures::stream::BoxStream;
use reqwest::{Response, StatusCode};
use serde_json::Value;
use sse_stream::{Sse, SseStream};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{Error, Event, ItemKind, Part, Role, RunFailed, ToolCall};
use turnlog_testbed::{Cluster, Tenant};

use crate::harness::events::Producer;
use crate::harness::{self, soon};

struct Session {
    cluster: Cluster,
    tenant: Tenant,
}

struct Viewer {
    frames: BoxStream<'static, Sse>,
    last_id: String,
}

impl Session {
    async fn start() -> Session {
        let (cluster, tenant) = harness::start().await;
        Session { cluster, tenant }
    }

    async fn append(&self, events: Vec<Event>) {
        self.tenant.client.append("s", events).await.unwrap();
    }

    async fn get(&self, query: &str, last_id: &str) -> Response {
        let request = crate::harness::http();
        let request = request.get(format!("{}/v1/sessions/s/stream?{query}", self.cluster.projector_url()));
        let sent = request.bearer_auth(&self.tenant.api_key).header("last-event-id", last_id).send();
        soon("the headers", sent).await.unwrap()
    }

    async fn watch(&self, query: &str, last_id: &str) -> Viewer {
        let response = self.get(query, last_id).await;
        assert_eq!(response.status(), StatusCode::OK);

        let frames = SseStream::from_bytes_stream(response.bytes_stream()).map(Result::unwrap).boxed();
        Viewer { frames, last_id: last_id.to_owned() }
    }
}

impl Viewer {
    /// The next frame. The AI SDK's `[DONE]` is given as a frame of that type.
    async fn next(&mut self) -> Option<Value> {
        loop {
            let Sse { id, data, .. } = soon("a frame", self.frames.next()).await?;
            self.last_id = id.unwrap_or(self.last_id.clone());
            match data.as_deref() {
                Some("[DONE]") => return Some(serde_json::json!({ "type": "[DONE]" })),
                Some(json) => return Some(serde_json::from_str(json).unwrap()),
                None => {}
            }
        }
    }

    async fn take(&mut self, count: usize) -> Vec<Value> {
        let mut frames = Vec::new();
        while frames.len() < count
            && let Some(frame) = self.next().await
        {
            frames.push(frame);
        }
        frames
    }

    /// The frames until the server closes the stream.
    async fn rest(&mut self) -> Vec<Value> {
        self.take(usize::MAX).await
    }
}

fn joined(frames: &[Value], field: &str, separator: &str) -> String {
    frames.iter().filter_map(|frame| frame[field].as_str()).collect::<Vec<_>>().join(separator)
}

fn types(frames: &[Value]) -> String {
    joined(frames, "type", " ")
}

fn text(frames: &[Value]) -> String {
    joined(frames, "delta", "")
}

#[tokio::test]
async fn a_viewer_that_reconnects_during_a_write_gets_each_later_delta_once() {
    let (session, mut run) = (Session::start().await, Producer::new("r"));
    session.append(vec![run.start(), run.open("m"), run.delta("m", "3")]).await;
    let mut viewer = session.watch("format=ag-ui&run=r", "").await;
    assert_eq!(text(&viewer.take(3).await), "3");
    let last_id = viewer.last_id;

    session.append(["4", "5", "6"].map(|text| run.delta("m", text)).into()).await;
    let writing = session.append(vec![run.delta("m", "7"), run.close("m"), run.finish()]);
    let (mut viewer, ()) = tokio::join!(session.watch("format=ag-ui&run=r", &last_id), writing);

    assert_eq!(text(&viewer.rest().await), "4567");
}

#[tokio::test]
async fn a_resume_in_mid_message_reopens_it_and_a_reload_starts_it_again() {
    let (session, mut run) = (Session::start().await, Producer::new("r"));
    session.append(Producer::new("earlier").turn("Hi?", "Hi.")).await;
    session.append(vec![run.start(), run.open("m"), run.delta("m", "He")]).await;

    let mut viewers = Vec::new();
    for (format, openers) in [("ag-ui", "RUN_STARTED TEXT_MESSAGE_START"), ("ai-sdk", "start text-start")] {
        let mut dropped = session.watch(&format!("format={format}&follow=false"), "").await;
        assert!(text(&dropped.rest().await).ends_with("He"));

        // What is open comes at once, before anything new is written.
        let mut resumed = session.watch(&format!("format={format}"), &dropped.last_id).await;
        assert_eq!(types(&resumed.take(2).await), openers);
        let continued = session.watch(&format!("format={format}&reopen=false"), &dropped.last_id).await;
        viewers.push((resumed, continued, session.watch(&format!("format={format}&run=r"), "").await));
    }
    session.append(vec![run.delta("m", "llo"), run.close("m"), run.finish()]).await;

    for (mut resumed, mut continued, mut reloaded) in viewers {
        assert_eq!(text(&resumed.take(1).await), "llo");
        assert_eq!(text(&continued.take(1).await), "llo");
        assert_eq!(text(&reloaded.rest().await), "Hello");
    }
}

#[tokio::test]
async fn a_failed_run_between_two_others_closes_its_call_and_ends_once() {
    let (session, mut run) = (Session::start().await, Producer::new("failed"));
    let call =
        ToolCall { call_id: "c1".into(), name: "read".into(), arguments: "{".into(), ..Default::default() };
    let error = Some(Error { code: "overloaded".into(), ..Default::default() });
    let failed = vec![
        run.start(),
        run.item("call", ItemKind::ToolCall, Role::Assistant, vec![Part::new("", Content::ToolCall(call))]),
        run.event(Body::RunFailed(RunFailed { error, offending_event: None }.into())),
    ];
    session
        .append([Producer::new("1").turn("A?", "a"), failed, Producer::new("3").turn("C?", "c")].concat())
        .await;

    let frames = session.watch("format=ag-ui&follow=false", "").await.rest().await;
    let expected =
        "RUN_FINISHED RUN_STARTED TOOL_CALL_START TOOL_CALL_ARGS TOOL_CALL_END RUN_ERROR RUN_STARTED";
    assert!(types(&frames).contains(expected), "{}", types(&frames));
    assert_eq!(text(&frames), "A?a{C?c");

    let frames = session.watch("format=ai-sdk&follow=false", "").await.rest().await;
    assert!(
        types(&frames).contains("tool-output-error finish start")
            && types(&frames).ends_with("finish [DONE]")
    );
    assert_eq!(joined(&frames, "finishReason", " "), "stop error stop");
}

#[tokio::test]
async fn a_viewer_that_rejoins_a_finished_run_is_told_at_once_that_it_is_over() {
    let session = Session::start().await;
    session.append(Producer::new("r").turn("Hi?", "Hi.")).await;
    session.append(vec![Producer::new("later").start()]).await;

    for format in ["ai-sdk", "events", "ksadk-v1", "ksadk-studio", "ag-ui&reopen=false"] {
        let query = format!("format={format}&run=r");
        let mut viewer = session.watch(&query, "").await;
        viewer.rest().await;
        assert_eq!(session.get(&query, &viewer.last_id).await.status(), StatusCode::NO_CONTENT, "{format}");
    }

    // AG-UI's client cannot read an empty response.
    let mut viewer = session.watch("format=ag-ui&run=r", "").await;
    viewer.rest().await;
    let again = session.watch("format=ag-ui&run=r", &viewer.last_id).await.rest().await;
    assert_eq!(types(&again), "RUN_STARTED RUN_FINISHED");
}

#[tokio::test]
async fn a_viewer_may_wait_for_a_run_that_has_not_started() {
    let session = Session::start().await;
    let mut before_the_session = session.watch("format=ai-sdk&run=r", "").await;
    session.append(vec![Producer::new("other").start()]).await;
    let mut before_the_run = session.watch("format=ai-sdk&run=r", "").await;
    session.append(Producer::new("r").turn("Hi?", "Hi.")).await;

    let frames = before_the_session.rest().await;
    assert_eq!(types(&frames), "start data-message text-start text-delta text-end finish [DONE]");
    assert_eq!(before_the_run.rest().await, frames);
    assert_eq!(session.get("format=ai-sdk&run=r", "").await.headers()["x-vercel-ai-ui-message-stream"], "v1");
}

#[tokio::test]
async fn a_stream_that_cannot_be_served_says_why() {
    let session = Session::start().await;
    session.append(Producer::new("r").turn("Hi?", "Hi.")).await;

    for (query, last_id, cause) in [
        ("format=yaml", "", "ai-sdk"),
        ("format=ksadk-messages", "", "can only be exported"),
        ("format=ag-ui&after_seq=8", "", "cursor_past_head"),
        ("format=ag-ui", "1.ag-ui.8.0.0", "cursor_past_head"),
        ("format=ag-ui", "1.ai-sdk.2.0.0", "invalid_cursor"),
        ("format=ag-ui&run=other&follow=false", "", "has no run"),
    ] {
        let response = session.get(query, last_id).await;
        assert!(response.status().is_client_error(), "{query}");
        assert!(response.text().await.unwrap().contains(cause), "{query}");
    }
}
