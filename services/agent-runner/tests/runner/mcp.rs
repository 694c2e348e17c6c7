//! The MCP client.

use std::time::Duration;

use serde_json::{Value, json};
use turnlog_agent_runner::mcp::{Connection, Error, Headers, Server};
use turnlog_proto::v1::artifact::Location;
use turnlog_redact::Redactor;
use turnlog_scripted_model::ScriptedTools;
use turnlog_tools::{Effect, Output};

use crate::{KEY, PATIENCE, http};

fn bearer(token: &str) -> Headers {
    let header = (reqwest::header::AUTHORIZATION, format!("Bearer {token}").parse().unwrap());
    Headers { map: [header].into_iter().collect(), ..Headers::default() }
}

async fn connect(token: &str, timeout: Duration) -> Result<(ScriptedTools, Connection), Error> {
    let tools = ScriptedTools::start(KEY).await.unwrap();
    let redactor = &Redactor::new([KEY]);
    let server = Server {
        name: "office",
        url: &tools.url,
        headers: &bearer(token),
        timeout,
        max_output_bytes: 40,
        redactor,
    };
    Connection::open(http(), server).await.map(|connection| (tools, connection))
}

#[tokio::test]
async fn tools_get_names_that_providers_accept_and_are_commands_unless_they_say_otherwise() {
    let (_server, connection) = connect(KEY, PATIENCE).await.unwrap();
    let tools = connection.tools().await.unwrap();
    let [_, echo, _, send] = &tools[..] else { panic!("{tools:?}") };

    assert_eq!(
        (&*echo.declaration.name, echo.effect, echo.safe_to_repeat),
        ("office__echo", Effect::Read, true)
    );
    assert_eq!((&*send.remote_name, send.effect, send.safe_to_repeat), ("send.mail", Effect::Command, false));
    assert!(send.declaration.name.starts_with("office__send_mail_"));
}

#[tokio::test]
async fn a_result_becomes_bounded_text_and_images() {
    let (_server, connection) = connect(KEY, PATIENCE).await.unwrap();
    let echo = async |result: Value| connection.call("echo", &result.to_string(), false, &bearer(KEY)).await;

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
async fn structured_content_embedded_images_and_links_reach_the_model() {
    let (_server, connection) = connect(KEY, PATIENCE).await.unwrap();
    let echo = async |result: Value| connection.call("echo", &result.to_string(), false, &bearer(KEY)).await;
    let beside = |text| json!({"content": [{"type": "text", "text": text}], "structuredContent": {"n": 1}});

    assert_eq!(echo(beside("Found.")).await.output.text, "Found.\n{\"n\":1}");
    assert_eq!(echo(beside(r#"{"n": 1}"#)).await.output.text, r#"{"n": 1}"#);

    let result = echo(json!({"content": [
        {"type": "resource", "resource": {"uri": "a:1", "mimeType": "image/png", "blob": "UE5H"}},
        {"type": "resource_link", "uri": "a:2", "name": "Plan", "description": "For May"},
    ]}))
    .await;
    assert_eq!(result.images[0].location, Some(Location::Content("PNG".into())));
    assert_eq!(result.output.text, "[resource_link a:2 Plan For May]");
}

#[tokio::test]
async fn a_result_is_redacted_before_it_is_cut_and_through_json_escapes() {
    let (_server, connection) = connect(KEY, PATIENCE).await.unwrap();
    let echo = async |text: String| {
        let result = json!({"content": [{"type": "text", "text": text}]});
        connection.call("echo", &result.to_string(), false, &bearer(KEY)).await.output.text
    };

    let padding = "x".repeat(30);
    assert_eq!(echo(format!("{padding}{KEY}")).await, format!("{padding}[redacted]"));
    assert_eq!(echo(format!(r#"["\u0073{}"]"#, &KEY[1..])).await, r#"["[redacted]"]"#);
}

#[tokio::test]
async fn a_call_that_fails_is_an_error_result() {
    let (_server, connection) = connect(KEY, Duration::from_secs(3)).await.unwrap();
    for (tool, arguments, cause) in [
        ("echo", "[", "Invalid arguments"),
        ("gone", "{}", "Not executed: the server refused the call: no such thing"),
        (
            "count",
            "{}",
            "may or may not have taken effect, as the MCP server `office` failed: no answer in 3s",
        ),
    ] {
        let output = connection.call(tool, arguments, false, &bearer(KEY)).await.output;
        assert!(output.is_error && output.text.contains(cause), "{output:?}");
    }
}

#[tokio::test]
async fn a_refused_connection_names_the_server_and_the_cause() {
    let error = connect("wrong", PATIENCE).await.err().unwrap().to_string();
    assert!(error.contains("`office`") && error.contains("401"), "{error}");
    assert!(!error.contains("rmcp::"), "{error}");
}
