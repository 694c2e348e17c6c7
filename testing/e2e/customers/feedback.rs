//! Scores and comments on a run.

use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::PutFeedbackResponse;

use super::shop::{Shop, run_id};
use crate::harness::{parse, reason, run};
use crate::runner::stage::merged;

async fn put(client: &Client, run_id: &str, more: Value) -> turnlog_client::Result<PutFeedbackResponse> {
    client
        .put_feedback(parse(merged(json!({"sessionId": "s", "runId": run_id, "name": "thumbs"}), more)))
        .await
}

async fn scores(client: &Client, run_id: &str) -> Vec<(Option<f64>, String)> {
    run(client, "s", run_id).await.feedback.into_iter().map(|given| (given.value, given.comment)).collect()
}

#[tokio::test]
async fn each_giver_changes_and_removes_their_own_and_a_token_sees_no_others() {
    let shop = Shop::open().await;
    let (staff, ada) = (&shop.stage.client, shop.customer("ada").await);
    let run_id = run_id(&ada.say("s", "1", "Hi").await);
    let before = staff.get_session("s").await.unwrap();

    put(&ada.client, &run_id, json!({"value": 1})).await.unwrap();
    put(staff, &run_id, json!({"value": 0.5, "comment": "A rude customer", "person": "grace"}))
        .await
        .unwrap();
    put(&ada.client, &run_id, json!({"value": 0, "comment": "Wrong"})).await.unwrap();

    assert_eq!(
        scores(staff, &run_id).await,
        [(Some(0.5), "A rude customer".into()), (Some(0.0), "Wrong".into())]
    );
    assert_eq!(scores(&ada.client, &run_id).await, [(Some(0.0), "Wrong".into())]);
    assert!(
        shop.command(&["sessions", "show", "s"])
            .await
            .success()
            .contains("thumbs 0.5 by grace: A rude customer")
    );
    for format in ["messages", "markdown", "ai-sdk", "ag-ui", "ai-sdk-messages"] {
        let export = ada.get(&format!("/v1/sessions/s/export?format={format}")).await.text().await.unwrap();
        assert!(export.contains("Answer 1") && !export.contains("rude"), "{export}");
    }

    put(&ada.client, &run_id, json!({})).await.unwrap();
    assert_eq!(scores(staff, &run_id).await.len(), 1);
    let after = staff.get_session("s").await.unwrap();
    assert_eq!((after.run_count, after.update_time), (1, before.update_time));
    assert_eq!(shop.agent.model.requests().len(), 1);
}

#[tokio::test]
async fn feedback_needs_a_run_and_a_number_and_is_taken_after_the_session_has_ended() {
    let shop = Shop::open().await;
    let (staff, ada) = (&shop.stage.client, shop.customer("ada").await);
    let run_id = run_id(&ada.say("s", "1", "Hi").await);
    staff.append("s", [parse(json!({"eventId": "end", "sessionEnded": {}}))]).await.unwrap();

    assert_eq!(reason(put(staff, "other", json!({"value": 1})).await), "not_found");
    assert!(put(staff, &run_id, json!({"value": "NaN"})).await.unwrap_err().message().contains("value"));
    put(&ada.client, &run_id, json!({"value": 1})).await.unwrap();

    crate::data::operate(&shop.stage.cluster, &["admin", "rebuild"]).await.success();
    assert_eq!(scores(staff, &run_id).await, [(Some(1.0), String::new())]);
    crate::data::assert_sound(&shop.stage.cluster).await;
}
