//! The queries as commands.

use serde_json::{Value, json};

use super::{say, session_event, settle, spending};
use crate::cli::user::{User, finish};
use crate::harness::cluster;

/// Runs a command line that has no quoting, and gives its output with the columns closed up.
async fn lines(user: &User, line: &str) -> Vec<String> {
    let output = user.run(&line.split(' ').collect::<Vec<_>>()).await.success();
    output.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[tokio::test]
async fn each_query_has_a_command() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    say(&user.client, "s", "1", "Which bird?", "A \u{1b}[31mheron,\n東京の.").await;
    let mut events = spending("2", "m", "2026-01-01T12:00:00Z", json!({"inputTokens": 10, "costUsd": 0.5}));
    events.push(session_event("who", json!({"sessionUpdated": {"labels": {"values": {"team": "a=b"}}}})));
    user.client.append("s", events).await.unwrap();
    let saved =
        json!({"continuationId": "c", "kind": "CONTINUATION_KIND_GRAPH_CHECKPOINT", "resumable": true});
    user.append("graph", [json!({"runStarted": {}}), json!({"continuationCreated": saved})]).await;
    settle(&user.client, &["s", "graph"]).await;

    for (filters, expected) in [("--label team=a=b --since 7d", "s idle"), ("--status busy", "graph busy")] {
        let listed = lines(&user, &format!("sessions list {filters}")).await;
        assert!(listed.len() == 2 && listed[1].starts_with(expected), "{listed:?}");
    }
    assert_eq!(lines(&user, "sessions list --before 2020-01-01T09:00Z").await, [""; 0]);
    assert_eq!(user.run(&["sessions", "list", "--since", "2026-01-01T09:00"]).await.code, Some(2));

    let found = lines(&user, "sessions search 東京").await;
    assert!(
        found.len() == 2 && found[1].starts_with("s 4 assistant A ") && !found[1].contains('\u{1b}'),
        "{found:?}"
    );
    assert_eq!(lines(&user, "usage --since 2026-01-01").await[1], "2026-01-01 m 10 0 0 0 0 10 $0.5000");
    assert_eq!(lines(&user, "usage --by session --before 2026-01-01").await, [""; 0]);
    assert_eq!(lines(&user, "sessions checkpoints graph").await[1], "2 c r yes");

    let shown: Value = serde_json::from_str(&lines(&user, "sessions show s --at 3 --json").await[0]).unwrap();
    assert_eq!((&shown["session"]["headSeq"], shown["messages"].as_array().unwrap().len()), (&json!("3"), 1));
    assert_eq!(lines(&user, "export s --format events --at 3").await.len(), 3);
    user.run(&["export", "s", "--format", "events", "--at", "99"])
        .await
        .fails_with(&["99", "newest event is 11"]);

    let forked = lines(&user, "sessions fork s --at 3").await.remove(0);
    assert!(
        lines(&user, &format!("sessions show {forked}")).await.contains(&"Forked from s at seq 3".to_owned())
    );
    user.run(&["sessions", "fork", "s", "graph"]).await.fails_with(&["already a session", "graph"]);

    let rebuilt =
        finish(user.command(&["admin", "rebuild"]).env("TURNLOG_ADMIN_KEY", cluster.admin_key()), b"").await;
    assert!(rebuilt.stderr.contains("of 3 sessions"), "{rebuilt:?}");
    assert_eq!(rebuilt.success(), "Rebuilt 3 sessions.\n");
}
