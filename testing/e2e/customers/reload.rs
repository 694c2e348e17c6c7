//! A page that loads its history in one call, at any moment.

use serde_json::{Value, json};
use turnlog_client::v1::CancelRequest;

use super::shop::{Shop, run_id, said, words};
use crate::front_ends::{deltas, frames};
use crate::harness::events::Producer;
use crate::harness::{parse, read_until};

#[tokio::test]
async fn the_history_has_the_pages_own_ids_metadata_and_files_and_the_ids_that_were_streamed() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    let file = json!({"type": "file", "mediaType": "text/plain", "filename": "a.txt", "url": "data:text/plain;base64,aGk="});
    let parts =
        json!([file, {"type": "text", "text": "See this"}, {"type": "data-order", "data": {"id": 7}}]);
    let message = json!({"id": "mine", "role": "user", "metadata": {"page": "/cart"}, "parts": parts});
    frames(ada.begin("s", message.clone()).await).await;
    let streamed = ada.say("s", "2", "Write this down").await;

    let loaded = ada.load("s", "ai-sdk-messages").await;
    let call = streamed.iter().find(|frame| frame["type"] == "tool-input-available").unwrap();
    assert_eq!(loaded[0], message);
    assert_eq!(
        (&loaded[3]["id"], &loaded[3]["metadata"]["status"]),
        (&json!(run_id(&streamed)), &json!("completed"))
    );
    let part = &loaded[3]["parts"][0];
    assert_eq!((&part["toolCallId"], &part["input"]), (&call["toolCallId"], &call["input"]));
    assert_eq!((&part["type"], &part["state"]), (&json!("tool-write"), &json!("output-available")));
}

#[tokio::test]
async fn the_address_of_an_exported_file_works_for_the_token_that_got_it_and_for_no_other() {
    let shop = Shop::open().await;
    let (ada, bob) = (shop.customer("ada").await, shop.customer("bob").await);
    let chart =
        json!({"itemId": "f", "kind": "ITEM_KIND_ARTIFACT", "parts": [{"artifact": {"content": "aGk="}}]});
    let events = json!([
        {"eventId": "1", "sessionUpdated": {"endUser": "ada"}},
        {"eventId": "2", "runId": "r", "runStarted": {}},
        {"eventId": "3", "runId": "r", "itemStarted": chart},
        {"eventId": "4", "runId": "r", "itemCompleted": {"itemId": "f"}},
    ]);
    shop.stage.client.append("s", parse::<Vec<_>>(events)).await.unwrap();

    let loaded = Value::from(ada.load("s", "ai-sdk-messages").await).to_string();
    let address = regex::Regex::new("/v1/blobs/[^\"]+").unwrap().find(&loaded).unwrap().as_str();
    assert_eq!(ada.get(address).await.text().await.unwrap(), "hi");
    assert_eq!(bob.get(address).await.status(), 404);
}

#[tokio::test]
async fn the_pages_of_a_history_add_up_to_the_whole_without_the_turns_that_were_taken_back() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    for (id, text) in [("1", "a"), ("2", "b"), ("3", "c"), ("2", "d"), ("4", "e"), ("5", "f"), ("6", "g")] {
        ada.say("s", id, text).await;
    }

    for format in ["ai-sdk-messages", "ag-ui-messages"] {
        let (mut pages, mut token) = (Vec::new(), Some(String::new()));
        while let Some(next) = token {
            let page = ada
                .get(&format!("/v1/sessions/s/export?format={format}&page_size=2&page_token={next}"))
                .await;
            token =
                page.headers().get("turnlog-next-page-token").map(|token| token.to_str().unwrap().to_owned());
            pages.insert(0, page.json::<Vec<Value>>().await.unwrap());
        }
        assert_eq!(Vec::from_iter(pages.iter().map(Vec::len)), [2, 4, 4]);
        assert_eq!(pages.concat(), ada.load("s", format).await);
    }
    assert_eq!(ada.get("/v1/sessions/s/export?format=markdown&page_size=2").await.status(), 400);
}

#[tokio::test]
async fn a_reload_amid_an_answer_has_the_queue_and_its_resumption_gets_what_ended_in_between() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    read_until(&mut ada.begin("s", said("1", "Hang on")).await, "Hmm").await;
    read_until(&mut ada.begin("s", said("2", "And then?")).await, "queued").await;

    let loaded = ada.load("s", "ai-sdk-messages").await;
    assert_eq!(Vec::from_iter(loaded.iter().map(words)), ["Hang on", "Hmm", "And then?", ""]);
    assert_eq!([&loaded[1]["metadata"]["status"], &loaded[3]["metadata"]["status"]], ["running", "queued"]);

    let run_id = loaded[1]["id"].as_str().unwrap();
    ada.client
        .control()
        .cancel(parse::<CancelRequest>(json!({"sessionId": "s", "runId": run_id})))
        .await
        .unwrap();
    let resumed = frames(ada.resume("s", &format!("?run={run_id}")).await).await;

    let started: Vec<_> =
        resumed.iter().filter(|frame| frame["type"] == "start").map(|frame| &frame["messageId"]).collect();
    assert_eq!((started, &*deltas(&resumed)), (vec![&loaded[1]["id"], &loaded[3]["id"]], "HmmAnswer 1"));
}

#[tokio::test]
async fn a_run_whose_producer_has_died_holds_back_no_later_turn() {
    let shop = Shop::open().await;
    let (client, ada) = (&shop.stage.client, shop.customer("ada").await);
    let mut dead = Producer::new("dead");
    let owner = parse(json!({"eventId": "who", "sessionUpdated": {"endUser": "ada"}}));
    client.append("s", [owner, dead.start(), dead.open("m"), dead.delta("m", "Half")]).await.unwrap();

    let mut streams = Vec::new();
    for format in ["ai-sdk", "ag-ui"] {
        streams.push(ada.get(&format!("/v1/sessions/s/stream?format={format}")).await);
        read_until(streams.last_mut().unwrap(), "Half").await;
    }
    let mut next = Producer::new("next");
    client.append("s", [next.start(), next.open("m"), next.delta("m", "Still here")]).await.unwrap();

    for stream in &mut streams {
        read_until(stream, "Still here").await;
    }
}
