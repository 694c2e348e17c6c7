//! A retry is a duplicate, whatever has happened to the tenant's secrets since its first try.

use serde_json::{Value, json};
use turnlog_client::v1::artifact::Location;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{
    AnswerRequest, CancelRequest, Decision, DeleteSecretRequest, Event, ItemKind, Part, ReceiptStatus, Role,
    SendMessageRequest, SessionUpdated,
};

use crate::harness::events::{Producer, batch};
use crate::harness::reason;
use crate::runner::stage::{Stage, call, say};

const OLD: &str = "old-secret/0123456789";
const NEW: &str = "new-secret/0123456789";

async fn start() -> Stage {
    let stage = Stage::start().await;
    stage.put_secret("rotated", OLD).await;
    stage
}

/// Both secrets, of which just one is masked at a time.
fn words(end: &str) -> String {
    format!("{OLD} and then {NEW}{end}")
}

#[tokio::test]
async fn a_message_is_known_again_after_a_secret_is_changed_or_deleted() {
    let stage = start().await;
    let chat = stage.chat(json!({}), [say("Oh.")]).await;
    let send = async |end: &str| {
        let escaped = Value::from(words(end)).to_string().replace('/', "\\/");
        let mut request: SendMessageRequest = serde_json::from_value(json!({
            "sessionId": chat.id, "agent": chat.id, "idempotencyKey": "k", "options": {"systemPrompt": words("")},
            "parts": [{"text": words(end)}, {"json": escaped}, {"artifact": {"mediaType": "text/plain"}}],
        }))
        .unwrap();
        if let Some(Content::Artifact(file)) = &mut request.parts[2].content {
            file.location = Some(Location::Content(words("").into()));
        }
        chat.client.control().send_message(request).await
    };
    let first = send(".").await.unwrap().into_inner();

    stage.put_secret("rotated", NEW).await;
    let second = send(".").await.unwrap().into_inner();
    assert_eq!(reason(send("?").await), "conflicting_event_id");

    stage
        .client
        .admin()
        .delete_secret(DeleteSecretRequest { name: "rotated".into(), ..Default::default() })
        .await
        .unwrap();
    let third = send(".").await.unwrap().into_inner();
    assert_eq!([(second.duplicate, second.seq), (third.duplicate, third.seq)], [(true, first.seq); 2]);
}

#[tokio::test]
async fn an_answer_and_a_cancel_are_known_again() {
    let stage = start().await;
    let chat = stage
        .chat(json!({"tools": ["ask"]}), [call("c", "ask", json!({"question": "?"})), say("Hel").stall()])
        .await;
    let run_id = chat.send("Go").await;
    let pending = chat.pending(&run_id).await;

    let answer = async |end: &str| {
        let request = chat.answer(&run_id, &pending, Decision::Answered, &json!(words(end)).to_string());
        chat.client.control().answer(AnswerRequest { idempotency_key: "k".into(), ..request }).await
    };
    let cancel = async || {
        let (session_id, run_id) = (chat.id.clone(), run_id.clone());
        let request = CancelRequest { session_id, run_id, reason: words(""), discard: false };
        chat.client.control().cancel(request).await.unwrap().into_inner().runs.remove(0).reason
    };
    let (answered, canceled) = (answer(".").await.unwrap().into_inner(), cancel().await);

    stage.put_secret("rotated", NEW).await;
    assert_eq!((answer(".").await.unwrap().into_inner(), cancel().await), (answered, canceled));
    assert_eq!(reason(answer("?").await), "conflicting_event_id");
}

fn notes() -> (Producer, Vec<Event>) {
    let (mut outside, title) =
        (Producer::new("r"), SessionUpdated { title: Some(words("")), ..Default::default() });
    let large = words(&" ".repeat(1 << 20));
    let events = vec![
        Event::new("title", "", Body::SessionUpdated(title)),
        outside.start(),
        outside.item("note", ItemKind::Message, Role::System, vec![Part::text("", large)]),
    ];
    (outside, events)
}

#[tokio::test]
async fn an_appended_batch_is_known_again_and_what_is_new_in_it_gets_the_new_masks() {
    let stage = start().await;
    let chat = stage.chat(json!({}), [say("Oh.")]).await;
    chat.good_turn("Hi").await;
    let (mut outside, mut events) = notes();
    chat.client.append(&chat.id, events.clone()).await.unwrap();

    stage.put_secret("rotated", NEW).await;
    events.push(outside.item("more", ItemKind::Message, Role::User, vec![Part::text("", words(""))]));
    let response = chat.client.ingest().append(batch(&chat.id, events)).await.unwrap().into_inner();

    let statuses: Vec<_> = response.receipts.iter().map(|receipt| receipt.status()).collect();
    assert_eq!(statuses, [&[ReceiptStatus::Duplicate; 3][..], &[ReceiptStatus::Stored]].concat());
    assert_eq!(chat.log().await.pop().unwrap().parts()[0].payload(), format!("{OLD} and then [redacted]"));
}
