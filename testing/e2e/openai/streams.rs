//! A response's stream, which is the same whenever and wherever it is read.

use serde_json::{Value, json};
use turnlog_scripted_model::{Gate, Reply};
use turnlog_testbed::Service;

use super::{Api, agent, events_in, id, start, words};
use crate::harness::read_until;
use crate::runner::stage::say;

fn deltas(events: &[Value]) -> String {
    let deltas = events.iter().filter(|event| event["type"] == "response.output_text.delta");
    deltas.map(|event| event["delta"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn one_that_loses_its_server_resumes_with_every_token_once_and_reads_the_same_from_any_point_later() {
    let ((mut stage, api), gate) = (start().await, Gate::new());
    let reply = Reply::new().reasoning("Hm.").text("one two ").gate(&gate).text("three ").text("four");
    let _chat = agent(&stage, json!({}), [reply]).await;

    let request = json!({"model": "a", "input": "Count.", "stream": true, "background": true});
    let mut live = api.request("POST /responses", &request).send().await.unwrap();
    let mut events = events_in(&read_until(&mut live, "one two ").await);
    stage.cluster.replica(Service::Ingest, 0).kill().await;
    gate.open();
    stage.cluster.restart(Service::Ingest, 0).await.unwrap();

    let (api, id) = (Api::new(&stage.cluster, &api.key), id(&events[0]["response"]).to_owned());
    events.extend(
        api.events(&id, &format!("&starting_after={}", events.last().unwrap()["sequence_number"])).await,
    );
    assert_eq!(deltas(&events), "one two three four");
    assert_eq!(events.last().unwrap()["response"], api.get(&format!("/responses/{id}")).await);

    for (number, event) in events.iter().enumerate() {
        assert_eq!(event["sequence_number"], number);
        assert_eq!(api.events(&id, &format!("&starting_after={number}")).await, events[number + 1..]);
    }
}

#[tokio::test]
async fn a_cancel_keeps_what_was_said_and_ends_the_stream() {
    let (stage, api) = start().await;
    let _chat = agent(&stage, json!({}), [say("Once upon ").stall()]).await;
    let response = api.respond(json!({"input": "A story.", "background": true})).await;
    assert_eq!(response["status"], "queued");

    let path = format!("/responses/{}", id(&response));
    let mut live = api.request(&format!("GET {path}?stream=true"), &Value::Null).send().await.unwrap();
    read_until(&mut live, "Once upon ").await;
    let (status, busy) =
        api.try_call("POST /responses", json!({"model": "a", "previous_response_id": response["id"]})).await;
    assert_eq!((status, &busy["error"]["param"]), (409, &json!("previous_response_id")));

    let canceled = api.call(&format!("POST {path}/cancel"), Value::Null).await;
    assert_eq!((&canceled["status"], words(&canceled).as_str()), (&json!("cancelled"), "Once upon "));
    assert_eq!(events_in(&live.text().await.unwrap()).pop().unwrap()["response"], canceled);
}

#[tokio::test]
async fn an_attempt_that_the_model_broke_off_is_not_in_the_response() {
    let (stage, api) = start().await;
    let _chat = agent(&stage, json!({}), [say("A her ").cut(), say("A heron.")]).await;
    assert_eq!(words(&api.respond(json!({"input": "Which bird?"})).await), "A heron.");
}
