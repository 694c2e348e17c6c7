//! The room that a workspace has on disk.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde_json::json;
use turnlog_client::v1::GetQuotasRequest;
use turnlog_testbed::{Builder, Service};
use walkdir::WalkDir;

use super::stage::{Chat, Stage, call, cluster, say};
use crate::harness::eventually;
use crate::metrics::value;

const MIB: u64 = 1 << 20;

async fn stage_in(folder: &Path, builder: Builder) -> Stage {
    Stage::on(builder.env("TURNLOG_WORKSPACE_DIR", folder.to_str().unwrap())).await
}

/// A session whose model runs one of these commands in each turn.
async fn shell_chat(stage: &Stage, commands: &[&str]) -> Chat {
    let turn = |command| [call("c", "shell", json!({"command": command})), say("Done.")];
    stage
        .chat(
            json!({"tools": ["shell"], "policy": {"*": "TOOL_POLICY_ALLOW"}}),
            commands.iter().flat_map(turn),
        )
        .await
}

async fn next_result(chat: &Chat) -> String {
    chat.good_turn("Go").await;
    chat.results().await.pop().unwrap()
}

fn size_bytes(folder: &Path) -> u64 {
    let entries = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().metadata().unwrap());
    entries.filter(|entry| entry.is_file()).map(|file| file.blocks() * 512).sum()
}

#[tokio::test]
async fn a_command_cannot_leave_more_than_the_cap_however_it_writes_and_old_files_stay_whole() {
    let folder = tempfile::tempdir().unwrap();
    let stage = stage_in(folder.path(), cluster().env("TURNLOG_WORKSPACE_MIB", "8")).await;

    for flood in [
        "head -c 100M /dev/zero > out/big",
        "head -c 8000K /dev/zero > out/nearly",
        "head -c 100M /dev/zero | split -b 1M - out/",
        "for n in $(seq 20); do fallocate -l 4M out/$n; done",
        "mkdir out/hidden; head -c 100M /dev/zero | split -b 1M - out/hidden/; chmod 0 out/hidden",
    ] {
        let commands =
            ["mkdir out; echo precious > old", flood, "chmod -R u+rwx out; rm -r out; cp old new; cat new"];
        let chat = shell_chat(&stage, &commands).await;
        next_result(&chat).await;

        let result = next_result(&chat).await;
        assert!(result.contains("the workspace is full: TURNLOG_WORKSPACE_MIB"), "{flood}: {result}");
        assert!((4 * MIB..=8 * MIB + MIB / 8).contains(&size_bytes(folder.path())), "{flood}");
        assert_eq!(next_result(&chat).await, "precious\n", "{flood}");
    }

    let runner = stage.cluster.replica(Service::AgentRunner, 0);
    let free_bytes = value(runner, "turnlog_workspace_volume_free_bytes", &[]).await;
    assert!(0.0 < free_bytes && free_bytes < value(runner, "turnlog_workspace_volume_size_bytes", &[]).await);
}

#[tokio::test]
async fn workspaces_count_toward_stored_bytes_until_their_sessions_are_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let stage =
        stage_in(folder.path(), cluster().env("TURNLOG_DEFAULT_QUOTAS", "stored_bytes=10485760")).await;
    let stored_bytes = async || {
        let report = stage.client.admin().get_quotas(GetQuotasRequest {}).await.unwrap().into_inner().report;
        report.unwrap().used.unwrap().stored_bytes.unwrap()
    };

    let first = shell_chat(&stage, &["head -c 6M /dev/zero > file; echo written"]).await;
    assert_eq!(next_result(&first).await, "written\n");
    eventually("the workspace to count", async || (stored_bytes().await >= 6 * MIB).then_some(())).await;

    let second = shell_chat(&stage, &["head -c 6M /dev/zero > file"]).await;
    let result = next_result(&second).await;
    assert!(result.contains("the workspace is full: the tenant's stored_bytes"), "{result}");
    assert!(size_bytes(folder.path()) <= 10 * MIB);

    stage.client.delete_session(&first.id).await.unwrap();
    eventually("the room to come back", async || (stored_bytes().await < 5 * MIB).then_some(())).await;
}
