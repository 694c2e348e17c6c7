//! The recorder, as an agent at a shell meets it.

mod exec;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::join_all;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use turnlog_client::v1::{MessageKind, RunStatus};
use turnlog_testbed::Service;
use walkdir::WalkDir;

use crate::cli::user::{Outcome, User, bare_command, finish};
use crate::harness::{cluster, eventually, history};

pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe and the rest of a picture";

/// A folder to work in, and whoever works there. With no user, no server is known.
pub struct Desk {
    user: Option<User>,
    folder: TempDir,
}

impl Desk {
    pub fn new(user: Option<&User>) -> Desk {
        let desk = Desk { user: user.cloned(), folder: TempDir::new().unwrap() };
        fs::write(desk.path("shot.png"), PNG).unwrap();
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.user.as_ref().map_or(bare_command(arguments), |user| user.command(arguments));
        command.current_dir(&self.folder).env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Outcome {
        finish(&mut self.command(arguments), b"").await
    }

    pub async fn record(&self, arguments: &[&str]) -> String {
        self.run(&[&["record"], arguments].concat()).await.success().trim().to_owned()
    }

    /// Stops the recording, and gives its folder.
    pub async fn stop(&self) -> PathBuf {
        Path::new(&self.record(&["stop"]).await).parent().unwrap().to_owned()
    }

    /// Waits until the spool is empty. On a busy machine, any one command may give up on the server.
    async fn flush(&self) {
        let is_sent = async || self.run(&["record", "status"]).await.stderr.is_empty().then_some(());
        eventually("the spool to empty", is_sent).await;
    }

    pub async fn export(&self, session_id: &str) -> PathBuf {
        self.flush().await;
        let folder = TempDir::new_in(&self.folder).unwrap().keep();
        self.run(&["export", session_id, "-f", "recording", "--out", folder.to_str().unwrap()])
            .await
            .success();
        folder
    }
}

/// Every file under a folder, by its path within it.
pub fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let paths = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    paths.filter(|path| path.is_file()).map(|path| (name(&path), fs::read(&path).unwrap())).collect()
}

pub fn actions(folder: &Path) -> Vec<Value> {
    let lines = fs::read_to_string(folder.join("actions.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn dates(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("state/session.json")).unwrap()).unwrap()
}

fn names(folder: &Path) -> Vec<Value> {
    actions(folder).iter().map(|action| action["cmd"].clone()).collect()
}

#[tokio::test]
async fn a_recording_is_a_session_whose_export_is_the_folder_that_stop_wrote() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let desk = Desk::new(Some(&user));

    let session_id = desk.record(&["start"]).await;
    desk.run(&["record", "start"]).await.fails_with(&[&session_id, "already active"]);
    let args = "{\"zz\":1,\n\"a\":2.0}";
    desk.record(&["action", "click", "--args", args, "--result", "-1", "--shot", "shot.png"]).await;
    desk.record(&["action", "../../a\n# b", "--shot", "shot.png"]).await;

    let base64 = BASE64_STANDARD.encode(PNG);
    for input in [PNG, base64.as_bytes(), format!("base64:{}\n{}\n", &base64[..9], &base64[9..]).as_bytes()] {
        finish(&mut desk.command(&["record", "shot", "-"]), input).await.success();
    }
    finish(&mut desk.command(&["record", "shot", "-"]), b"GIF89a").await.fails_with(&["not a PNG"]);
    assert_eq!(desk.run(&["record", "action", "click", "--args", "{"]).await.code, Some(2));

    desk.flush().await;
    assert!(
        desk.record(&["status"]).await.starts_with(&format!("active {session_id}: 5 actions, 0 waiting"))
    );
    let folder = desk.stop().await;
    assert!(folder.ends_with(format!(".turnlog/recordings/{session_id}")));

    let written = files(&folder);
    let screenshots: Vec<_> =
        written.iter().filter(|(_, bytes)| *bytes == PNG).map(|(name, _)| name).collect();
    let expected = ["001_click", "002_______a___b", "003_screenshot", "004_screenshot", "005_screenshot"];
    assert_eq!(screenshots, expected.map(|name| format!("screenshots/{name}.png")).each_ref());
    assert!(String::from_utf8_lossy(&written["actions.jsonl"]).contains(r#"{"zz":1, "a":2.0},"result":-1,"#));

    let summary = String::from_utf8_lossy(&written["summary.md"]);
    assert!(summary.contains("- Actions: 5\n- Screenshots: 5\n") && summary.contains("\n2. ../../a # b ("));
    assert_eq!(files(&desk.export(&session_id).await), written);

    let kinds: Vec<_> = history(&user.client, &session_id).await.iter().map(|entry| entry.kind()).collect();
    assert_eq!(kinds, [MessageKind::Action; 5]);
    assert_eq!(user.runs(&session_id).await[0].status(), RunStatus::Completed);
}

#[tokio::test]
async fn an_empty_recording_and_an_abandoned_one_have_their_dates() {
    let cluster = cluster().start().await.unwrap();
    let desk = Desk::new(Some(&User::new(&cluster).await));

    desk.record(&["start"]).await;
    let empty = desk.stop().await;
    assert!(actions(&empty).is_empty() && dates(&empty)["started_at"].is_string());
    assert!(dates(&empty)["ended_at"].is_string());

    let session_id = desk.record(&["start"]).await;
    desk.record(&["action", "wait"]).await;
    let abandoned = desk.export(&session_id).await;
    assert_eq!(dates(&abandoned)["ended_at"].as_str().unwrap(), actions(&abandoned)[0]["ts"]);
}

#[tokio::test]
async fn with_no_active_recording_nothing_is_written_and_the_commands_say_so() {
    let desk = Desk::new(None);

    for arguments in [&["record", "action", "click"][..], &["record", "shot", "shot.png"]] {
        let outcome = desk.run(arguments).await;
        assert!(outcome.code == Some(0) && outcome.stderr.contains("no active recording"), "{outcome:?}");
    }
    assert!(desk.record(&["status"]).await.contains("no active recording"));
    desk.run(&["record", "stop"]).await.fails_with(&["no active recording"]);
    assert!(!desk.path(".turnlog").exists());
}

#[tokio::test]
async fn what_is_recorded_while_the_server_is_away_arrives_once_and_in_order() {
    let mut cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let desk = Desk::new(Some(&user));

    cluster.replica(Service::Ingest, 0).kill().await;
    let first_id = desk.record(&["start"]).await;
    desk.record(&["action", "a", "--shot", "shot.png"]).await;
    let first = desk.stop().await;
    let second_id = desk.record(&["start"]).await;
    desk.record(&["action", "b"]).await;
    assert!(desk.record(&["status"]).await.contains(&format!("stopped {first_id}: 1 action, 1 waiting")));

    // A frozen server takes the connection, and may act on a request whose sender has given up.
    cluster.restart(Service::Ingest, 0).await.unwrap();
    cluster.replica(Service::Ingest, 0).pause();
    desk.record(&["action", "c"]).await;
    cluster.replica(Service::Ingest, 0).resume();

    // A recorder that crashed left half a line, and another never noted what it had sent.
    let before_sending = fs::read(desk.path(".turnlog/spool.json")).unwrap();
    desk.flush().await;
    fs::write(desk.path(".turnlog/spool.json"), before_sending).unwrap();
    let path = desk.path(&format!(".turnlog/recordings/{second_id}/actions.jsonl"));
    fs::write(&path, fs::read_to_string(&path).unwrap() + r#"{"ts":"2026-"#).unwrap();

    desk.record(&["action", "d"]).await;
    let second = desk.stop().await;
    assert_eq!(names(&second), ["b", "c", "d"]);
    assert_eq!(files(&desk.export(&first_id).await), files(&first));
    assert_eq!(files(&desk.export(&second_id).await), files(&second));
    assert_eq!(desk.record(&["status"]).await, "no active recording in this folder");
}

#[tokio::test]
async fn parallel_recorders_lose_nothing() {
    let cluster = cluster().start().await.unwrap();
    let desk = Desk::new(Some(&User::new(&cluster).await));
    let session_id = desk.record(&["start"]).await;

    let recorder = async |name: &str| {
        for step in ["0", "1", "2", "3"] {
            desk.record(&["action", name, "--args", step, "--shot", "shot.png"]).await;
        }
    };
    let recorders = ["a", "b", "c", "d", "e", "f"];
    join_all(recorders.map(recorder)).await;
    let folder = desk.stop().await;

    for name in recorders {
        let own = actions(&folder).into_iter().filter(|action| action["cmd"] == name);
        assert_eq!(own.map(|action| action["args"].clone()).collect::<Value>(), json!([0, 1, 2, 3]));
    }
    assert_eq!(files(&desk.export(&session_id).await), files(&folder));
}

#[tokio::test]
async fn a_wrong_key_is_told_and_a_server_that_lacks_the_beginning_gets_it_all() {
    let cluster = cluster().start().await.unwrap();
    let mut desk = Desk::new(Some(&User::new(&cluster).await));
    let session_id = desk.record(&["start"]).await;
    desk.record(&["action", "a"]).await;

    desk.run(&["record", "status", "--api-key", "wrong"]).await.fails_with(&["invalid_key", "kept here"]);

    desk.user = Some(User::new(&cluster).await);
    desk.record(&["action", "b"]).await;
    desk.stop().await;
    assert_eq!(names(&desk.export(&session_id).await), ["a", "b"]);
}

#[tokio::test]
async fn a_canceled_recording_is_kept_and_holds_up_no_other() {
    let cluster = cluster().start().await.unwrap();
    let desk = Desk::new(Some(&User::new(&cluster).await));
    let session_id = desk.record(&["start"]).await;
    desk.flush().await;
    desk.run(&["sessions", "cancel", &session_id]).await.success();

    desk.record(&["action", "late"]).await;
    let stopped = desk.run(&["record", "stop"]).await;
    stopped.fails_with(&["run_already_terminal", "kept here"]);
    assert_eq!(names(Path::new(stopped.stdout.trim()).parent().unwrap()), ["late"]);
    assert_eq!(desk.record(&["status"]).await, "no active recording in this folder");
}

#[tokio::test]
async fn an_export_replaces_the_recording_in_its_folder_unless_it_fails() {
    let cluster = cluster().start().await.unwrap();
    let desk = Desk::new(Some(&User::new(&cluster).await));
    let export = async |id: &str, format: &str| desk.run(&["export", id, "-f", format, "--out", "out"]).await;

    let mut folder = PathBuf::new();
    for name in ["old", "new"] {
        let session_id = desk.record(&["start"]).await;
        desk.record(&["action", name, "--shot", "shot.png"]).await;
        folder = desk.stop().await;
        desk.flush().await;
        assert_eq!(export(&session_id, "recording").await.success(), "out/summary.md\n");
        export(&session_id, "events").await.fails_with(&["--out", "recording"]);
    }

    export("nobody", "recording").await.fails_with(&["session_not_found"]);
    assert_eq!(files(&desk.path("out")), files(&folder));
}

#[tokio::test]
async fn an_export_says_so_if_it_has_no_actions() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let desk = Desk::new(Some(&user));
    user.import(&["--session", "talk"], r#"{"type":"RUN_ERROR"}"#).await.success();
    user.import(&["--session", "taps"], r#"{"ts":1,"cmd":"tap"}"#).await.success();

    for (session_id, is_told) in [("talk", true), ("taps", false)] {
        for options in [&[][..], &["--out", "out"]] {
            let outcome = desk.run(&[&["export", session_id, "-f", "recording"], options].concat()).await;
            assert_eq!((outcome.code, outcome.stderr.contains("no recorded actions")), (Some(0), is_told));
        }
    }
}
