//! The list of a customer's chats: titles, labels and the order of last activity.

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::TokenRight::{Read, Send};
use turnlog_client::v1::{SendMessageRequest, Session, TitleSource, UpdateSessionResponse};

use super::shop::{RESPONSE_TOKENS, Shop};
use crate::harness::{eventually, parse, reason};
use crate::runner::stage::{cluster, merged};

async fn update(client: &Client, request: Value) -> turnlog_client::Result<UpdateSessionResponse> {
    client.update_session(parse(request)).await
}

async fn lists(client: &Client, request: Value, expected: &[&str]) {
    eventually(&format!("the list {expected:?}"), async || {
        let sessions: Vec<Session> =
            client.list_sessions(parse(request.clone())).try_collect().await.unwrap();
        sessions.iter().map(|session| &session.title).eq(expected).then_some(())
    })
    .await;
}

#[tokio::test]
async fn chats_are_titled_by_their_first_message_and_listed_and_filtered_by_last_activity() {
    let shop = Shop::open().await;
    let (ada, bob) = (shop.customer("ada").await, shop.customer("bob").await);
    ada.say("a", "1", "  Where is\nmy order?").await;
    ada.say("b", "1", "Opening hours").await;
    bob.say("c", "1", "Not hers").await;
    let since = ada.client.get_session("b").await.unwrap().update_time;
    ada.say("a", "2", "Hello?").await;

    lists(&ada.client, json!({}), &["Opening hours", "Where is my order?"]).await;
    let by_activity = json!({"orderBy": "SESSION_ORDER_UPDATED", "pageSize": 1});
    lists(&ada.client, by_activity, &["Where is my order?", "Opening hours"]).await;

    let latest = ada.client.get_session("a").await.unwrap().update_time;
    lists(
        &ada.client,
        json!({"filter": {"updated": {"startTime": since, "endTime": latest}}}),
        &["Opening hours"],
    )
    .await;
    let table = shop.command(&["sessions", "list", "--by", "updated", "--limit", "1"]).await.success();
    assert!(table.ends_with("Where is my order?\n"), "{table}");
}

#[tokio::test]
async fn an_agent_has_its_model_write_one_title_which_counts_as_usage_and_yields_to_a_persons() {
    let shop = Shop::on(cluster(), json!({"writesTitle": true})).await;
    let ada = shop.customer("ada").await;
    ada.say("s", "1", "Where is my order?").await;
    ada.say("s", "2", "Thanks").await;

    let session = ada.client.get_session("s").await.unwrap();
    assert_eq!((&*session.title, session.title_source()), ("A written title", TitleSource::Suggested));
    assert_eq!(session.usage.unwrap().total_tokens(), 3 * RESPONSE_TOKENS);
    assert_eq!(ada.reloaded("s").await, ["Where is my order?", "Answer 1", "Thanks", "Answer 2"]);

    update(&ada.client, json!({"sessionId": "s", "title": "Mine"})).await.unwrap();
    ada.say("s", "1", "An edit").await;
    assert_eq!(ada.client.get_session("s").await.unwrap().title, "Mine");
}

#[tokio::test]
async fn single_labels_and_the_title_change_also_on_an_ended_session_and_none_is_created() {
    let shop = Shop::open().await;
    let client = &shop.stage.client;
    shop.agent
        .send_with("Hi", json!({"sessionId": "s", "endUser": "ada", "labels": {"a": "1", "b": "2"}}))
        .await;
    client.append("s", [parse(json!({"eventId": "end", "sessionEnded": {}}))]).await.unwrap();

    let change = ["sessions", "update", "s", "--title", "Done", "--label", "c=3", "--remove-label", "a"];
    shop.command(&change).await.success();
    let session = client.get_session("s").await.unwrap();
    assert_eq!((&*session.title, &*session.end_user), ("Done", "ada"));
    assert_eq!(json!(session.labels), json!({"b": "2", "c": "3"}));
    lists(client, json!({"filter": {"labels": {"c": "3"}}}), &["Done"]).await;
    crate::data::fork(client, "s", "copy").await.unwrap();
    crate::data::assert_sound(&shop.stage.cluster).await;

    assert_eq!(reason(update(client, json!({"sessionId": "new", "title": "No"})).await), "session_not_found");
    assert_eq!(reason(client.get_session("new").await), "session_not_found");
}

#[tokio::test]
async fn a_message_cannot_take_a_session_from_its_end_user_and_a_token_labels_nothing() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    ada.say("s", "1", "Hi").await;
    let send = async |client: &Client, more: Value| {
        let message = json!({"sessionId": "s", "agent": shop.agent.id, "parts": [{"text": "Hi"}]});
        reason(client.control().send_message(parse::<SendMessageRequest>(merged(message, more))).await)
    };

    assert_eq!(send(&shop.stage.client, json!({"endUser": "bob"})).await, "already_exists");
    assert_eq!(send(&ada.client, json!({"sessionId": "new", "endUser": "bob"})).await, "insufficient_rights");
    assert_eq!(
        send(&ada.client, json!({"sessionId": "new", "labels": {"plan": "gold"}})).await,
        "insufficient_rights"
    );
    let labelled = update(&ada.client, json!({"sessionId": "s", "labels": {"plan": "gold"}})).await;
    assert_eq!(reason(labelled), "insufficient_rights");

    let lesser = shop.customer_with("ada", &[Read, Send]).await;
    assert_eq!(reason(lesser.client.delete_session("s").await), "insufficient_rights");
    ada.client.delete_session("s").await.unwrap();
    lists(&ada.client, json!({}), &[]).await;
}
