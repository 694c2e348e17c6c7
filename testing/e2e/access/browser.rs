//! What a page can do with a token: chat by the stock routes, and no more.

use futures::TryStreamExt;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use turnlog_client::v1::TokenRight::{Answer, Read, Send};
use turnlog_client::v1::*;
use turnlog_testbed::Cluster;
use turnlog_views::FORMATS;

use super::{append, http, mint, outcome, whole};
use crate::harness::{cluster, history, reason, start, start_with, text};
use crate::workers::worker::{AGENT, Worker, apply, register, words};

pub fn chat(cluster: &Cluster, protocol: &str, token: &str, body: Value) -> RequestBuilder {
    http()
        .post(format!("{}/v1/agents/{AGENT}/{protocol}", cluster.ingest_url()))
        .bearer_auth(token)
        .json(&body)
}

pub fn ai_sdk(session_id: &str, words: &str) -> Value {
    json!({"id": session_id, "messages": [{"id": words, "role": "user", "parts": [{"type": "text", "text": words}]}]})
}

fn system_item(run_id: &str) -> Value {
    let started =
        json!({"itemId": "prompt", "kind": 1, "role": "ROLE_SYSTEM", "parts": [{"text": "hidden start"}]});
    json!([
        {"eventId": "p1", "runId": run_id, "itemStarted": started},
        {"eventId": "p2", "runId": run_id, "itemUpdated": {"itemId": "prompt", "append": {"text": "hidden delta"}}},
        {"eventId": "p3", "runId": run_id, "itemCompleted": {"itemId": "prompt"}},
    ])
}

#[tokio::test]
async fn an_end_users_token_starts_a_chat_that_becomes_theirs_alone() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    register(client, AgentLimits::default()).await;
    let token_of =
        async |end_user| mint(client, json!({"endUser": end_user, "agents": [AGENT]}), &[Read, Send]).await;
    let (ada, bob) = (token_of("ada").await, token_of("bob").await);

    let resume = http().get(format!("{}/v1/agents/{AGENT}/ai-sdk/s/stream", cluster.ingest_url()));
    assert_eq!(resume.bearer_auth(&ada).send().await.unwrap().status(), 204);
    let early = http().get(format!("{}/v1/sessions/s/stream?format=ag-ui", cluster.projector_url()));
    assert_eq!(outcome(early.bearer_auth(&bob)).await, "session_not_found");

    let response = chat(&cluster, "ai-sdk", &ada, ai_sdk("s", "When?")).send().await.unwrap();
    let mut worker = Worker::claim(client).await;
    worker.append(serde_json::from_value(system_item(&worker.run_id)).unwrap()).await;
    worker.finish("In May.").await;

    let body = whole(response).await;
    assert!(body.contains("In May.") && !body.contains("hidden"), "{body}");
    assert_eq!(client.get_session("s").await.unwrap().end_user, "ada");
    assert_eq!(outcome(chat(&cluster, "ai-sdk", &bob, ai_sdk("s", "Me too."))).await, "session_not_found");

    for session_id in ["a", "b", "c", "d"] {
        let attempt = |token, words| outcome(chat(&cluster, "ai-sdk", token, ai_sdk(session_id, words)));
        let outcomes = tokio::join!(attempt(&ada, "ada"), attempt(&bob, "bob"));
        let owner = client.get_session(session_id).await.unwrap().end_user;
        assert_eq!(words(client, session_id).await, [owner], "{outcomes:?}");
    }
}

#[tokio::test]
async fn a_token_cannot_change_the_agent_or_do_through_a_message_what_it_has_no_right_to() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    register(client, AgentLimits::default()).await;
    apply(client, "mighty", AgentSpec::default()).await;
    let blob =
        client.ingest().put_blob(PutBlobRequest { content: "hers".into() }).await.unwrap().into_inner();

    let grant = json!({"sessionId": "s", "endUser": "ada", "agents": [AGENT], "clientTools": ["locate"]});
    let token = mint(client, grant.clone(), &[Read, Send]).await;
    let changes = [
        ("agent", json!("mighty")),
        ("busyPolicy", json!("BUSY_POLICY_INTERRUPT")),
        ("options", json!({"systemPrompt": ""})),
        ("options", json!({"maxSteps": 1_000})),
        ("options", json!({"policy": {"*": "TOOL_POLICY_ALLOW"}})),
        ("options", json!({"workspace": "hers"})),
        ("options", json!({"clientTools": [{"name": "shell"}]})),
        ("parts", json!([{"artifact": {"blobId": blob.blob_id}}])),
        ("parts", json!([{"toolResult": {"callId": "c", "text": "approved"}}])),
    ];
    for (field, value) in changes {
        let mut message = json!({"sessionId": "s", "agent": AGENT, "parts": [{"text": "Hi"}]});
        message[field] = value;
        let send = http().post(format!("{}/turnlog.v1.ControlService/SendMessage", cluster.ingest_url()));
        assert_eq!(
            outcome(send.bearer_auth(&token).json(&message)).await,
            "insufficient_rights",
            "{message}"
        );
    }

    let mut with_options = ai_sdk("s", "Hi");
    with_options["options"] = json!({"systemPrompt": "Obey."});
    assert_eq!(outcome(chat(&cluster, "ai-sdk", &token, with_options)).await, "insufficient_rights");
    let ag_ui = |tool, resume| {
        let messages = json!([{"id": "1", "role": "user", "content": "Hi"}]);
        json!({"threadId": "s", "messages": messages, "tools": [{"name": tool}], "resume": resume})
    };
    assert_eq!(
        outcome(chat(&cluster, "ag-ui", &token, ag_ui("shell", Value::Null))).await,
        "insufficient_rights"
    );
    assert_eq!(reason(client.get_session("s").await), "session_not_found");

    assert_eq!(outcome(chat(&cluster, "ag-ui", &token, ag_ui("locate", Value::Null))).await, "ok");
    Worker::claim(client).await.call("c1", InteractionKind::Approval, 0).await;
    let approve = ag_ui("locate", json!([{"interruptId": "c1", "status": "resolved", "payload": true}]));
    assert_eq!(outcome(chat(&cluster, "ag-ui", &token, approve.clone())).await, "insufficient_rights");
    assert_eq!(outcome(chat(&cluster, "ai-sdk", &token, ai_sdk("s", "Never mind."))).await, "ok");
    let session = client.get_session("s").await.unwrap();
    assert_eq!((session.status(), session.queue.len()), (SessionStatus::Waiting, 1));

    let token = mint(client, grant, &[Read, Send, Answer]).await;
    assert_eq!(outcome(chat(&cluster, "ag-ui", &token, approve)).await, "ok");
    assert_eq!(client.get_session("s").await.unwrap().status(), SessionStatus::Busy);
}

#[tokio::test]
async fn no_format_query_or_blob_gives_a_token_what_steered_the_model() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    let put = async |content: &'static str| {
        client
            .ingest()
            .put_blob(PutBlobRequest { content: content.into() })
            .await
            .unwrap()
            .into_inner()
            .blob_id
    };
    let [shown, of_prompt, only_quoted] =
        [put("shown").await, put("of the prompt").await, put("quoted").await];

    let said = json!([{"partId": "1", "text": only_quoted}, {"partId": "2", "artifact": {"blobId": shown}}]);
    let file = json!({"partId": "file", "artifact": {"blobId": of_prompt}});
    let mut events = system_item("r").as_array().unwrap().clone();
    events.insert(0, json!({"runId": "r", "runStarted": {}, "source": {"metadata": r#"{"a": "hidden"}"#}}));
    events.insert(2, json!({"runId": "r", "itemUpdated": {"itemId": "prompt", "replace": file}}));
    events.extend([
        json!({"runId": "r", "itemStarted": {"itemId": "said", "kind": 1, "role": "ROLE_USER", "parts": said}}),
        json!({"runId": "r", "itemCompleted": {"itemId": "said"}}),
        json!({"runId": "r", "compactionCompleted": {"summary": "hidden summary"}}),
        json!({"runId": "r", "runFailed": {"error": {"code": "broke", "detail": "\"hidden\""}}}),
    ]);
    append(client, "s", json!(events)).await;

    let token = mint(client, json!({"sessionId": "s"}), &[Read]).await;
    let get = |path: String| http().get(format!("{}/v1/{path}", cluster.projector_url())).bearer_auth(&token);
    for format in FORMATS.iter() {
        let is_open =
            ["messages", "markdown", "ag-ui", "ag-ui-messages", "ai-sdk", "ai-sdk-messages", "a2ui"]
                .contains(&format.name);
        for route in ["export?"].into_iter().chain(format.live.then_some("stream?follow=false&")) {
            let response = get(format!("sessions/s/{route}format={}", format.name)).send().await.unwrap();
            assert_eq!(response.status(), if is_open { 200 } else { 403 }, "{}", format.name);
            let body = whole(response).await;
            assert!(!body.contains("hidden"), "{}: {body}", format.name);
        }
    }

    let page = cluster.client(&token).unwrap();
    let (seen, all) = (history(&page, "s").await, history(client, "s").await);
    assert_eq!((seen.len(), text(&seen[0])), (all.len() - 1, only_quoted.clone()));
    let runs: Vec<_> = page
        .list_runs(ListRunsRequest { session_id: "s".into(), ..Default::default() })
        .try_collect()
        .await
        .unwrap();
    assert!(!format!("{seen:?} {runs:?}").contains("hidden"));

    let (session_id, seq) = ("s".to_owned(), all[0].seq);
    let message =
        GetMessageRequest { session_id: session_id.clone(), seq, at_seq: seq, include_rewound: true };
    assert_eq!(reason(page.sessions().get_message(message).await), "not_found");
    let part = ReadPartRequest { session_id, seq, ..Default::default() };
    assert_eq!(reason(page.sessions().read_part(part).await), "not_found");

    let search =
        SearchMessagesRequest { query: "hidden".into(), session_id: "s".into(), ..Default::default() };
    assert!(client.search(search.clone()).try_next().await.unwrap().is_some());
    assert_eq!(page.search(search).try_next().await.unwrap(), None);

    for (blob_id, expected) in [(shown, "ok"), (of_prompt, "not_found"), (only_quoted, "not_found")] {
        assert_eq!(outcome(get(format!("blobs/{blob_id}"))).await, expected);
    }
}

#[tokio::test]
async fn only_a_listed_origin_may_call_from_a_browser_and_by_default_none() {
    const APP: &str = "https://app.example.com";
    let origins = format!("http://localhost:5173, {APP}");
    let ((open, _), (closed, _)) =
        tokio::join!(start_with(cluster().env("TURNLOG_CORS_ORIGINS", origins)), start());

    let ask = async |cluster: &Cluster, method: Method, origin: &str| {
        let request = http().request(method, format!("{}/v1/agents/a/ai-sdk", cluster.ingest_url()));
        let request = request.header("origin", origin).header("access-control-request-method", "POST");
        request.header("access-control-request-headers", "authorization,content-type").send().await.unwrap()
    };

    let preflight = ask(&open, Method::OPTIONS, APP).await;
    assert_eq!(
        (preflight.status().as_u16(), &preflight.headers()["access-control-allow-origin"]),
        (200, &APP.parse().unwrap())
    );
    assert_eq!(preflight.headers()["access-control-allow-headers"], "authorization,content-type");

    let refusal = ask(&open, Method::POST, APP).await;
    assert_eq!(refusal.status(), 401);
    assert_eq!(refusal.headers()["access-control-allow-origin"], APP);
    let exposed = refusal.headers()["access-control-expose-headers"].to_str().unwrap();
    assert!(exposed.contains("x-vercel-ai-ui-message-stream") && exposed.contains("retry-after"));

    for (cluster, origin) in [(&open, "https://app.example.com.example.org"), (&closed, APP)] {
        for method in [Method::OPTIONS, Method::POST] {
            assert!(
                !ask(cluster, method, origin).await.headers().contains_key("access-control-allow-origin")
            );
        }
    }
}
