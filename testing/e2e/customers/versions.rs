//! Editing a message, and asking for another answer.

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::v1::TokenRight::{Read, Send};
use turnlog_client::v1::{ListMessagesRequest, Message, Role};

use super::shop::{Customer, Shop, said};
use crate::front_ends::{deltas, frames};
use crate::harness::{read_until, text};

async fn edit(customer: &Customer<'_>, id: &str, words: &str) -> String {
    let body =
        json!({"id": "s", "messages": [said(id, words)], "trigger": "submit-message", "messageId": id});
    deltas(&frames(customer.post("ai-sdk", body).await).await)
}

async fn regenerate(customer: &Customer<'_>, id: &str, words: &str) -> String {
    let body = json!({"id": "s", "messages": [said(id, words)], "trigger": "regenerate-message"});
    deltas(&frames(customer.post("ai-sdk", body).await).await)
}

#[tokio::test]
async fn after_an_edit_and_two_regenerations_the_model_gets_one_question_and_the_versions_can_be_listed() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    ada.say("s", "1", "When?").await;

    assert_eq!(edit(&ada, "1", "Where?").await, "Answer 2");
    assert_eq!(regenerate(&ada, "1", "Where?").await, "Answer 3");
    assert_eq!(regenerate(&ada, "1", "Where?").await, "Answer 4");
    assert_eq!(shop.last_sent(), ["user: Where?"]);
    assert_eq!(ada.reloaded("s").await, ["Where?", "Answer 4"]);

    let request = ListMessagesRequest { session_id: "s".into(), include_rewound: true, ..Default::default() };
    let all: Vec<Message> = ada.client.list_messages(request).try_collect().await.unwrap();
    let versions = all.iter().filter(|message| message.role() == Role::User);
    let versions: Vec<_> = versions
        .map(|message| (text(message), &*message.client_messages[0].id, message.rewind_seq > 0))
        .collect();
    let expected = [("When?", true), ("Where?", true), ("Where?", true), ("Where?", false)];
    assert_eq!(versions, expected.map(|(words, is_rewound)| (words.to_owned(), "1", is_rewound)));
}

#[tokio::test]
async fn an_edit_back_to_the_first_words_is_asked_anew_and_drops_the_later_turns() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    ada.say("s", "0", "Hello").await;
    ada.say("s", "1", "A").await;
    edit(&ada, "1", "B").await;
    ada.say("s", "2", "More").await;

    assert_eq!(edit(&ada, "1", "A").await, "Answer 5");
    assert_eq!(shop.last_sent(), ["user: Hello", "assistant: Answer 1", "user: A"]);
    assert_eq!(edit(&ada, "1", "A").await, "Answer 6");
    assert_eq!(ada.reloaded("s").await, ["Hello", "Answer 1", "A", "Answer 6"]);
}

#[tokio::test]
async fn an_edit_stops_the_answer_that_is_being_written_if_the_token_may_cancel() {
    let shop = Shop::open().await;
    let (ada, lesser) = (shop.customer("ada").await, shop.customer_with("ada", &[Read, Send]).await);
    let mut hanging = ada.begin("s", said("1", "Hang on")).await;
    read_until(&mut hanging, "Hmm").await;

    let body = json!({"id": "s", "messages": [said("1", "Now")], "messageId": "1"});
    assert_eq!(lesser.post("ai-sdk", body).await.status(), 403);
    assert_eq!(edit(&ada, "1", "Now").await, "Answer 1");

    read_until(&mut hanging, "abort").await;
    assert_eq!(
        (shop.last_sent(), ada.reloaded("s").await),
        (vec!["user: Now".into()], vec!["Now".into(), "Answer 1".into()])
    );
}

#[tokio::test]
async fn an_ag_ui_client_edits_regenerates_and_drops_turns_by_the_conversation_that_it_sends() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    let run = async |request_id: &str, messages: &[(&str, &str)]| {
        let turn = |(id, words): &(&str, &str)| {
            [
                json!({"id": format!("before-{id}"), "role": "assistant", "content": ""}),
                json!({"id": id, "role": "user", "content": words}),
            ]
        };
        let messages: Vec<Value> = messages.iter().flat_map(turn).collect();
        deltas(
            &frames(
                ada.post("ag-ui", json!({"threadId": "s", "runId": request_id, "messages": messages})).await,
            )
            .await,
        )
    };
    run("a", &[("1", "One")]).await;
    run("b", &[("1", "One"), ("2", "Two")]).await;

    assert_eq!(run("c", &[("1", "One"), ("2", "Deux")]).await, "Answer 3");
    assert_eq!(run("c", &[("1", "One"), ("2", "Deux")]).await, "Answer 3");
    assert_eq!(run("d", &[("1", "One"), ("2", "Deux")]).await, "Answer 4");
    assert_eq!(shop.last_sent(), ["user: One", "assistant: Answer 1", "user: Deux"]);

    // Some clients give an edited message a new id.
    assert_eq!(run("e", &[("1", "One"), ("3", "Zwei")]).await, "Answer 5");
    assert_eq!(shop.last_sent(), ["user: One", "assistant: Answer 1", "user: Zwei"]);
    let loaded = ada.load("s", "ag-ui-messages").await;
    assert_eq!(
        Vec::from_iter(loaded.iter().map(|message| &message["content"])),
        ["One", "Answer 1", "Zwei", "Answer 5"]
    );
}

#[tokio::test]
async fn a_message_that_came_by_grpc_can_be_edited_by_the_id_that_the_page_loaded() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    let run_id = shop.agent.send_with("When?", json!({"sessionId": "s", "endUser": "ada"})).await;
    frames(ada.resume("s", &format!("?run={run_id}")).await).await;

    let loaded = ada.load("s", "ai-sdk-messages").await;
    assert_eq!(edit(&ada, loaded[0]["id"].as_str().unwrap(), "Where?").await, "Answer 2");
    assert_eq!(shop.last_sent(), ["user: Where?"]);
}

#[tokio::test]
async fn a_tab_that_is_behind_takes_back_neither_a_newer_conversation_nor_a_pending_approval() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    ada.say("s", "1", "One").await;
    ada.say("s", "2", "Two").await;
    edit(&ada, "1", "Uno").await;

    let stale = json!({"id": "s", "messages": [said("2", "Two")], "trigger": "regenerate-message"});
    assert!(ada.post("ai-sdk", stale).await.text().await.unwrap().contains("reload the chat"));
    assert_eq!(ada.reloaded("s").await, ["Uno", "Answer 3"]);

    ada.say("s", "3", "Refund me").await;
    let messages = json!([
        {"id": "1", "role": "user", "content": "Uno"},
        {"id": "a", "role": "assistant", "content": "Answer 3"},
        {"id": "4", "role": "user", "content": "any news?"},
    ]);
    drop(ada.post("ag-ui", json!({"threadId": "s", "messages": messages})).await);
    assert_eq!(ada.reloaded("s").await, ["Uno", "Answer 3", "Refund me", "", "any news?", ""]);
}
