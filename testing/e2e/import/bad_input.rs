//! Bad input names its cause, and loses nothing that was stored before it.

use std::fs;

use serde_json::json;
use turnlog_client::v1::RunStatus;
use turnlog_core::limits;

use super::{post, recording};
use crate::cli::user::User;
use crate::harness::{cluster, history, log};

fn trace() -> String {
    fs::read_to_string(recording("ksadk/text.jsonl")).unwrap()
}

#[tokio::test]
async fn a_broken_line_or_file_is_located_and_the_rest_is_imported() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    user.import(&["--session", "clean"], trace()).await.success();

    let mut lines: Vec<String> = trace().lines().map(String::from).collect();
    lines.insert(2, r#"{"event_type": "item.upd"#.into());
    let folder = tempfile::tempdir().unwrap();
    let [broken, missing] =
        ["broken.jsonl", "missing"].map(|name| format!("{}/{name}", folder.path().display()));
    fs::write(&broken, lines.join("\n")).unwrap();

    let outcome = user.run(&["import", &missing, &broken, "--session", "command"]).await;
    outcome.fails_with(&[&format!("{missing}: "), "No such file"]);
    outcome.fails_with(&[&format!("{broken}:3: invalid_json: ")]);
    assert_eq!(outcome.stdout, "command\n");

    let (status, body) = post(&user, &[("session", "http")], lines.join("\n")).await;
    assert_eq!((status, &body["reason"]), (400, &json!("invalid_json")), "{body}");
    assert!(body["message"].as_str().unwrap().contains("line 3"), "{body}");

    for session_id in ["command", "http"] {
        assert_eq!(user.export(session_id, "messages").await, user.export("clean", "messages").await);
    }
}

#[tokio::test]
async fn a_wrong_name_key_tenant_or_dialect_is_named_and_changes_nothing() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    user.import(&["--session", "s"], trace()).await.success();
    let before = log(&user.client, "s").await;

    user.import(&["--source", "nonesuch"], trace()).await.fails_with(&[
        "unknown_source",
        "nonesuch",
        "opencode",
    ]);
    user.import(&[], "{\"hello\": 1}\n").await.fails_with(&["unknown_source"]);
    let (status, body) = post(&user, &[("source", "nonesuch")], trace()).await;
    assert_eq!((status, &body["reason"]), (400, &json!("unknown_source")));

    user.run(&["export", "s", "--format", "pdf"]).await.fails_with(&["unknown_format", "pdf", "markdown"]);

    let opencode = fs::read(recording("opencode/text.sse")).unwrap();
    user.import(&["--session", "s"], opencode).await.fails_with(&["source_mismatch", "--session"]);

    let stranger = User { key: "not-a-key".into(), ..user.clone() };
    stranger.import(&["--session", "s"], trace()).await.fails_with(&["invalid_key"]);
    stranger.run(&["export", "s", "--format", "events"]).await.fails_with(&["invalid_key"]);
    let (status, body) = post(&stranger, &[], trace()).await;
    assert_eq!((status, &body["reason"]), (401, &json!("invalid_key")));

    let neighbour = User::new(&cluster).await;
    for arguments in
        [&["export", "s", "-f", "events"][..], &["sessions", "show", "s"], &["sessions", "cancel", "s"]]
    {
        neighbour.run(arguments).await.fails_with(&["session_not_found"]);
    }
    neighbour.import(&["--session", "s"], fs::read(recording("ksadk/failed.jsonl")).unwrap()).await.success();

    assert_eq!(log(&user.client, "s").await, before);
}

#[tokio::test]
async fn an_oversize_event_names_its_limit_and_a_mended_file_completes_the_run() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;

    let input = |text: &str, detail: &str| {
        let parts = json!([{"text": text}]);
        let events = [
            json!({"runStarted": {}}),
            json!({"itemStarted": {"itemId": "m", "kind": "ITEM_KIND_MESSAGE", "parts": [{"text": "Kept"}]}}),
            json!({"itemCompleted": {"itemId": "m", "snapshot": {"parts": parts}}, "source": {"metadata": detail}}),
            json!({"runCompleted": {}}),
        ];
        let line = |(number, mut event): (u32, serde_json::Value)| {
            (event["eventId"], event["runId"]) = (json!(format!("e{number}")), json!("r"));
            format!("{event}\n")
        };
        (1..).zip(events).map(line).collect::<String>()
    };
    let past = |limit: limits::Limit| "x".repeat(limit.max + 1);

    let cases = [
        (limits::EVENT_BYTES, input("", &json!({"note": past(limits::EVENT_BYTES)}).to_string())),
        (limits::PART_BYTES, input(&past(limits::PART_BYTES), "")),
    ];
    for (limit, oversize) in cases {
        let options = ["--session", limit.name];
        user.import(&options, oversize).await.fails_with(&["stdin:3: limit_exceeded: ", limit.name]);
        assert_eq!(history(&user.client, limit.name).await[0].parts[0].payload(), "Kept");

        user.import(&options, input("Kept whole", "")).await.success();
        assert_eq!(user.runs(limit.name).await[0].status(), RunStatus::Completed);
    }
}

#[tokio::test]
async fn a_file_that_has_lost_the_name_of_its_session_is_reported_and_can_be_given_one() {
    let cluster = cluster().start().await.unwrap();
    let (user, folder) = (User::new(&cluster).await, tempfile::tempdir().unwrap());

    for (name, answer, run_count) in [
        ("codex/command.rollout.jsonl", "High tide", 1),
        ("codex/command.jsonl", "High tide", 1),
        ("ag-ui/interrupt.sse", "Watered.", 2),
    ] {
        let input = fs::read_to_string(recording(name)).unwrap();
        let session_id = name.replace('/', "-");
        let path = format!("{}/{session_id}", folder.path().display());
        fs::write(&path, format!("{}{}", &input[..20], &input[input.find('\n').unwrap()..])).unwrap();

        let broken_line = format!("{path}:1: invalid_json");
        let in_folder = user.run(&["import", folder.path().to_str().unwrap()]).await;
        in_folder.fails_with(&[&broken_line]);
        in_folder.fails_with(&[&path, "give it a --session"]);

        let named = user.run(&["import", &path, "--session", &session_id]).await;
        named.fails_with(&[&broken_line]);
        named.fails_with(&["had 1 problem"]);
        assert!(user.export(&session_id, "markdown").await.contains(answer), "{name}");
        assert_eq!(user.runs(&session_id).await.len(), run_count, "{name}");
        fs::remove_file(path).unwrap();
    }
}
