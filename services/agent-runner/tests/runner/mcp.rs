//! The MCP client, against a small server that speaks the protocol by hand.

use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use turnlog_agent_runner::mcp::{Connection, Error, Server};
use turnlog_proto::v1::artifact::Location;
use turnlog_tools::{Effect, Output};

use crate::{KEY, PATIENCE, http};

async fn serve(headers: HeaderMap, Json(request): Json<Value>) -> Response {
    if headers["authorization"] != format!("Bearer {KEY}") {
        return (StatusCode::UNAUTHORIZED, "wrong token").into_response();
    }

    let (parameters, schema) = (&request["params"], json!({"type": "object"}));
    let result = match (request["method"].as_str().unwrap(), parameters["name"].as_str()) {
        _ if request["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        ("initialize", _) => json!({
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
            "serverInfo": {"name": "test", "version": "1"},
        }),
        ("tools/list", _) if parameters["cursor"].is_null() => {
            json!({"tools": [{"name": "send.mail", "inputSchema": schema}], "nextCursor": "2"})
        }
        ("tools/list", _) => {
            json!({"tools": [{"name": "echo", "inputSchema": schema, "annotations": {"readOnlyHint": true}}]})
        }
        ("tools/call", Some("echo")) => parameters["arguments"].clone(),
        ("tools/call", Some("hang")) => std::future::pending().await,
        _ => {
            let error = json!({"code": -32601, "message": "no such thing"});
            return Json(json!({"jsonrpc": "2.0", "id": request["id"], "error": error})).into_response();
        }
    };
    Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
}

async fn connect(token: &str, timeout: Duration) -> Result<Connection, Error> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = &format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/mcp", post(serve))).into_future());

    Connection::open(http(), Server { name: "office", url, token, timeout, max_output_bytes: 40 }).await
}

#[tokio::test]
async fn tools_get_names_that_providers_accept_and_are_commands_unless_they_say_otherwise() {
    let tools = connect(KEY, PATIENCE).await.unwrap().tools().await.unwrap();
    let [echo, send] = &tools[..] else { panic!("{tools:?}") };

    assert_eq!(
        (&*echo.declaration.name, echo.effect, echo.safe_to_repeat),
        ("office__echo", Effect::Read, true)
    );
    assert_eq!((&*send.remote_name, send.effect, send.safe_to_repeat), ("send.mail", Effect::Command, false));
    assert!(send.declaration.name.starts_with("office__send_mail_"));
}

#[tokio::test]
async fn a_result_becomes_bounded_text_and_images() {
    let connection = connect(KEY, PATIENCE).await.unwrap();
    let echo = async |result: Value| connection.call("echo", &result.to_string()).await;

    let mixed = echo(json!({"content": [
        {"type": "text", "text": "a"},
        {"type": "image", "data": "UE5H", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "doc:1", "text": "b"}},
        {"type": "audio", "data": "", "mimeType": "audio/wav"},
    ]}))
    .await;
    assert_eq!(mixed.output, Output::success("a\nb\n[audio audio/wav]"));
    assert_eq!(mixed.images[0].location, Some(Location::Content("PNG".into())));

    let long = echo(json!({"content": [{"type": "text", "text": "é".repeat(30)}], "isError": true})).await;
    assert_eq!(long.output, Output::error("é".repeat(20) + "[… 20 bytes cut …]"));
    assert_eq!(echo(json!({"content": [], "structuredContent": {"n": 1}})).await.output.text, r#"{"n":1}"#);
}

#[tokio::test]
async fn a_call_that_fails_is_an_error_result() {
    let connection = connect(KEY, Duration::from_secs(3)).await.unwrap();
    for (tool, arguments, cause) in [
        ("echo", "[", "Invalid arguments"),
        ("gone", "{}", "no such thing"),
        ("hang", "{}", "no answer in 3s"),
    ] {
        let output = connection.call(tool, arguments).await.output;
        assert!(output.is_error && output.text.contains(cause), "{output:?}");
    }
}

#[tokio::test]
async fn a_refused_connection_names_the_server_and_the_cause() {
    let error = connect("wrong", PATIENCE).await.err().unwrap().to_string();
    assert!(error.contains("`office`") && error.contains("401"), "{error}");
    assert!(!error.contains("rmcp::"), "{error}");
}
