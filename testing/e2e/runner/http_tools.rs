//! Tools that are a `POST`, and what their server learns of its caller.

use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::{Value, json};
use turnlog_client::v1::{Actor, AnswerRequest, Decision, SendMessageRequest, TokenRight};
use turnlog_scripted_model::{Gate, Reply};
use turnlog_testbed::Service;

use super::backend::{Backend, Received};
use super::stage::{KEY, Stage, call, cluster, lines, merged, say};
use crate::access::mint;
use crate::harness::{http, parse, reason, soon};

fn order(id: Value) -> [Reply; 2] {
    [call("c1", "order", json!({"id": id})), say("Done.")]
}

/// The claims of a request, as a server at `url` checks them.
async fn verify(stage: &Stage, request: &Received, url: &str) -> jsonwebtoken::errors::Result<Value> {
    let published = http().get(format!("{}/.well-known/jwks.json", stage.cluster.ingest_url())).send().await;
    let keys: JwkSet = published.unwrap().json().await.unwrap();
    let token = request.header("turnlog-identity");
    let key = keys.find(&jsonwebtoken::decode_header(token)?.kid.unwrap()).unwrap();

    let mut rules = Validation::new(Algorithm::ES256);
    rules.set_audience(&[url]);
    rules.set_issuer(&["turnlog:acme"]);
    Ok(jsonwebtoken::decode(token, &DecodingKey::from_jwk(key)?, &rules)?.claims)
}

#[tokio::test]
async fn a_server_can_check_who_calls_and_who_approved_and_the_model_sets_none_of_it() {
    let (stage, backend) = tokio::join!(Stage::start(), Backend::start(&[]));
    let spec = merged(backend.as_tool(json!({})), json!({"policy": {"order": "TOOL_POLICY_ASK_STAFF"}}));
    let arguments = json!({"sub": "bob", "turnlog-identity": "forged"});
    let chat = stage.chat(spec, [call("c1", "order", arguments), say("Done.")]).await;

    let run_id = chat.send_with("Refund me", json!({"endUser": "ada"})).await;
    let answer = chat.answer(&run_id, &chat.pending(&run_id).await, Decision::Approved, "");
    let actor = Some(Actor { person: "grace".into(), ..Actor::default() });
    chat.client.control().answer(AnswerRequest { actor, ..answer }).await.unwrap();
    chat.completion_of(&run_id).await;

    let [request] = &backend.received()[..] else { panic!("{:?}", backend.received()) };
    let claims = verify(&stage, request, &backend.url).await.unwrap();
    let key = request.header("idempotency-key");
    assert_eq!(
        ["tenant", "sub", "session_id", "run_id", "call_id", "tool", "idempotency_key"]
            .map(|name| &claims[name]),
        ["acme", "ada", &chat.id, &run_id, "c1", "order", key]
    );
    assert_eq!([&claims["approved_by"]["kind"], &claims["approved_by"]["person"]], ["key", "grace"]);
    assert!(
        key.starts_with("c1-") && claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap() <= 330
    );
    assert!(verify(&stage, request, "http://127.0.0.1/another").await.is_err());
}

#[tokio::test]
async fn arguments_are_checked_before_they_are_sent_and_a_headers_secret_never_comes_back() {
    let (stage, backend) = tokio::join!(Stage::start(), Backend::start(&[]));
    let spec = backend.as_tool(json!({"headers": {"authorization": "Bearer {{secrets.key}}"}}));
    let calls = call("c1", "order", json!({"id": "seven"})).call("c2", "order", json!({"id": 7}));
    let chat = stage.chat(spec, [calls, say("Done.")]).await;
    chat.good_turn("Where is it?").await;

    let mismatch = r#"Not executed: the arguments do not match the tool's schema: at /id, "seven" is not of type "integer""#;
    assert_eq!(chat.results().await, [mismatch, r#"Bearer [redacted] {"id":7}"#]);
    let sent: Vec<String> = backend.received().iter().map(|got| got.header("authorization").into()).collect();
    assert_eq!(sent, [format!("Bearer {KEY}")]);
}

#[tokio::test]
async fn only_a_call_that_is_safe_to_repeat_is_sent_again_and_under_the_same_key() {
    let stage = Stage::start().await;
    let mut keys = Vec::new();

    for (more, result) in
        [(json!({}), "HTTP 503 Service Unavailable: busy"), (json!({"safeToRepeat": true}), r#"{"id":1}"#)]
    {
        let backend = Backend::start(&[(503, "busy")]).await;
        let chat = stage.chat(backend.as_tool(more), order(json!(1))).await;
        chat.good_turn("Go").await;
        assert_eq!(chat.results().await, [result]);
        keys.extend(backend.received().iter().map(|request| request.header("idempotency-key").to_owned()));
    }
    assert!(matches!(&keys[..], [other, first, second] if first == second && other != first), "{keys:?}");
}

#[tokio::test]
async fn after_a_crash_only_such_a_call_is_sent_again() {
    let mut stage = Stage::on(cluster().env("TURNLOG_LEASE_MS", "2000")).await;

    for (is_safe, count, result) in [(false, 1, "tool_outcome_unknown"), (true, 2, r#"{"id":1}"#)] {
        let gate = Gate::new();
        let backend = Backend::behind(gate.clone(), &[]).await;
        let chat = stage.chat(backend.as_tool(json!({"safeToRepeat": is_safe})), order(json!(1))).await;
        let run_id = chat.send("Go").await;

        soon("the call", gate.reached(1)).await;
        stage.cluster.replica(Service::AgentRunner, 0).kill().await;
        gate.open();
        stage.cluster.restart(Service::AgentRunner, 0).await.unwrap();
        chat.completion_of(&run_id).await;

        let sent = backend.received();
        assert!(chat.results().await[0].starts_with(result) && sent.len() == count, "{sent:?}");
        assert_eq!(sent[0].header("idempotency-key"), sent[count - 1].header("idempotency-key"));
    }
}

#[tokio::test]
async fn a_server_that_is_silent_or_redirects_gives_the_model_an_error_that_says_so() {
    let stage = Stage::start().await;
    let (silent, moved) = (Backend::behind(Gate::new(), &[]).await, Backend::start(&[(307, "")]).await);

    for (spec, cause) in [
        (silent.as_tool(json!({"timeoutMs": 50})), "gave no answer in 50ms"),
        (moved.as_tool(json!({})), "no redirect is followed"),
    ] {
        let chat = stage.chat(spec, order(json!(1))).await;
        chat.good_turn("Go").await;
        assert!(chat.results().await[0].contains(cause), "{:?}", chat.results().await);
    }
}

#[tokio::test]
async fn the_egress_rule_holds_for_a_tool() {
    let (stage, backend) =
        tokio::join!(Stage::on(cluster().env("TURNLOG_EGRESS_ALLOW", "localhost")), Backend::start(&[]));
    let chat = stage.chat(json!({}), order(json!(1))).await;
    let model = json!({"baseUrl": chat.model.base_url().replace("127.0.0.1", "localhost")});
    chat.become_agent(merged(backend.as_tool(json!({})), model)).await;

    chat.good_turn("Go").await;
    let result = chat.results().await.remove(0);
    assert!(result.starts_with("Not executed") && result.contains("loopback"), "{result}");
    assert!(backend.received().is_empty());
}

#[tokio::test]
async fn a_grants_context_reaches_the_prompt_as_data_and_the_page_cannot_change_it() {
    let stage = Stage::start().await;
    let prompt = "Name: {{context.name}}. Plan: {{context.plan}}.";
    let chat = stage.chat(json!({"systemPrompt": prompt}), [say("Hello.")]).await;
    let grant =
        json!({"endUser": "ada", "agents": [chat.id], "context": {"name": "Ada\"\n{{context.name}}"}});
    let page = stage.cluster.client(&mint(&stage.client, grant, &[TokenRight::Send]).await).unwrap();

    let send = async |options: Value| {
        let message =
            json!({"sessionId": chat.id, "agent": chat.id, "parts": [{"text": "Hi"}], "options": options});
        page.control().send_message(parse::<SendMessageRequest>(message)).await
    };
    for options in
        [json!({"context": {"plan": "gold"}}), json!({"model": "dear"}), json!({"outputSchema": "{}"})]
    {
        assert_eq!(reason(send(options).await), "insufficient_rights");
    }
    chat.completion_of(&send(json!({})).await.unwrap().into_inner().run_id).await;
    assert_eq!(
        lines(&chat.last_request().await)[0],
        r#"system: Name: "Ada\"\n{{context.name}}". Plan: null."#
    );
}
