//! `--replace`, and importing again into what an earlier release imported.

use serde_json::json;
use sqlx::Executor;
use turnlog_client::v1::{ApplyAgentRequest, SendMessageRequest};
use turnlog_testbed::Cluster;

use super::cases::assert_once_in_order;
use super::recorded;
use crate::cli::user::User;
use crate::harness::{cluster, connect, history, parse, text};

const REWIND: &str = "ebd1fdf7-4d5e-5fc3-b9be-4ac5d29c0580";
const QUEUED: &str = "cc11bc51-0724-5ba2-b22d-3ad4247ced05";
const ADVICE: &str = "--replace would give it more";

/// Gives every session the edition of release 0.1.0. Of a field that is encoded twice, the last counts.
async fn age(cluster: &Cluster) {
    connect(cluster).await.execute(r"UPDATE sessions SET header = header || '\x4000'::bytea").await.unwrap();
}

async fn said(user: &User, session_id: &str) -> String {
    history(&user.client, session_id).await.iter().map(text).collect()
}

/// A turn that follows all of a transcript.
fn later_turn(session_id: &str) -> String {
    let row = |kind: &str, words: &str, second: u32| {
        let message = json!({"content": words, "stop_reason": "end_turn"});
        let time = format!("2026-04-01T00:00:0{second}.000Z");
        format!(
            "{}\n",
            json!({"type": kind, "sessionId": session_id, "uuid": kind, "timestamp": time, "message": message})
        )
    };
    row("user", "Thanks.", 1) + &row("assistant", "Welcome.", 2)
}

#[tokio::test]
async fn importing_again_doubles_nothing_keeps_what_is_new_and_says_when_replacing_gives_more() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let cases = [
        (
            "claude-rewind",
            REWIND,
            ["SQLite.", "Dropped it.", "Index added."],
            ["SQLite.", "an index", "Index added."],
        ),
        ("claude-queued", QUEUED, ["Tidy the", "tidied", "Done"], ["tidied", "Leave vendor", "Done"]),
    ];

    for (name, session_id, before, after) in cases {
        let input = recorded(&format!("cases/{name}/{session_id}.jsonl"));
        // Release 0.1.0 read neither of these.
        let as_read = input.replace("parentUuid", "unread").replace("queue-operation", "unread");
        user.import(&[], &as_read).await.success();
        age(&cluster).await;
        assert!(!user.import(&[], &as_read).await.stderr.contains(ADVICE));

        let grown = input + &later_turn(session_id);
        age(&cluster).await;
        let again = user.import(&[], &grown).await;
        assert!(again.code == Some(0) && again.stderr.contains(ADVICE), "{again:?}");
        assert_once_in_order(
            &said(&user, session_id).await,
            &[&before[..], &["Thanks.", "Welcome."]].concat(),
        );

        user.import(&["--replace"], &grown).await.success();
        let remade = said(&user, session_id).await;
        assert_once_in_order(&remade, &[&after[..], &["Thanks.", "Welcome."]].concat());
        assert!(!remade.contains("Dropped it."));
        assert!(user.import(&[], &grown).await.stderr.contains(" 0 new events"));
    }
}

#[tokio::test]
async fn replacing_deletes_once_keeps_the_owner_and_refuses_to_lose_what_no_input_has() {
    let (cluster, folder) = (cluster().start().await.unwrap(), tempfile::tempdir().unwrap());
    let user = User::new(&cluster).await;
    let first = recorded(&format!("cases/claude-queued/{QUEUED}.jsonl"));
    super::write(&folder.path().join("1.jsonl"), &first);
    super::write(&folder.path().join("2.jsonl"), later_turn(QUEUED));
    let replace = async || user.run(&["import", "--replace", folder.path().to_str().unwrap()]).await;

    user.import(&[], &first).await.success();
    user.append(
        QUEUED,
        [json!({"sessionUpdated": {"endUser": "ada", "labels": {"values": {"team": "red"}}}})],
    )
    .await;
    replace().await.success();

    assert_once_in_order(&said(&user, QUEUED).await, &["Tidy the imports.", "Welcome."]);
    let session = user.client.get_session(QUEUED).await.unwrap();
    assert_eq!((session.end_user.as_str(), session.labels["team"].as_str()), ("ada", "red"));
    let audit = user.run(&["audit", "--json"]).await.success();
    assert_eq!(audit.matches("DeleteSession").count(), 1, "{audit}");

    let other_source = recorded("cases/codex-rollback/rollout.jsonl");
    user.import(&["--replace", "--session", QUEUED], other_source).await.fails_with(&["delete it first"]);

    let agent = json!({"name": "helper", "spec": {}});
    user.client.admin().apply_agent(parse::<ApplyAgentRequest>(agent)).await.unwrap();
    let message = json!({"sessionId": QUEUED, "agent": "helper", "parts": [{"text": "Sent here."}]});
    user.client.control().send_message(parse::<SendMessageRequest>(message)).await.unwrap();
    replace().await.fails_with(&["sent to it here"]);
    assert_once_in_order(&said(&user, QUEUED).await, &["Tidy the imports.", "Sent here."]);
}
