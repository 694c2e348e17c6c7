//! Whole folders of history, imported once or followed.

mod cases;
mod follow;
mod old_rollouts;
mod recordings;
mod replace;
mod sub_agents;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use crate::cli::user::{Outcome, User};
use crate::harness::cluster;
use crate::import::recording;

fn recorded(name: &str) -> String {
    fs::read_to_string(recording(name)).unwrap()
}

fn session_of(scenario: &str) -> String {
    let truth: Value = serde_json::from_str(&recorded(&format!("{scenario}.truth.json"))).unwrap();
    truth["session_id"].as_str().unwrap().to_owned()
}

fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

async fn import(user: &User, path: impl AsRef<Path>) -> Outcome {
    user.run(&["import", path.as_ref().to_str().unwrap()]).await
}

/// A Claude Code session with one sub-agent, and where its files lie under `~/.claude/projects`.
struct Family {
    session_id: String,
    parent: (PathBuf, String),
    meta: (PathBuf, String),
    child: (PathBuf, String),
}

impl Family {
    fn new(folder: &Path, scenario: &str) -> Family {
        let file = |suffix: &str| recorded(&format!("claude-code/{scenario}.{suffix}"));
        let (session_id, rows) =
            (session_of(&format!("claude-code/{scenario}")), file("child.transcript.jsonl"));
        let first_row: Value = serde_json::from_str(rows.lines().next().unwrap()).unwrap();

        let stem = folder.join("-srv-demo-project").join(&session_id);
        let child = stem.join(format!("subagents/agent-{}.jsonl", first_row["agentId"].as_str().unwrap()));
        Family {
            session_id,
            parent: (stem.with_extension("jsonl"), file("transcript.jsonl")),
            meta: (child.with_extension("meta.json"), file("child.meta.json")),
            child: (child, rows),
        }
    }

    fn write_all(&self) {
        for (path, content) in [&self.meta, &self.child, &self.parent] {
            write(path, content);
        }
    }

    /// The times of the rows of conversation, in order.
    fn times(&self) -> Vec<String> {
        let rows = self.parent.1.lines().chain(self.child.1.lines());
        let mut times: Vec<_> = rows.filter_map(time_of_message).collect();
        times.sort();
        times
    }

    /// Writes the files as they were just before the message at `time`.
    fn write_before(&self, time: &str) {
        for (path, rows) in [&self.child, &self.parent] {
            let is_before = |row: &&str| time_of_message(row).is_none_or(|written| *written < *time);
            write(path, rows.split_inclusive('\n').take_while(is_before).collect::<String>());
        }
        write(&self.meta.0, &self.meta.1);
    }
}

fn time_of_message(row: &str) -> Option<String> {
    let row: Value = serde_json::from_str(row).unwrap();
    row["timestamp"]
        .as_str()
        .filter(|_| row["type"] == "user" || row["type"] == "assistant")
        .map(str::to_owned)
}

#[tokio::test]
async fn a_history_folder_is_counted_as_new_then_as_known_and_other_files_are_skipped() {
    let cluster = cluster().start().await.unwrap();
    let (user, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
    let at = |name: &str| folder.path().join(name);

    let family = Family::new(&at("claude"), "subagent");
    family.write_all();
    write(&at("codex/2026/12/25/rollout.jsonl"), recorded("codex/command.rollout.jsonl"));
    write(&at("opencode/reasoning.sse"), recorded("opencode/reasoning.sse"));
    write(&at("claude/text.truth.json"), recorded("claude-code/text.truth.json"));
    write(&at("empty.jsonl"), "");
    write(&at("picture.png"), crate::record::PNG);
    std::os::unix::fs::symlink(folder.path(), at("loop")).unwrap();

    let first = import(&user, &folder).await;
    let (_, counts) = first.stderr.split_once("3 files read and 4 skipped: ").expect(&first.stderr);
    let (new_count, rest) = counts.split_once(" new events, 0 known, ").unwrap();
    assert!(rest.ends_with("(claude-code, codex, opencode, 3 sessions)\n"), "{rest}");

    let again = import(&user, &folder).await;
    assert!(again.stderr.contains(&format!("0 new events, {new_count} known")), "{again:?}");
    assert_eq!((again.stdout.lines().count(), again.stdout.lines().next()), (3, Some(&*family.session_id)));
    assert_eq!(first.success(), again.success());

    let path = folder.path().to_str().unwrap();
    assert_eq!(user.run(&["import", path, "--source", "codex"]).await.success().lines().count(), 1);
    user.run(&["import", path, "--source", "codx"]).await.fails_with(&["unknown_source"]);
    user.run(&["import", path, "--session", "one"]).await.fails_with(&["many sessions"]);

    let shown = user.run_in_terminal(&format!("TERM=xterm $TURNLOG import {path}")).await.success();
    assert!(shown.contains("iB read"), "no progress bar in {shown:?}");
}

#[tokio::test]
async fn a_broken_line_is_told_by_its_file_and_number_and_the_rest_is_imported() {
    let cluster = cluster().start().await.unwrap();
    let (user, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
    let mut family = Family::new(folder.path(), "subagent");

    let break_line = |rows: &str, number: usize| {
        let mut rows: Vec<_> = rows.split_inclusive('\n').collect();
        rows.insert(number - 1, "{\"type\":\"assis\n");
        rows.concat()
    };
    let last_number = family.parent.1.lines().count();
    family.parent.1 = break_line(&family.parent.1, last_number);
    family.child.1 = break_line(&family.child.1, 3).trim_end().to_owned();
    family.write_all();

    let outcome = import(&user, &folder).await;
    outcome.fails_with(&[&format!("{}:{last_number}: invalid_json", family.parent.0.display())]);
    outcome.fails_with(&[&format!("{}:3: invalid_json", family.child.0.display())]);
    outcome.fails_with(&["the import had 2 problems"]);

    let export = user.export(&family.session_id, "markdown").await;
    assert!(
        export.contains("> There are 5 pears.") && export.contains("The helper found 5 pears."),
        "{export}"
    );
}
