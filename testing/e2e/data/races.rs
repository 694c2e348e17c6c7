//! Deletions that meet a projection, a commit, a fork or a rebuild half-way.

use std::cell::Cell;

use futures::future::join_all;
use turnlog_testbed::Service;

use super::*;
use crate::harness::{cluster, reason, soon, start, start_with};

#[tokio::test]
async fn a_projection_that_began_before_the_deletion_writes_nothing() {
    for is_first in [true, false] {
        let (mut cluster, tenant) = start().await;
        let client = &tenant.client;
        if !is_first {
            converse(client, "s", "one").await;
        }
        cluster.replica(Service::Projector, 0).kill().await;
        client.append("s", Producer::new("r").turn("And?", "No more.")).await.unwrap();

        // With no reducer the log is not erased, and with no sweep the one projection is that of the query.
        cluster.replica(Service::Reducer, 0).kill().await;
        execute(&cluster, "DELETE FROM unprojected").await;
        cluster.restart(Service::Projector, 0).await.unwrap();
        let messages_before = count(&cluster, "messages").await;

        let lock = lock_log(&cluster).await;
        let deletion = async {
            until_log_is_awaited(&cluster).await;
            client.delete_session("s").await.unwrap();
            drop(lock);
        };
        let (query, ()) = tokio::join!(soon("the query", client.get_session("s")), deletion);

        assert_eq!(reason(query), "session_not_found");
        assert_eq!(count(&cluster, "session_summaries").await, 0);
        assert_eq!(count(&cluster, "messages").await, messages_before);
    }
}

#[tokio::test]
async fn deletions_amid_writes_forks_sealing_and_rebuilds_leave_no_row_and_no_false_alarm() {
    let cluster = cluster().reducers(2).replicas(Service::Projector, 2).env("TURNLOG_SEAL_AFTER_MS", "0");
    let (cluster, tenant) = start_with(cluster).await;
    let (client, operator) = (&tenant.client, cluster.client(cluster.admin_key()).unwrap());
    let is_over = Cell::new(false);

    let lives = async {
        for round in 0..5 {
            join_all((0..6).map(|turns| live_and_die(client, format!("{round}.{turns}"), turns))).await;
        }
        is_over.set(true);
    };
    let rebuilds = async {
        while !is_over.get() {
            assert_eq!(operator.rebuild("", |_, _| ()).await.unwrap().failures, []);
        }
    };
    let verifications = async {
        while !is_over.get() {
            assert_sound(&cluster).await;
        }
    };
    soon("the deletions", async { tokio::join!(lives, rebuilds, verifications) }).await;

    until_none(&cluster, "erasures").await;
    until_none(&cluster, "sweep_claims").await;
    let orphaned = "NOT EXISTS (SELECT FROM sessions WHERE head_seq > 0 AND session_uuid = t.session_uuid)";
    assert_eq!(
        tables(&walk(&cluster, "session_uuid", orphaned, "").await, true),
        ["sessions", "usage_reports", "workspace_erasures"]
    );
    assert_sound(&cluster).await;
}

/// Writes to a session until it is deleted, which it is after `turns` turns, just as it is forked.
async fn live_and_die(client: &Client, session_id: String, turns: usize) {
    client.append(&session_id, conversation("shared")).await.unwrap();
    let written = Cell::new(0);

    let writes = async {
        loop {
            let turn = Producer::new(&written.get().to_string()).turn("Still there?", "Yes.");
            match client.append(&session_id, turn).await {
                Ok(_) => written.set(written.get() + 1),
                refused => return assert_eq!(reason(refused), "session_deleted"),
            }
        }
    };
    let end = async {
        eventually("the turns", async || (written.get() >= turns).then_some(())).await;
        let fork_id = format!("{session_id} fork");
        let (forked, deleted) =
            tokio::join!(fork(client, &session_id, &fork_id), client.delete_session(&session_id));

        deleted.unwrap();
        if forked.is_err() {
            assert!(matches!(reason(forked).as_str(), "session_deleted" | "session_not_found"));
        }
    };
    tokio::join!(writes, end);
}
