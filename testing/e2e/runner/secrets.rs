//! Secrets, which reach no model, no event of an agent's session, and none of the runner's logs.

mod retries;

use serde_json::json;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{CancelRequest, Decision, Event, ItemKind, Part, Role, SessionUpdated};
use turnlog_scripted_model::{Gate, Reply};
use turnlog_testbed::Service;

use super::stage::{KEY, PROVIDERS, Stage, call, cluster, echo, lines, merged, office, say};
use crate::harness::events::Producer;
use crate::harness::{log, text};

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
            say(KEY).length(),
            say(KEY).stream_error(&format!("invalid_api_key {}{KEY}", "x".repeat(470))),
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
    let (stage, password) = (Stage::start().await, "pass\"word-é-424242");
    stage.put_secret("unused", password).await;

    let chat = stage.chat(json!({"systemPrompt": format!("Use {KEY}.")}), [say("Oh.")]).await;
    chat.good_turn(&format!("Mine is {password}!")).await;
    assert_eq!(lines(&chat.last_request().await), ["system: Use [redacted].", "user: Mine is [redacted]!"]);
}

#[tokio::test]
async fn a_short_secret_is_masked_only_for_an_agent_that_uses_it() {
    let stage = Stage::start().await;
    stage.put_secret("database", "postgres").await;

    for (spec, shown) in [(json!({}), "postgresql"), (json!({"apiKeySecret": "database"}), "[redacted]ql")] {
        let chat = stage.chat(spec, [say("postgresql")]).await;
        chat.good_turn("postgresql").await;
        assert_eq!(chat.history().await.iter().map(text).collect::<Vec<_>>(), [shown; 2]);
    }
}

/// The texts in the log, event by event, of a session in which everybody repeats a guess at the key.
async fn echoes(stage: &Stage, guess: &str) -> Vec<String> {
    let at_cut = format!("head -c {} /dev/zero | tr '\\0' x; printf {guess}; seq 9000", 16_384 - guess.len());
    let marked = format!("{guess}[… 9 bytes cut …]");
    let gate = Gate::new();
    let replies = [
        call("c1", "shell", json!({"command": at_cut})).call("c2", "office__echo", echo(&marked)),
        say(guess).length(),
        say(guess).stream_error(&format!("invalid_api_key {marked}")),
        say(&format!("So {guess}")).gate(&gate).text("! ").text(guess).stall(),
    ];
    let (_tools, spec) = office().await;
    let chat = stage.chat(merged(spec, json!({"tools": ["shell"]})), replies).await;

    chat.good_turn(&marked).await;
    let error = chat.turn("Again").await.error.unwrap().message;
    chat.send("Once more").await;
    chat.streamed("So ").await;
    gate.open();
    chat.streamed("! ").await;
    let cancel = CancelRequest { session_id: chat.id.clone(), ..CancelRequest::default() };
    chat.client.control().cancel(cancel).await.unwrap();

    let log = chat.log().await;
    let payloads = log.iter().flat_map(Event::parts).map(Part::payload).filter(|payload| !payload.is_empty());
    payloads.chain([&*error]).map(|payload| payload.replace(guess, "GUESS")).collect()
}

#[tokio::test]
async fn a_right_guess_at_the_beginning_of_a_key_fares_exactly_as_a_wrong_one() {
    let stage = Stage::start().await;
    let (right, wrong) = tokio::join!(echoes(&stage, &KEY[..20]), echoes(&stage, "zk-test-0123456789ab"));

    // How the pieces of a call's arguments fall into events depends on when each append returns.
    let last_deltas = |texts: &[String]| texts[texts.len() - 3..texts.len() - 1].to_vec();
    assert_eq!([last_deltas(&right), last_deltas(&wrong)], [["So ", "GUESS! "]; 2]);
    assert!(right.concat() == wrong.concat() && !right.concat().contains("[redacted]"), "{right:?}");
}

#[tokio::test]
async fn a_secret_that_is_set_later_is_kept_from_the_model_from_then_on() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), [say("Oh."), say("Oh.")]).await;
    chat.good_turn("Mine is a swordfish in a hat").await;

    stage.put_secret("late", "a swordfish in a hat").await;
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
