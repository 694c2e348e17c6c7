//! What a provider or a tool's server says of a failure reaches a key, and no browser token.

use futures::TryStreamExt;
use serde_json::json;
use turnlog_client::v1::TokenRight::{Cancel, Read, Send};
use turnlog_client::v1::*;
use turnlog_scripted_model::Reply;
use turnlog_views::FORMATS;

use crate::access::{append, http, mint, new_key, whole};
use crate::harness::history;
use crate::runner::stage::{Stage, call, ended_by, merged, office, say};

const SAID: &str = "org-4711 at the internal gateway";

/// All that a credential can read of a session, by method and by route.
async fn readings(stage: &Stage, credential: &str, session_id: &str) -> Vec<(String, String)> {
    let (client, id) = (stage.cluster.client(credential).unwrap(), || session_id.to_owned());
    let messages = history(&client, session_id).await;
    let runs = client.list_runs(ListRunsRequest { session_id: id(), ..Default::default() });
    let runs: Vec<Run> = runs.try_collect().await.unwrap();
    let search = SearchMessagesRequest { query: "gateway".into(), session_id: id(), ..Default::default() };
    let hits: Vec<SearchHit> = client.search(search).try_collect().await.unwrap();

    let mut read = vec![
        ("lists".to_owned(), format!("{messages:?} {runs:?}")),
        ("search".to_owned(), format!("{hits:?}")),
    ];
    for Message { seq, parts, .. } in messages {
        let request = GetMessageRequest { session_id: id(), seq, ..Default::default() };
        read.push((
            "GetMessage".into(),
            format!("{:?}", client.sessions().get_message(request).await.unwrap()),
        ));
        for Part { part_id, .. } in parts {
            let request = ReadPartRequest { session_id: id(), seq, part_id, ..Default::default() };
            read.push((
                "ReadPart".into(),
                client.sessions().read_part(request).await.unwrap().into_inner().text,
            ));
        }
    }
    for Run { run_id, .. } in runs {
        let request = GetRunRequest { session_id: id(), run_id: run_id.clone() };
        read.push(("GetRun".into(), format!("{:?}", client.sessions().get_run(request).await.unwrap())));
        let request = CancelRequest { session_id: id(), run_id, ..Default::default() };
        read.push(("Cancel".into(), format!("{:?}", client.control().cancel(request).await.unwrap())));
    }
    for format in FORMATS.iter() {
        for route in ["export?"].into_iter().chain(format.live.then_some("stream?follow=false&")) {
            let path = format!("sessions/{session_id}/{route}format={}", format.name);
            let request = http().get(format!("{}/v1/{path}", stage.cluster.projector_url()));
            read.push((path, whole(request.bearer_auth(credential).send().await.unwrap()).await));
        }
    }
    read
}

async fn assert_only_a_key_reads(stage: &Stage, token: &str, session_id: &str, causes: &[&str]) {
    let (key, _) = new_key(&stage.client, "reader", KeyScope::Write).await;
    let by_key = readings(stage, &key, session_id).await;
    assert!(causes.iter().all(|cause| by_key[0].1.contains(cause)), "{:.9000}", by_key[0].1);

    for (way, text) in readings(stage, token, session_id).await {
        assert!(!causes.iter().any(|cause| text.contains(cause)), "{way}: {text:.9000}");
    }
}

#[tokio::test]
async fn a_token_gets_a_code_and_a_general_message_by_every_way_and_a_key_gets_it_all() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let turn = [
        Reply::http_error(503, SAID).header("retry-after-ms", "1"),
        call("c", "office__echo", json!({"backwards": SAID.chars().rev().collect::<String>()})),
        say("It is").stream_error(&format!("insufficient_quota: {SAID}")),
    ];
    let replies = turn.iter().chain(&turn).cloned().chain([ended_by(SAID, json!({"content": "Well"}))]);
    let chat = stage.chat(spec.clone(), replies).await;
    let token =
        mint(&stage.client, json!({"sessionId": chat.id, "agents": [chat.id]}), &[Read, Send, Cancel]).await;

    let text = json!([{"type": "text", "text": "Hi"}]);
    for (protocol, body) in [
        ("ai-sdk", json!({"id": chat.id, "messages": [{"id": "1", "role": "user", "parts": text}]})),
        ("ag-ui", json!({"threadId": chat.id, "messages": [{"id": "2", "role": "user", "content": "Hi"}]})),
    ] {
        let request = http().post(format!("{}/v1/agents/{}/{protocol}", stage.cluster.ingest_url(), chat.id));
        let body = whole(request.bearer_auth(&token).json(&body).send().await.unwrap()).await;
        let general = ["the model is unavailable", "The tool failed.", "the model could not answer"];
        assert!(general.iter().all(|words| body.contains(words)) && !body.contains("org-4711"), "{body}");
    }
    chat.good_turn("Once more").await;

    let refusing = json!([{"name": "office", "url": spec["mcpServers"][0]["url"]}]);
    chat.become_agent(merged(spec, json!({"mcpServers": refusing}))).await;
    let run_id = chat.turn("And now").await.run_id;
    assert_only_a_key_reads(&stage, &token, &chat.id, &["org-4711", "wrong token"]).await;

    let error =
        crate::harness::run(&stage.cluster.client(&token).unwrap(), &chat.id, &run_id).await.error.unwrap();
    assert_eq!((&*error.code, &*error.message), ("mcp_unavailable", "a tool's server is unavailable"));
}

#[tokio::test]
async fn the_errors_that_another_agent_records_are_hidden_too_even_from_a_blob() {
    let stage = Stage::start().await;
    let error = json!({"code": "APIError", "message": SAID});
    let result = json!({"callId": "c", "isError": true, "text": format!("{SAID}{}", " ".repeat(1 << 20))});
    let events = json!([
        {"runId": "r", "runStarted": {}},
        {"runId": "r", "itemStarted": {"itemId": "a", "kind": "ITEM_KIND_TOOL_RESULT", "parts": [{"toolResult": result}]}},
        {"runId": "r", "itemFailed": {"itemId": "a", "error": error}},
        {"runId": "r", "scopeId": "sub", "scopeStarted": {}},
        {"runId": "r", "scopeId": "sub", "scopeEnded": {"error": error}},
        {"runId": "r", "runFailed": {"error": error}},
    ]);
    append(&stage.client, "s", events).await;

    let token = mint(&stage.client, json!({"sessionId": "s"}), &[Read, Cancel]).await;
    assert_only_a_key_reads(&stage, &token, "s", &["org-4711"]).await;
}
