//! Codex's older rollouts: those that it has compressed, and those from before `session_meta`.

use serde_json::json;

use super::{import, recorded, session_of, write};
use crate::cli::user::User;
use crate::harness::{cluster, history, text};

#[tokio::test]
async fn a_compressed_rollout_is_the_same_as_a_plain_one_and_a_damaged_one_is_named() {
    let (cluster, folder) = (cluster().start().await.unwrap(), tempfile::tempdir().unwrap());
    let user = User::new(&cluster).await;
    let rollout = recorded("codex/text.rollout.jsonl");
    let compressed = zstd::encode_all(rollout.as_bytes(), 0).unwrap();
    let path = folder.path().join("2026/rollout.jsonl.zst");

    write(&path, &compressed);
    assert_eq!(import(&user, &folder).await.success().trim(), session_of("codex/text"));
    for again in [import(&user, &path).await, user.import(&[], &rollout).await] {
        assert!(again.code == Some(0) && again.stderr.contains(" 0 new events"), "{again:?}");
    }

    write(&path, &compressed[..compressed.len() / 2]);
    import(&user, &folder).await.fails_with(&["rollout.jsonl.zst", "incomplete frame"]);
    write(&path, zstd::encode_all(&b"{}\n"[..], 0).unwrap());
    import(&user, &path).await.fails_with(&["rollout.jsonl.zst", "no source recognises"]);
}

#[tokio::test]
async fn a_rollout_from_before_session_meta_keeps_turns_that_say_the_same() {
    let (cluster, folder) = (cluster().start().await.unwrap(), tempfile::tempdir().unwrap());
    let user = User::new(&cluster).await;

    let message =
        |role, words| json!({"type": "message", "id": null, "role": role, "content": [{"text": words}]});
    let turn = [
        json!({"record_type": "state"}),
        message("user", "How warm?"),
        message("assistant", "Nine degrees."),
    ];
    let header = json!({"id": "shed", "timestamp": "2025-08-14T09:30:00.000Z", "instructions": null});
    let rows = [&header].into_iter().chain(&turn).chain(&turn);
    write(&folder.path().join("rollout.jsonl"), rows.map(|row| format!("{row}\n")).collect::<String>());

    for _ in 0..2 {
        assert_eq!(import(&user, &folder).await.success().trim(), "shed");
        let said: Vec<String> = history(&user.client, "shed").await.iter().map(text).collect();
        assert_eq!(said, ["How warm?", "Nine degrees."].repeat(2));
    }
    assert_eq!(user.runs("shed").await.len(), 2);
}
