//! Secrets, which reach no model, no event of an agent's session, and none of the runner's logs.

use serde_json::json;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    CancelRequest, Decision, Event, ItemKind, Part, PutSecretRequest, Role, SessionUpdated,
};
use turnlog_scripted_model::Reply;
use turnlog_testbed::Service;

use super::stage::{KEY, PROVIDERS, Stage, call, cluster, echo, lines, office, say};
use crate::harness::events::Producer;
use crate::harness::log;

#[tokio::test]
async fn a_secret_is_masked_across_deltas_and_cuts_and_in_errors() {
    let stage = Stage::on(cluster().env("RUST_LOG", "info,turnlog=trace")).await;
    let (head, tail) = KEY.split_at(12);
    // The second command's output is cut in the middle of the key.
    let print = format!("printf %s%s '{}' '{}'; printf %s '{}'", &KEY[..5], &KEY[5..10], &KEY[10..]);
    let around_cut = format!("head -c 16372 /dev/zero | tr '\\0' x; {print}; seq 9000");

    for provider in PROVIDERS {
        let replies = [
            Reply::new().reasoning(head).reasoning(tail).text(head).text(tail).call(
                "c1",
                "shell",
                json!({"command": print}),
            ),
            call("c2", "shell", json!({"command": around_cut})).call(
                "c3",
                "shell",
                json!({"command": format!("echo {KEY}")}),
            ),
            say(head).length(),
            say(head).stream_error(&format!("invalid_api_key {KEY}")),
        ];
        let spec = json!({"provider": provider, "tools": ["shell"], "policy": {"*": "TOOL_POLICY_ALLOW"}});
        let chat = stage.chat(spec, replies).await;
        chat.good_turn("Go").await;
        assert!(chat.turn("Again").await.error.unwrap().message.contains("[redacted]"));

        let results = chat.results().await;
        assert!(
            results[0] == "[redacted]"
                && results[1].contains("x[redacted][…")
                && results[2].starts_with("Not executed")
        );
        assert!(!serde_json::to_string(&chat.log().await).unwrap().contains(head));
        assert!(chat.requests().await.iter().all(|request| !request.body.contains(head)));
    }
    assert!(!stage.cluster.replica(Service::AgentRunner, 0).log().contains(head));
}

#[tokio::test]
async fn any_secret_of_the_tenant_in_a_users_message_or_the_prompt_does_not_reach_the_model() {
    let (stage, password) = (Stage::start().await, "pass\"word-é-42");
    let secret = PutSecretRequest { name: "unused".into(), value: password.into() };
    stage.client.admin().put_secret(secret).await.unwrap();

    let chat = stage.chat(json!({"systemPrompt": format!("Use {KEY}.")}), [say("Oh.")]).await;
    chat.good_turn(&format!("Mine is {password}!")).await;
    assert_eq!(lines(&chat.last_request().await), ["system: Use [redacted].", "user: Mine is [redacted]!"]);
}

#[tokio::test]
async fn a_secret_that_is_set_later_is_kept_from_the_model_from_then_on() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), [say("Oh."), say("Oh.")]).await;
    chat.good_turn("Mine is swordfish").await;

    let secret = PutSecretRequest { name: "late".into(), value: "swordfish".into() };
    stage.client.admin().put_secret(secret).await.unwrap();
    chat.good_turn("Forget it").await;
    assert_eq!(lines(&chat.last_request().await)[0], "user: Mine is [redacted]");
}

#[tokio::test]
async fn no_way_into_an_agents_session_takes_a_secret_to_the_log() {
    let stage = Stage::start().await;
    let calls = call("c1", "locate", json!({})).call("c2", "ask", json!({"question": "Key?"}));
    let spec = json!({"tools": ["ask"], "modelOptions": json!({"user": KEY}).to_string()});
    let chat = stage.chat(spec, [calls, say("Hel").stall()]).await;

    let file = json!({"name": KEY, "uri": format!("https://example.com/?key={KEY}")});
    let parts = json!([{"text": KEY}, {"json": json!([KEY]).to_string()}, {"artifact": file}]);
    let options = json!({"systemPrompt": KEY, "clientTools": [{"name": "locate", "description": KEY}]});
    let run_id = chat.send_with("", json!({"parts": parts, "options": options})).await;

    let escaped = format!(r#"{{"x": 1.0, "key": "\u0073{}"}}"#, &KEY[1..]);
    chat.resolve(&run_id, Decision::Answered, &escaped).await;
    chat.resolve(&run_id, Decision::Answered, &json!(KEY).to_string()).await;
    chat.streamed("Hel").await;
    assert_eq!(chat.results().await, [r#"{"x": 1.0, "key": "[redacted]"}"#, "[redacted]"]);

    let cancel =
        CancelRequest { session_id: chat.id.clone(), reason: KEY.into(), ..CancelRequest::default() };
    chat.client.control().cancel(cancel).await.unwrap();

    let (mut outside, title) =
        (Producer::new("r"), SessionUpdated { title: Some(KEY.into()), ..Default::default() });
    let notes = vec![
        Event::new("title", "", Body::SessionUpdated(title)),
        outside.start(),
        outside.item("note", ItemKind::Message, Role::System, vec![Part::text("", KEY)]),
    ];
    chat.client.append(&chat.id, notes.clone()).await.unwrap();
    assert!(!serde_json::to_string(&chat.log().await).unwrap().contains(&KEY[1..]));

    // What another agent records of itself is stored as it is sent.
    chat.client.append("foreign", notes).await.unwrap();
    assert_eq!(serde_json::to_string(&log(&chat.client, "foreign").await).unwrap().matches(KEY).count(), 2);
}

#[tokio::test]
async fn a_call_that_redaction_has_altered_runs_nowhere_and_the_model_is_told_why() {
    let (stage, (_tools, mut spec)) = (Stage::start().await, office().await);
    spec["tools"] = json!(["shell", "search", "remember"]);
    let calls = call("c1", "office__echo", echo(KEY))
        .call("c2", "shell", json!({"command": "echo KEY=[redacted] > .env"}))
        .call("c3", "search", json!({"pattern": KEY}))
        .call("c4", "remember", json!({"note": KEY}))
        .call("c5", "locate", json!({"key": KEY}));
    let chat = stage.chat(spec, [calls, say("I see.")]).await;
    chat.completion_of(
        &chat.send_with("Go", json!({"options": {"clientTools": [{"name": "locate"}]}})).await,
    )
    .await;

    let results = chat.results().await;
    assert_eq!(results.iter().filter(|text| text.contains("stands for a secret")).count(), 5, "{results:?}");
    assert!(!chat.log().await.iter().any(|event| matches!(event.body, Some(Body::ToolStarting(_)))));
}
