//! Calls that wait for somebody: approvals, questions and the client's tools.

use serde_json::{Value, json};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{ClaimCallRequest, Decision, InteractionKind, RunStatus};
use turnlog_scripted_model::ScriptedTools;

use super::stage::{Chat, Stage, call, cluster, merged, office, say};
use crate::harness::eventually;

/// A run whose call to a counting tool waits for approval, as it does by default.
async fn awaiting_approval(stage: &Stage) -> (ScriptedTools, Chat, String) {
    let (tools, spec) = office().await;
    tools.gate.open();
    let replies = [call("c1", "office__count", json!({})), say("Fine.")];
    let chat = stage.chat(merged(spec, json!({"policy": {}})), replies).await;

    let run_id = chat.send("Go").await;
    assert_eq!(chat.pending(&run_id).await.kind(), InteractionKind::Approval);
    (tools, chat, run_id)
}

async fn is_released(chat: &Chat, run_id: &str) {
    eventually("the release", async || chat.run(run_id).await.lease_holder.is_empty().then_some(())).await;
}

#[tokio::test]
async fn two_approvals_at_once_make_one_decision_and_one_execution() {
    let stage = Stage::start().await;
    let (tools, chat, run_id) = awaiting_approval(&stage).await;
    let answer = chat.answer(&run_id, &chat.pending(&run_id).await, Decision::Approved, "");
    assert_eq!(tools.count(), 0);

    let approve = async || chat.client.control().answer(answer.clone()).await.is_ok();
    let (first, second) = tokio::join!(approve(), approve());
    chat.completion_of(&run_id).await;

    assert_ne!(first, second);
    assert_eq!((tools.count(), chat.results().await), (1, vec!["count 1".to_owned()]));
}

#[tokio::test]
async fn a_run_that_waits_for_a_person_holds_no_worker() {
    let stage = Stage::on(cluster().env("TURNLOG_MAX_RUNS", "1")).await;
    let (tools, chat, run_id) = awaiting_approval(&stage).await;
    is_released(&chat, &run_id).await;
    stage.chat(json!({}), [say("Hello.")]).await.good_turn("Hi").await;

    chat.resolve(&run_id, Decision::Rejected, r#""Not on a Friday.""#).await;
    chat.completion_of(&run_id).await;
    assert_eq!(chat.results().await, ["Not executed: the user denied this call. Not on a Friday."]);
    assert_eq!(tools.count(), 0);
}

#[tokio::test]
async fn an_interrupting_message_denies_the_pending_call_and_the_session_goes_on() {
    let stage = Stage::start().await;
    let (tools, chat, run_id) = awaiting_approval(&stage).await;
    chat.completion_of(&chat.send_with("never mind", json!({"busyPolicy": "BUSY_POLICY_INTERRUPT"})).await)
        .await;

    assert_eq!(chat.run(&run_id).await.status(), RunStatus::Canceled);
    assert!(chat.results().await[0].contains("denied"));
    assert_eq!(tools.count(), 0);
}

#[tokio::test]
async fn a_question_gets_the_users_answer_or_expires() {
    let stage = Stage::start().await;
    let asking = call("c1", "ask", json!({"question": "Which?", "options": ["red", "blue"]}));

    let chat = stage.chat(json!({"tools": ["ask"]}), [asking.clone(), say("Blue it is.")]).await;
    let run_id = chat.send("Paint").await;
    assert_eq!(chat.pending(&run_id).await.prompt, "Which?");
    chat.resolve(&run_id, Decision::Answered, r#""blue""#).await;
    chat.completion_of(&run_id).await;
    assert_eq!(chat.results().await, ["blue"]);

    let spec = json!({"tools": ["ask"], "limits": {"interactionTimeoutMs": 200}});
    let chat = stage.chat(spec, [asking, say("Hello.")]).await;
    assert_eq!(chat.turn("Paint").await.error.unwrap().code, "interaction_timeout");
    chat.good_turn("Sorry").await;
    assert!(chat.results().await[0].contains("no answer came"));
}

#[tokio::test]
async fn the_client_runs_built_in_tools_and_its_own() {
    let stage = Stage::start().await;
    let calls = call("c1", "shell", json!({"command": "date"}))
        .call("c2", "locate", "{}")
        .call("c3", "locate", "{ }");
    let chat = stage
        .chat(json!({"tools": ["shell"], "toolPlace": "TOOL_PLACE_CLIENT"}), [calls, say("Done.")])
        .await;
    let run_id = chat.send_with("Go", json!({"options": {"clientTools": [{"name": "locate"}]}})).await;

    let results = [
        (Decision::Answered, r#""Friday""#),
        (Decision::Answered, r#"{"x": 1.0}"#),
        (Decision::Rejected, r#""No GPS""#),
    ];
    for (decision, data) in results {
        let interaction_id = chat.pending(&run_id).await.interaction_id;
        let claim = ClaimCallRequest {
            session_id: chat.id.clone(),
            run_id: run_id.clone(),
            interaction_id,
            ..Default::default()
        };
        chat.client.control().claim_call(claim).await.unwrap();

        // A slow client is left, and a quick one is waited for.
        if decision == Decision::Rejected {
            is_released(&chat, &run_id).await;
        }
        chat.resolve(&run_id, decision, data).await;
    }
    chat.completion_of(&run_id).await;

    assert_eq!(chat.results().await, ["Friday", r#"{"x": 1.0}"#, "No GPS"]);
    assert_eq!(chat.last_request().await.tool_names(), ["locate", "shell"]);

    let first = chat.first("a call", |event| matches!(event.body, Some(Body::InteractionRequested(_)))).await;
    let Some(Body::InteractionRequested(asked)) = first.body else { unreachable!() };
    assert_eq!((asked.kind(), &*asked.subject), (InteractionKind::ClientTool, "shell"));
    assert_eq!(serde_json::from_str::<Value>(&asked.detail).unwrap(), json!({"command": "date"}));
}
