//! Who may approve a call, and what becomes of words that are typed while a run waits.

use serde_json::{Value, json};
use turnlog_client::v1::{ActorKind, AnswerRequest, Decision, RunStatus};

use super::shop::{Shop, run_id, said};
use crate::front_ends::{deltas, frames};
use crate::harness::{history, parse, read_until, reason, run};

fn interaction(frames: &[Value]) -> &Value {
    &frames.iter().find(|frame| frame["type"] == "data-interaction").unwrap()["data"]
}

#[tokio::test]
async fn a_customer_cannot_approve_her_own_refund_by_any_route() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    let asked = ada.say("s", "1", "Refund me").await;
    let (run_id, id) = (run_id(&asked), &interaction(&asked)["interactionId"]);
    assert_eq!(interaction(&asked)["staffOnly"], true);
    assert!(asked.iter().all(|frame| frame["type"] != "tool-approval-request"));

    for decision in [Decision::Approved, Decision::Rejected] {
        let answer = json!({"sessionId": "s", "runId": run_id, "interactionId": id, "decision": decision, "actor": {"kind": 2}});
        assert_eq!(
            reason(ada.client.control().answer(parse::<AnswerRequest>(answer)).await),
            "insufficient_rights"
        );
    }
    let part =
        json!({"type": "tool-x", "state": "approval-responded", "approval": {"id": id, "approved": true}});
    let resume = json!([{"interruptId": id, "status": "resolved", "payload": {"approved": true}}]);
    for (protocol, body) in [
        ("ai-sdk", json!({"id": "s", "messages": [{"id": run_id, "role": "assistant", "parts": [part]}]})),
        ("ag-ui", json!({"threadId": "s", "messages": [], "resume": resume})),
    ] {
        assert_eq!(ada.post(protocol, body).await.status(), 403);
    }

    let allowed =
        json!({"id": "t", "messages": [said("1", "Refund me")], "options": {"policy": {"office__count": 1}}});
    let response = ada.post("ai-sdk", allowed).await;
    assert!(response.status().is_client_error() || interaction(&frames(response).await)["staffOnly"] == true);
    assert_eq!(shop.tools.count(), 0);
}

#[tokio::test]
async fn a_message_queues_behind_staffs_approval_and_an_open_page_hears_of_all_that_follows() {
    let shop = Shop::open().await;
    let (client, ada) = (&shop.stage.client, shop.customer("ada").await);
    let run_id = run_id(&ada.say("s", "1", "Refund me").await);
    let mut listening = ada.resume("s", "").await;
    read_until(&mut listening, "waiting").await;

    let mut queued = ada.begin("s", said("2", "any news?")).await;
    read_until(&mut queued, "queued").await;
    assert_eq!(run(client, "s", &run_id).await.status(), RunStatus::Running);
    assert!(shop.command(&["sessions", "show", "s"]).await.success().contains("For staff"));
    shop.command(&["sessions", "answer", "s", "--approve", "--person", "grace"]).await.success();

    assert_eq!(deltas(&frames(listening).await), "The tool said: count 1Answer 1");
    assert_eq!(deltas(&frames(queued).await), "Answer 1");
    assert_eq!(ada.reloaded("s").await, ["Refund me", "The tool said: count 1", "any news?", "Answer 1"]);

    let actor = async |client| {
        *history(client, "s").await.into_iter().find_map(|entry| entry.resolution).unwrap().actor.unwrap()
    };
    let (told_to_staff, told_to_her) = (actor(client).await, actor(&ada.client).await);
    assert_eq!(
        (told_to_staff.kind(), &*told_to_staff.person, told_to_staff.id.is_empty()),
        (ActorKind::Key, "grace", false)
    );
    assert_eq!(json!(told_to_her), json!({"kind": "ACTOR_KIND_KEY"}));
}

#[tokio::test]
async fn words_that_are_typed_while_a_question_waits_answer_it_once() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    assert_eq!(interaction(&ada.say("s", "1", "Choose for me").await)["prompt"], "Which one?");

    let answered = ada.say("s", "2", "the blue one").await;
    assert_eq!(deltas(&answered), "The tool said: the blue one");
    assert_eq!(deltas(&ada.say("s", "2", "the blue one").await), deltas(&answered));
    assert_eq!(shop.agent.model.requests().len(), 2);

    let loaded = ada.load("s", "ai-sdk-messages").await;
    assert_eq!((&loaded[2], &loaded[3]["id"]), (&said("2", "the blue one"), &json!(run_id(&answered))));
    let edited = json!({"id": "s", "messages": [said("2", "yes")], "messageId": "2"});
    assert!(ada.post("ai-sdk", edited).await.text().await.unwrap().contains("answered a question"));
    let resolution = history(&shop.stage.client, "s").await.into_iter().find_map(|entry| entry.resolution);
    assert_eq!(json!(resolution.unwrap().actor), json!({"kind": "ACTOR_KIND_TOKEN", "id": "ada"}));
}

#[tokio::test]
async fn words_answer_a_question_beside_the_reply_that_ag_ui_demands() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;

    for (session_id, status) in [("a", "cancelled"), ("b", "resolved")] {
        let asked = ada.say(session_id, "1", "Choose for me").await;
        let resume = json!([{"interruptId": interaction(&asked)["interactionId"], "status": status, "payload": "blue"}]);
        let body = json!({"threadId": session_id, "messages": [{"id": "2", "role": "user", "content": "blue"}], "resume": resume});

        assert_eq!(deltas(&frames(ada.post("ag-ui", body).await).await), "The tool said: blue");
        assert_eq!(ada.client.get_session(session_id).await.unwrap().run_count, 1);
    }
}

#[tokio::test]
async fn a_customers_own_approval_is_taken_though_a_message_is_queued_behind_it() {
    let shop = Shop::on(crate::runner::stage::cluster(), json!({"policy": {}})).await;
    let ada = shop.customer("ada").await;
    let asked = ada.say("s", "1", "Refund me").await;
    shop.agent.send_with("any news?", json!({"sessionId": "s"})).await;

    let approval = json!({"id": interaction(&asked)["interactionId"], "approved": true});
    let part = json!({"type": "tool-x", "state": "approval-responded", "approval": approval});
    let post = async |id: &str| {
        let messages = json!([{"id": id, "role": "assistant", "parts": [part]}, {"id": "next", "role": "assistant", "parts": []}]);
        ada.post("ai-sdk", json!({"id": "s", "messages": messages})).await
    };
    assert_eq!(post("of-another-run").await.status(), 400);
    assert_eq!(deltas(&frames(post(&run_id(&asked)).await).await), "The tool said: count 1");
}
