//! Listing sessions by their status, agent, end user, labels and time.

use serde_json::json;
use turnlog_client::v1::ListSessionsRequest;

use super::{listed, parse, session_event, settle};
use crate::harness::events::Producer;
use crate::harness::{eventually, reason, start};

#[tokio::test]
async fn filters_combine_follow_changes_and_stay_within_the_tenant() {
    let (cluster, tenant) = start().await;
    let (client, other) = (&tenant.client, &cluster.tenant("other").await.unwrap().client);
    let awkward = format!("a\0'%{}", "é".repeat(2_000));
    let describe = |event_id, agent, end_user, labels| {
        let update = json!({"agent": agent, "endUser": end_user, "labels": {"values": labels}});
        [session_event(event_id, json!({"sessionUpdated": update}))]
    };

    client.append("a", describe("1", "coder", "ada", json!({"team": "x", "tier": ""}))).await.unwrap();
    client.append("b", describe("1", "coder", "bob", json!({"team": "x"}))).await.unwrap();
    client.append("c", describe("1", "writer", "ada", json!({"team": awkward}))).await.unwrap();
    client.append("d", describe("1", "coder", "ada", json!({"team": "x"}))).await.unwrap();
    other.append("a", describe("1", "spy", "eve", json!({}))).await.unwrap();
    let mut run = Producer::new("r");
    client.append("b", [run.start()]).await.unwrap();
    settle(client, &["a", "b", "c", "d"]).await;
    settle(other, &["a"]).await;

    let created = async |session_id| client.get_session(session_id).await.unwrap().create_time;
    let (b_to_d, team) =
        (json!({"startTime": created("b").await, "endTime": created("d").await}), json!({"team": "x"}));
    let cases = [
        (json!({}), "dcba"),
        (json!({"agent": "coder"}), "dba"),
        (json!({"agent": "ada"}), ""),
        (json!({"agent": "spy"}), ""),
        (json!({"endUser": "ada"}), "dca"),
        (json!({"status": "SESSION_STATUS_BUSY"}), "b"),
        (json!({"status": "SESSION_STATUS_IDLE", "agent": "coder", "endUser": "ada", "labels": team}), "da"),
        (json!({"labels": {"team": "x", "tier": ""}}), "a"),
        (json!({"labels": {"team": awkward}}), "c"),
        (json!({"created": b_to_d}), "cb"),
        (json!({"created": b_to_d, "labels": team}), "b"),
    ];
    for (filter, expected) in cases {
        assert_eq!(listed(client, filter.clone()).await.concat(), expected, "{filter}");
    }
    assert!(listed(other, json!({"agent": "coder"})).await.is_empty());

    client.append("b", [run.finish()]).await.unwrap();
    client.append("b", describe("2", "coder", "bob", json!({"team": "y"}))).await.unwrap();
    let relabeled = async || (listed(client, json!({"labels": {"team": "y"}})).await == ["b"]).then_some(());
    eventually("the list to follow", relabeled).await;
    assert_eq!(listed(client, json!({"labels": team})).await, ["d", "a"]);
    assert!(listed(client, json!({"status": "SESSION_STATUS_BUSY"})).await.is_empty());

    let list = async |request| client.sessions().list_sessions(parse::<ListSessionsRequest>(request)).await;
    let page = list(json!({"filter": {"agent": "coder"}, "pageSize": 1})).await.unwrap().into_inner();
    let refiltered = list(json!({"filter": {"agent": "writer"}, "pageToken": page.next_page_token})).await;
    assert_eq!(reason(refiltered), "invalid_cursor");

    let backwards = json!({"startTime": created("d").await, "endTime": created("b").await});
    assert_eq!(reason(list(json!({"filter": {"created": backwards}})).await), "invalid_request");
}
