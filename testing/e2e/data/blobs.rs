//! A blob goes when nothing refers to it, and never while something does.

use turnlog_client::v1::{ItemKind, Part, PutBlobRequest, Role};

use super::*;
use crate::harness::{history, reason, start, text};

async fn upload(client: &Client, content: &'static str) -> String {
    client.ingest().put_blob(PutBlobRequest { content: content.into() }).await.unwrap().into_inner().blob_id
}

/// The beginning of each blob that is left once the reducer has done all that is due.
async fn left(cluster: &Cluster) -> Vec<String> {
    until_none(cluster, "erasures").await;
    until_none(cluster, "blobs WHERE due_time_us <= now_us()").await;
    texts(cluster, "SELECT encode(substr(content, 1, 8), 'escape') FROM blobs ORDER BY 1").await
}

async fn let_hours_pass(cluster: &Cluster, hours: i64) {
    execute(cluster, &format!("UPDATE blobs SET due_time_us = due_time_us - {hours} * 3600000000")).await;
}

#[tokio::test]
async fn a_blob_stays_until_the_last_session_or_fork_that_refers_to_it_is_deleted() {
    let (cluster, tenant) = start().await;
    let (client, other) = (&tenant.client, &cluster.tenant("other").await.unwrap().client);
    tokio::join!(
        converse(client, "a", "shared"),
        converse(client, "b", "shared"),
        converse(other, "a", "shared")
    );

    // A delta that is too large for its event refers to a blob too.
    let (mut run, large) = (Producer::new("long"), "x".repeat(1_100_000));
    client.append("a", [run.start(), run.open("m")]).await.unwrap();
    client.append("a", [run.delta("m", &large)]).await.unwrap();
    fork(client, "a", "fork").await.unwrap();
    let own = run.item("own", ItemKind::Message, Role::User, vec![Part::text("", "y".repeat(1_100_000))]);
    client.append("a", [own]).await.unwrap();

    client.delete_session("a").await.unwrap();
    assert_eq!(left(&cluster).await, ["shared", "shared", "xxxxxxxx"]);
    let_hours_pass(&cluster, 1_000).await;
    assert_eq!(left(&cluster).await, ["shared", "shared", "xxxxxxxx"]);
    assert!(text(history(client, "fork").await.last().unwrap()) == large);

    client.delete_session("fork").await.unwrap();
    assert_eq!(left(&cluster).await, ["shared", "shared"]);
    client.delete_session("b").await.unwrap();
    assert_eq!(left(&cluster).await, ["shared"]);
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn an_upload_waits_a_day_for_its_event_even_if_its_last_session_is_deleted() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    converse(client, "old", "again").await;
    let (again, unused, used) =
        tokio::join!(upload(client, "again"), upload(client, "unused"), upload(client, "used"));
    let refer = async |session_id: &str, blob_id: &str| {
        let parts = json!([{"artifact": {"blobId": blob_id}}]);
        let input = json!({"eventId": "e", "inputQueued": {"inputId": "i", "parts": parts}});
        client.append(session_id, [parse(input)]).await
    };

    refer("brief", &used).await.unwrap();
    for session_id in ["old", "brief"] {
        client.delete_session(session_id).await.unwrap();
    }
    let_hours_pass(&cluster, 23).await;
    assert_eq!(left(&cluster).await, ["again", "unused"]);

    refer("new", &again).await.unwrap();
    let_hours_pass(&cluster, 2).await;
    assert_eq!(left(&cluster).await, ["again"]);
    assert_eq!(reason(refer("late", &unused).await), "not_found");
}

#[tokio::test]
async fn an_event_whose_blob_went_before_its_commit_is_refused_and_can_be_sent_again() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;

    let lock = lock_log(&cluster).await;
    let erasure = async {
        until_log_is_awaited(&cluster).await;
        execute(&cluster, "DELETE FROM blobs").await;
        drop(lock);
    };
    let (appended, ()) = tokio::join!(client.append("s", conversation("one")), erasure);

    assert!(appended.unwrap_err().message().contains("send its content again"));
    converse(client, "s", "one").await;
    assert_sound(&cluster).await;
}
