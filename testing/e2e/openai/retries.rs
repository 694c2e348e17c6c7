//! No retry starts a turn twice.

use serde_json::{Value, json};
use turnlog_scripted_model::Gate;
use turnlog_testbed::Service;

use super::{agent, answer, each, events_in, id, start, words};
use crate::harness::{read_until, soon};
use crate::runner::stage::say;

#[tokio::test]
async fn an_idempotency_key_gives_the_same_response_wherever_it_went_and_refuses_another_request() {
    let (stage, api) = start().await;
    let chat = agent(&stage, json!({}), ["A", "B", "C", "D"].map(say)).await;
    let send =
        async |call, key, body: &Value| answer(api.request(call, body).header("idempotency-key", key)).await;
    let twice = async |call, key, body: Value| {
        let (first, second) = tokio::join!(send(call, key, &body), send(call, key, &body));
        assert_eq!((first.0, &first, &first), (200, &second, &send(call, key, &body).await));
        first.1
    };

    let first = twice("POST /responses", "new", json!({"model": "a", "input": "1"})).await;
    for key in ["next", "branch"] {
        twice(
            "POST /responses",
            key,
            json!({"model": "a", "input": "2", "previous_response_id": first["id"]}),
        )
        .await;
    }
    let conversation =
        twice("POST /conversations", "made", json!({"items": [{"role": "user", "content": "3"}]})).await;
    twice("POST /responses", "within", json!({"model": "a", "conversation": conversation["id"]})).await;
    let add = format!("POST /conversations/{}/items", id(&conversation));
    twice(&add, "added", json!({"items": [{"role": "user", "content": "4"}]})).await;

    assert_eq!(chat.model.requests().len(), 4);
    let items = api.get(&format!("/conversations/{}/items", id(&conversation))).await;
    assert_eq!(each(&items["data"], "role"), ["user", "assistant", "user"]);
    let (status, refusal) = send("POST /responses", "new", &json!({"model": "a", "input": "other"})).await;
    assert_eq!((status, &refusal["error"]["code"]), (409, &json!("conflicting_event_id")));
}

#[tokio::test]
async fn an_sdks_retry_with_no_key_joins_the_turn_that_its_first_try_started() {
    let ((stage, api), gate) = (start().await, Gate::new());
    let chat = agent(&stage, json!({}), [say("Do").gate(&gate).text("ne.")]).await;
    let conversation = api.call("POST /conversations", Value::Null).await;
    let body = json!({"model": "a", "input": "Pay.", "conversation": conversation["id"], "stream": true});

    let first = api.request("POST /responses", &body).send().await.unwrap();
    assert_eq!(api.try_call("POST /responses", body.clone()).await.0, 409);
    let retry =
        api.request("POST /responses", &body).header("x-stainless-retry-count", "1").send().await.unwrap();
    gate.open();

    let events = events_in(&retry.text().await.unwrap());
    assert_eq!(events, events_in(&first.text().await.unwrap()));
    assert_eq!(
        (words(&events.last().unwrap()["response"]).as_str(), chat.model.requests().len()),
        ("Done.", 1)
    );
}

#[tokio::test]
async fn such_a_retry_also_finds_a_branch_and_a_turn_that_has_just_ended_and_a_new_request_is_a_new_turn() {
    let (stage, api) = start().await;
    let chat = agent(&stage, json!({}), ["1", "2", "3", "4", "5"].map(say)).await;
    let conversation = api.call("POST /conversations", Value::Null).await;
    let twice = async |body: Value| {
        let first = api.call("POST /responses", body.clone()).await;
        let retry =
            answer(api.request("POST /responses", &body).header("x-stainless-retry-count", "1")).await;
        assert_eq!(retry, (200, first.clone()));
        first
    };

    let first = twice(json!({"model": "a", "input": "Pay.", "conversation": conversation["id"]})).await;
    let branch = json!({"model": "a", "input": "Again.", "previous_response_id": first["id"]});
    assert_eq!([words(&twice(branch.clone()).await), words(&twice(branch.clone()).await)], ["2", "3"]);

    let send = || api.call("POST /responses", branch.clone());
    let (one, other) = tokio::join!(send(), send());
    assert_ne!(words(&one), words(&other));
    assert_eq!(chat.model.requests().len(), 5);
}

#[tokio::test]
async fn a_server_that_stops_in_mid_turn_says_so_in_a_way_that_no_sdk_retries_or_takes_for_the_end() {
    let (stage, api) = start().await;
    let chat = agent(&stage, json!({}), [say("Well ").stall(), say("Well ").stall()]).await;
    let mut live = api
        .request("POST /responses", &json!({"model": "a", "input": "1", "stream": true}))
        .send()
        .await
        .unwrap();
    let seen = events_in(&read_until(&mut live, "Well ").await);

    let stopping = async {
        soon("the second request", chat.model.wait_for_requests(2)).await;
        stage.cluster.replica(Service::Ingest, 0).terminate().await
    };
    let (waited, _) =
        tokio::join!(api.request("POST /responses", &json!({"model": "a", "input": "2"})).send(), stopping);

    let waited = waited.unwrap();
    assert_eq!(
        (waited.status().as_u16(), waited.headers()["x-should-retry"].as_bytes()),
        (424, &b"false"[..])
    );
    assert!(waited.text().await.unwrap().contains("the response resp_"));
    let error = events_in(&live.text().await.unwrap()).pop().unwrap();
    assert_eq!(
        [&error["error"]["code"], &error["sequence_number"]],
        [&json!("unavailable"), &seen.last().unwrap()["sequence_number"]]
    );
}
