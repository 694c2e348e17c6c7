//! A backup with `pg_dump`, and a restore into a new deployment, by the commands of the manual.

use std::cell::Cell;
use std::path::Path;

use turnlog_client::v1::ReceiptStatus;
use turnlog_testbed::Database;

use super::*;
use crate::harness::{log, start_with};
use crate::runner::stage::{self, Chat, Stage, call, merged, office, say};

const SECRET_KEY: &str = "the key that is kept apart from the backup";

/// Runs the line of the manual that begins with `program`, from the folder of the server's own programs.
pub async fn as_in_manual(cluster: &Cluster, program: &str, folder: &Path, database_url: &str) {
    let manual = include_str!("../../../docs/operations/backup.md");
    let line = manual.lines().find(|line| line.starts_with(program)).unwrap();
    run_line(cluster, line, folder, database_url).await;
}

pub async fn run_line(cluster: &Cluster, line: &str, folder: &Path, database_url: &str) {
    let programs = texts(cluster, "SELECT setting FROM pg_config WHERE name = 'BINDIR'").await.remove(0);

    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]).current_dir(folder).env_clear().env("DATABASE_URL", database_url);
    let output = shell.env("PATH", format!("{programs}:/usr/bin:/bin")).output().await.unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

#[tokio::test]
async fn a_dump_taken_amid_writes_restores_to_a_deployment_that_goes_on() {
    let (folder, (_tools, spec)) = (tempfile::tempdir().unwrap(), office().await);
    let deployment = |workspaces: &str| {
        let workspaces = folder.path().join(workspaces);
        stage::cluster()
            .env("TURNLOG_SECRET_KEY", SECRET_KEY)
            .env("TURNLOG_WORKSPACE_DIR", workspaces.to_str().unwrap())
    };
    let (cluster, tenant) = start_with(deployment("workspaces")).await;
    let old = Stage::set(cluster, tenant.client).await;

    let write = call("w", "write", json!({"path": "a.txt", "content": "kept"}));
    let replies = [write, say("Written."), call("r", "read", json!({"path": "a.txt"})), say("Read.")];
    let chat = old.chat(merged(spec, json!({"tools": ["read", "write"]})), replies).await;
    chat.good_turn("Write").await;
    converse(&old.client, "s", "one").await;

    let is_dumped = Cell::new(false);
    let dump = async {
        as_in_manual(&old.cluster, "pg_dump ", folder.path(), old.cluster.database_url()).await;
        as_in_manual(&old.cluster, "tar --create", folder.path(), "").await;
        is_dumped.set(true);
    };
    let writes = async {
        for number in (0..).take_while(|_| !is_dumped.get()) {
            old.client.append("s", Producer::new(&format!("{number}")).turn("More?", "More.")).await.unwrap();
        }
    };
    tokio::join!(writes, dump);

    let database = Database::create().await.unwrap();
    std::fs::remove_dir_all(folder.path().join("workspaces")).unwrap();
    as_in_manual(&old.cluster, "pg_restore ", folder.path(), database.url()).await;
    as_in_manual(&old.cluster, "tar --extract", folder.path(), "").await;

    let new = deployment("workspaces").env("DATABASE_URL", database.url()).start().await.unwrap();
    let client = new.client(&tenant.api_key).unwrap();
    assert_sound(&new).await;

    let (restored, whole) = (log(&client, "s").await, log(&old.client, "s").await);
    assert!(restored.len() >= conversation("one").len() && whole.starts_with(&restored));
    let receipts = client.append("s", conversation("one")).await.unwrap().receipts;
    assert!(receipts.iter().all(|receipt| receipt.status() == ReceiptStatus::Duplicate));

    // The turn needs the agent, the secret that its tool server asks for, and the workspace.
    let chat = Chat { client, ..chat };
    chat.good_turn("Read").await;
    assert_eq!(chat.results().await[1], "kept");
}
