//! MCP servers that are restarting, down or somewhere else.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use turnlog_client::v1::MessageKind;

use super::stage::{Stage, call, echo, office, say};
use crate::harness::{http, text};

/// The agent, with a proxy before its server that gives `failure` to the first `count` requests that hold `word`.
async fn behind_proxy(mut spec: Value, word: &'static str, count: usize, failure: fn() -> Response) -> Value {
    let (target, seen) =
        (spec["mcpServers"][0]["url"].as_str().unwrap().to_owned(), Arc::new(AtomicUsize::new(0)));
    let proxy = move |mut headers: HeaderMap, body: String| async move {
        if body.contains(word) && seen.fetch_add(1, Ordering::Relaxed) < count {
            return failure();
        }
        headers.remove("host");
        let response = http().post(target).headers(headers).body(body).send().await.unwrap();
        axum::http::Response::from(response).into_response()
    };

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    spec["mcpServers"][0]["url"] = json!(format!("http://{}/mcp", listener.local_addr().unwrap()));
    tokio::spawn(axum::serve(listener, Router::new().fallback(proxy)).into_future());
    spec
}

#[tokio::test]
async fn a_server_is_tried_again_and_done_without_if_it_stays_down() {
    let (stage, (_tools, mut spec)) = (Stage::start().await, office().await);
    spec["policy"]["office__echo"] = json!("TOOL_POLICY_ALLOW");

    for (failure_count, is_down) in [(2, false), (usize::MAX, true)] {
        let spec =
            behind_proxy(spec.clone(), "", failure_count, || StatusCode::SERVICE_UNAVAILABLE.into_response())
                .await;
        let chat = stage.chat(spec, [say("Hello.")]).await;
        chat.good_turn("Hi").await;

        let (request, history) = (chat.last_request().await, chat.history().await);
        let is_told = history
            .iter()
            .any(|message| message.kind() == MessageKind::Status && text(message).contains("503"));
        let signs =
            [request.tool_names().is_empty(), request.body.contains("`office` is unavailable"), is_told];
        assert_eq!(signs, [is_down; 3]);
    }
}

#[tokio::test]
async fn a_redirect_fails_the_run_and_names_its_target() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let spec = behind_proxy(spec, "", usize::MAX, || Redirect::temporary("/mcp/").into_response()).await;

    let error = stage.chat(spec, []).await.turn("Hi").await.error.unwrap();
    assert!(
        error.code == "mcp_unavailable" && error.message.contains("redirects to /mcp/ (HTTP 307)"),
        "{error:?}"
    );
}

#[tokio::test]
async fn a_call_that_does_not_get_through_is_sent_again_only_if_that_is_safe() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let unavailable = || StatusCode::SERVICE_UNAVAILABLE.into_response();

    for (tool, result) in [("office__echo", "heron"), ("office__count", "The call may or may not")] {
        let spec = behind_proxy(spec.clone(), "tools/call", 1, unavailable).await;
        let chat = stage.chat(spec, [call("c", tool, echo("heron")), say("Done.")]).await;
        chat.good_turn("Go").await;
        assert!(chat.results().await[0].starts_with(result), "{:?}", chat.results().await);
    }
}
