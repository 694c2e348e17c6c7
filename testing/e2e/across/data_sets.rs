//! Exporting many sessions, and the format for training.

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::v1::{ItemKind, Part, Role};

use crate::customers::shop::{Shop, run_id};
use crate::harness::events::Producer;
use crate::harness::parse;
use crate::runner::stage::{Stage, cluster, say};

#[tokio::test]
async fn the_sessions_that_meet_the_filters_are_a_line_each_with_their_prompt_and_tools() {
    let shop = Shop::on(cluster(), json!({"systemPrompt": "Be kind."})).await;
    let (ada, bob, client) = (shop.customer("ada").await, shop.customer("bob").await, &shop.stage.client);
    let liked = run_id(&ada.say("liked", "1", "Remember herons").await);
    ada.client
        .put_feedback(parse(json!({"sessionId": "liked", "runId": liked, "name": "thumbs", "value": 1})))
        .await
        .unwrap();
    bob.say("plain", "1", "Hi").await;
    let mut turn = Producer::new("r").turn("Hello?", "Half an");
    client.append("unfinished", turn[..5].to_vec()).await.unwrap();
    turn.drain(1..3);
    client.append("unprompted", turn).await.unwrap();
    for session_id in ["liked", "plain", "unfinished", "unprompted"] {
        client.get_session(session_id).await.unwrap();
    }

    let export = async |filters: &[&str]| -> Vec<Value> {
        let lines =
            shop.command(&[&["export", "--all", "--format", "training"], filters].concat()).await.success();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    assert_eq!([export(&[]).await.len(), export(&["--end-user", "bob"]).await.len()], [2, 1]);
    assert_eq!(export(&["--end-user", "bob", "--tool", "remember"]).await, [Value::Null; 0]);

    let [example] = &export(&["--feedback", "thumbs", "--score", "1"]).await[..] else { panic!() };
    let messages = example["messages"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(messages.iter().map(|message| &message["role"])),
        ["system", "user", "assistant", "tool", "assistant"]
    );
    assert!(messages[0]["content"].as_str().unwrap().starts_with("Be kind."));
    assert_eq!(example["tools"], shop.agent.model.requests()[0].json["tools"]);

    shop.command(&["export", "liked", "--format", "training", "--tool", "x"]).await.fails_with(&["--all"]);
}

#[tokio::test]
async fn an_example_has_one_system_message_as_the_model_was_sent() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({"systemPrompt": "Be kind."}), [say("Hello.")]).await;
    let mut outside = Producer::new("r");
    let note = vec![Part::text("text", "The shop is closed.")];
    let events = [
        outside.start(),
        outside.item("note", ItemKind::Message, Role::System, note),
        outside.close("note"),
        outside.finish(),
    ];
    chat.client.append(&chat.id, events).await.unwrap();
    chat.good_turn("Hi").await;

    let example: Vec<u8> =
        chat.client.export(&chat.id, "training").map_ok(Vec::from).try_concat().await.unwrap();
    let expected = json!([
        {"role": "system", "content": "Be kind.\n\nThe shop is closed."},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Hello."},
    ]);
    assert_eq!(serde_json::from_slice::<Value>(&example).unwrap()["messages"], expected);
    assert_eq!(chat.last_request().await.json["messages"][0], expected[0]);
}
