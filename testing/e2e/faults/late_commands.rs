//! Commands that reach the log long after their time: through a paused reducer, or from before a deletion.

use serde_json::json;
use turnlog_client::Client;
use turnlog_client::v1::{AcquireLeaseRequest, AppendRequest, Event};
use turnlog_testbed::Service;

use crate::cli::user::User;
use crate::harness::events::Producer;
use crate::harness::{cluster, log, parse, reason, start};

#[tokio::test]
async fn a_paused_reducer_commits_nothing_that_was_refused_meanwhile() {
    let (mut cluster, tenant) = start().await;
    let client = &tenant.client;
    let mut agent = Producer::new("r");
    client.append("s", [agent.start()]).await.unwrap();

    // It goes to the paused reducer first. The other refuses it, since its item is not open yet.
    cluster.replica(Service::Reducer, 0).pause();
    let events = vec![agent.delta("m", "refused")];
    let early =
        AppendRequest { session_id: "s".into(), events, refuse_violations: true, ..Default::default() };
    let (refused, added) = tokio::join!(client.append_with(early), cluster.add_replica(Service::Reducer));
    added.unwrap();
    assert_eq!(reason(refused), "item_not_started");

    client.append("s", [agent.open("m")]).await.unwrap();
    cluster.replica(Service::Reducer, 0).resume();
    cluster.replica(Service::Reducer, 1).kill().await;

    // The one that was paused takes its commands in order, so it is past the old one when this is stored.
    client.append("s", [agent.delta("m", "accepted")]).await.unwrap();
    assert_eq!(log(client, "s").await.len(), 3);
}

async fn lease(client: &Client, key: &str) -> u64 {
    let request: AcquireLeaseRequest = parse(json!({"sessionId": "s", "runId": "r", "idempotencyKey": key}));
    client.ingest().acquire_lease(request).await.unwrap().into_inner().lease.unwrap().token
}

#[tokio::test]
async fn an_old_workers_retry_does_not_land_in_a_session_that_was_deleted_and_imported_again() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let (client, mut agent) = (&user.client, Producer::new("r"));
    client.append("s", [agent.start()]).await.unwrap();
    let exported = user.export("s", "events").await;

    let write = async |event: Event, lease_token| {
        let (session_id, events) = ("s".to_owned(), vec![event]);
        client.append_with(AppendRequest { session_id, events, lease_token, ..Default::default() }).await
    };

    for life in 0..2 {
        let old_token = lease(client, "old").await;
        client.delete_session("s").await.unwrap();
        user.import(&["--session", "s"], &exported).await.success();

        assert_eq!(reason(write(agent.open(&format!("old-{life}")), old_token).await), "stale_fence");
        assert_eq!(reason(write(Producer::new("other").start(), old_token).await), "stale_fence");

        let new_token = lease(client, "old").await;
        assert_eq!(reason(write(agent.open(&format!("old-{life}")), old_token).await), "stale_fence");
        write(agent.open(&format!("new-{life}")), new_token).await.unwrap();
    }
}
