//! A NATS cluster that loses a node.

use std::time::Duration;

use turnlog_testbed::NatsCluster;

use super::traffic::Traffic;
use crate::harness::{cluster, start_with};

#[tokio::test]
async fn whichever_of_three_nodes_is_killed_no_call_fails_and_nothing_is_lost() {
    let mut nats = NatsCluster::start(3).await.unwrap();
    let (cluster, tenant) = start_with(cluster().reducers(2).env("NATS_URL", nats.urls())).await;
    let never_retries = cluster.client_builder(&tenant.api_key).retry_for(Duration::ZERO).build().unwrap();
    let mut traffic = Traffic::start(&never_retries).await;

    // Each service chooses its node at random, so each node has its turn.
    for node in &mut nats.nodes {
        node.kill().await;
        traffic.goes_on().await;
        node.restart().await.unwrap();
    }

    let breaks = traffic.finish().await;
    assert!(breaks.is_empty(), "{breaks:?}");
    for replica in cluster.replicas() {
        assert!(replica.log().contains("NATS: disconnected"), "a service never lost its node");
    }
}
