//! Deleting the sessions that have been idle for too long.

use super::*;
use crate::harness::{reason, start};

#[tokio::test]
async fn an_idle_session_goes_and_a_busy_one_a_recent_one_and_another_tenants_stay() {
    let (cluster, tenant) = start().await;
    let (client, other) = (&tenant.client, &cluster.tenant("other").await.unwrap().client);
    let retention = async |arguments: &[&str]| {
        run(&cluster, &tenant.api_key, &[&["retention"], arguments].concat()).await
    };

    let say = async |client: &Client, session_id, run_id| {
        client.append(session_id, Producer::new(run_id).turn("Hello?", "Hello.")).await.unwrap();
        client.get_session(session_id).await.unwrap();
    };
    converse(client, "a busy one", "one").await;
    say(client, "b woken", "r").await;
    say(client, "c idle", "r").await;
    say(other, "c idle", "r").await;
    execute(&cluster, "UPDATE sessions SET write_time_us = write_time_us - 31 * 86400000000").await;
    say(client, "b woken", "again").await;

    assert_eq!(retention(&["show"]).await.success(), "Sessions are kept for ever.\n");
    retention(&["set", "30d"]).await.fails_with(&["idle for 30 days", "--yes"]);
    retention(&["set", "30d", "--yes"]).await.success();
    assert_eq!(retention(&["show", "--json"]).await.success(), "{\"idleSeconds\":2592000}\n");

    // The sessions are looked at in order, so the others have been passed over by then.
    eventually("the idle session to go", async || client.get_session("c idle").await.err()).await;
    assert_eq!(session_ids(client).await, ["b woken", "a busy one"]);
    assert_eq!(session_ids(other).await, ["c idle"]);
    assert_eq!(reason(client.append("c idle", [Producer::new("late").start()]).await), "session_deleted");

    assert_eq!(retention(&["off"]).await.success(), "Sessions are kept for ever.\n");
    assert_eq!(reason(client.admin().set_retention(SetRetentionRequest::default()).await), "invalid_request");
}

#[tokio::test]
async fn a_session_goes_once_its_run_has_ended_and_the_period_has_passed() {
    let (_cluster, tenant) = start().await;
    let (client, mut run) = (&tenant.client, Producer::new("r"));
    client.append("busy", [run.start()]).await.unwrap();
    client.append("idle", Producer::new("r").turn("Hello?", "Hello.")).await.unwrap();

    retain(client, 1).await;
    eventually("the idle session to go", async || client.get_session("idle").await.err()).await;

    client.append("busy", [run.finish()]).await.unwrap();
    let gone = eventually("the other to go", async || client.get_session("busy").await.err()).await;
    assert_eq!(gone.reason(), Some("session_not_found"));
}

#[tokio::test]
async fn retention_rests_while_a_tenant_is_suspended() {
    let (cluster, tenant) = start().await;
    let other = cluster.tenant("other").await.unwrap().client;
    let inside = cluster.client_builder(cluster.admin_key()).tenant("acme").build().unwrap();
    let say = async |client: &Client, session_id| {
        client.append(session_id, Producer::new("r").turn("Hello?", "Hello.")).await.unwrap();
    };
    say(&tenant.client, "s").await;
    operate(&cluster, &["tenants", "suspend", "acme"]).await.success();
    retain(&inside, 1).await;

    // By the time that two younger sessions have gone in turn, this one has been looked at when it was old enough.
    retain(&other, 1).await;
    for session_id in ["first", "second"] {
        say(&other, session_id).await;
        eventually("the other's session to go", async || other.get_session(session_id).await.err()).await;
    }
    inside.get_session("s").await.unwrap();

    operate(&cluster, &["tenants", "resume", "acme"]).await.success();
    eventually("the session to go", async || inside.get_session("s").await.err()).await;
}
