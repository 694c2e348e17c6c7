//! Webhooks. Their signatures are checked with the specification's own library, among the scenarios of `scripts/interop`.

use std::collections::BTreeSet;

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::{
    CreateWebhookRequest, DeleteWebhookRequest, Delivery, DeliveryStatus, RedeliverRequest,
};
use turnlog_scripted_model::Gate;
use turnlog_testbed::Service;

use crate::customers::shop::Shop;
use crate::data::execute;
use crate::harness::events::Producer;
use crate::harness::{eventually, parse, reason, soon};
use crate::metrics::value;
use crate::runner::backend::Backend;
use crate::runner::stage::{Stage, cluster};

/// Makes a webhook for new sessions, and gives its id.
pub async fn create(client: &Client, url: &str) -> String {
    let request: CreateWebhookRequest = parse(json!({"url": url, "types": ["session.created"]}));
    client.admin().create_webhook(request).await.unwrap().into_inner().webhook.unwrap().webhook_id
}

async fn begin(stage: &Stage, session_id: &str) {
    stage.client.append(session_id, [Producer::new("r").start()]).await.unwrap();
}

/// Waits until the newest delivery is like this.
async fn newest(stage: &Stage, webhook_id: &str, is_it: impl Fn(&Delivery) -> bool) -> Delivery {
    let list = || stage.client.list_deliveries(parse(json!({"webhookId": webhook_id})));
    eventually("the delivery", async || list().try_next().await.unwrap().filter(&is_it)).await
}

#[tokio::test]
async fn a_delivery_is_retried_under_one_id_given_up_after_a_day_and_can_be_sent_again() {
    let (stage, receiver) =
        tokio::join!(Stage::start(), Backend::start(&[(500, "private"), (307, ""), (503, "")]));
    begin(&stage, "earlier").await;
    let webhook_id = create(&stage.client, &receiver.url).await;
    begin(&stage, "s").await;

    newest(&stage, &webhook_id, |delivery| delivery.outcome == "HTTP 307").await;
    execute(&stage.cluster, "UPDATE deliveries SET attempt_count = 12, due_time_us = 0").await;
    let failed = newest(&stage, &webhook_id, |delivery| delivery.status() == DeliveryStatus::Failed).await;
    assert_eq!((&*failed.outcome, failed.due_time), ("HTTP 503", None));

    let again = async |delivery_id: &str| {
        let request = RedeliverRequest { webhook_id: webhook_id.clone(), delivery_id: delivery_id.into() };
        stage.client.admin().redeliver(request).await.map(|answer| answer.into_inner().delivery_count)
    };
    assert_eq!((again("").await.unwrap(), &*reason(again("wh_1").await)), (1, "not_found"));
    newest(&stage, &webhook_id, |delivery| delivery.status() == DeliveryStatus::Delivered).await;
    assert_eq!([again("").await.unwrap(), again(&failed.delivery_id).await.unwrap()], [0, 1]);

    let received =
        eventually("the last", async || Some(receiver.received()).filter(|all| all.len() == 5)).await;
    assert!(received.iter().all(|request| request.header("webhook-id") == failed.delivery_id));
    let body: Value = serde_json::from_str(&received[0].body).unwrap();
    assert_eq!((&body["type"], &body["data"]), (&json!("session.created"), &json!(failed.change)));

    let runner = stage.cluster.replica(Service::AgentRunner, 0);
    assert_eq!(value(runner, "turnlog_webhook_attempts_total", &[r#"outcome="retried""#]).await, 2.0);
}

#[tokio::test]
async fn the_commands_that_change_a_webhook_answer_in_json() {
    let (shop, receiver) = tokio::join!(Shop::open(), Backend::start(&[]));
    let webhook_id = create(&shop.stage.client, &receiver.url).await;
    begin(&shop.stage, "s").await;
    let sent =
        newest(&shop.stage, &webhook_id, |delivery| delivery.status() == DeliveryStatus::Delivered).await;

    let answer = async |words: &[&str]| -> Value {
        serde_json::from_str(&shop.command(&[&["webhooks"], words, &["--json"]].concat()).await.success())
            .unwrap()
    };
    assert_eq!(answer(&["redeliver", &webhook_id, &sent.delivery_id]).await, json!({"deliveryCount": "1"}));
    assert_eq!(answer(&["delete", &webhook_id]).await, json!({"existed": true}));
}

#[tokio::test]
async fn a_silent_endpoint_delays_no_other_and_a_crash_loses_nothing() {
    let (mut stage, gate) = (Stage::start().await, Gate::new());
    let (silent, quick) = (Backend::behind(gate.clone(), &[]).await, Backend::start(&[]).await);
    let silent_id = create(&stage.client, &silent.url).await;
    create(&stage.client, &quick.url).await;
    let has_all = |backend: &Backend| {
        let ids =
            BTreeSet::from_iter(backend.received().iter().map(|got| got.header("webhook-id").to_owned()));
        (ids.len() == 40).then_some(())
    };

    for number in 0..40 {
        begin(&stage, &number.to_string()).await;
    }
    soon("the silent one", gate.reached(1)).await;
    eventually("the other's deliveries", async || has_all(&quick)).await;
    assert_eq!(newest(&stage, &silent_id, |_| true).await.outcome, "");

    stage.cluster.replica(Service::AgentRunner, 0).kill().await;
    gate.open();
    execute(&stage.cluster, "UPDATE deliveries SET due_time_us = 0").await;
    stage.cluster.restart(Service::AgentRunner, 0).await.unwrap();
    crate::data::until_none(&stage.cluster, "deliveries WHERE status <> 2").await;
    assert!(has_all(&silent).is_some());

    stage.client.admin().delete_webhook(DeleteWebhookRequest { webhook_id: silent_id }).await.unwrap();
    assert_eq!(crate::data::count(&stage.cluster, "deliveries").await, 40);
}

#[tokio::test]
async fn the_egress_rule_holds_for_a_webhook() {
    let (stage, receiver) =
        tokio::join!(Stage::on(cluster().env("TURNLOG_EGRESS_ALLOW", "")), Backend::start(&[]));
    let webhook_id = create(&stage.client, &receiver.url).await;
    begin(&stage, "s").await;

    let refused = newest(&stage, &webhook_id, |delivery| !delivery.outcome.is_empty()).await;
    assert!(refused.outcome.contains("loopback") && receiver.received().is_empty(), "{refused:?}");
}
