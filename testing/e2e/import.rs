//! Real recordings, through the real services, by the command and by HTTP.

mod ag_ui;
mod bad_input;
mod codex;
mod ksadk;

use std::fs;
use std::path::{Path, PathBuf};

use futures::{StreamExt, stream};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use turnlog_client::v1::{
    Event, ImportProblem, ImportSummary, MessageKind, Role, RunStatus, SubscribeRequest,
};

use crate::cli::user::{User, read_until, wait};
use crate::harness::{cluster, history, http, log, soon, text};

pub fn recording(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testing/recordings").join(name)
}

/// The recordings of `kind` whose names have one of `endings`.
fn recordings(kind: &str, endings: &[&str]) -> Vec<PathBuf> {
    let paths = fs::read_dir(recording(kind)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| endings.iter().any(|ending| path.to_str().unwrap().ends_with(ending))).collect();
    paths.sort();
    assert!(paths.len() >= 20, "recordings are missing: {paths:?}");
    paths
}

fn opencode_recordings() -> Vec<PathBuf> {
    recordings("opencode", &[".sse", ".jsonl", ".export.json"])
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The `POST /v1/import` of `input`, and the status and body of its response.
async fn post(user: &User, query: &[(&str, &str)], input: impl Into<Vec<u8>>) -> (u16, Value) {
    let request = http().post(format!("{}/v1/import", user.url)).query(query).bearer_auth(&user.key);
    let response = request.body(input.into()).send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

#[derive(Clone, Copy, Debug)]
enum Route {
    Command,
    Http,
}

impl Route {
    /// Imports a file that must have no problem.
    async fn import(self, user: &User, path: &Path) -> ImportSummary {
        let summary = match self {
            Route::Command => {
                serde_json::from_str(&user.run(&["import", path.to_str().unwrap(), "--json"]).await.success())
            }
            Route::Http => {
                let (status, body) = post(user, &[], fs::read(path).unwrap()).await;
                assert_eq!(status, 200, "{path:?}: {body}");
                serde_json::from_value(body)
            }
        };
        let summary: ImportSummary = summary.unwrap();
        assert_eq!((summary.problem_count, &summary.problems[..]), (0, &[][..]), "{path:?}");
        summary
    }
}

/// How a session ended, by opencode's own final history.
#[derive(Debug, PartialEq)]
struct Ending {
    session_id: String,
    final_text: Option<String>,
    status: RunStatus,
}

impl Ending {
    /// Those of the sessions in a recording.
    fn all_in(path: &Path) -> Vec<Ending> {
        let name = path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
        let truths = ["truth", "second.truth"].map(|kind| path.with_file_name(format!("{name}.{kind}.json")));
        truths
            .iter()
            .filter(|truth| truth.exists())
            .map(|truth| Ending::in_truth(&read_json(truth)))
            .collect()
    }

    fn in_truth(truth: &Value) -> Ending {
        let last = truth.as_array().unwrap().last().unwrap();
        let answered = last["info"]["role"] == "assistant";
        let answer =
            last["parts"].as_array().unwrap().iter().rfind(|part| answered && part["type"] == "text");

        Ending {
            session_id: last["info"]["sessionID"].as_str().unwrap().into(),
            final_text: answer.map(|part| part["text"].as_str().unwrap().into()),
            status: match last["info"]["error"]["name"].as_str() {
                None if answered => RunStatus::Completed,
                Some("MessageAbortedError") => RunStatus::Canceled,
                _ => RunStatus::Failed,
            },
        }
    }

    async fn stored(user: &User, session_id: &str) -> Ending {
        let messages = history(&user.client, session_id).await;
        let answer = messages.iter().rfind(|message| {
            (message.kind(), message.role(), &*message.scope_id)
                == (MessageKind::Message, Role::Assistant, "")
        });

        Ending {
            session_id: session_id.into(),
            final_text: answer.map(text),
            status: user.runs(session_id).await.last().unwrap().status(),
        }
    }
}

#[tokio::test]
async fn each_opencode_recording_gives_its_truth_live_and_as_history_and_only_once() {
    let cluster = cluster().start().await.unwrap();

    for path in opencode_recordings() {
        for route in [Route::Command, Route::Http] {
            let user = User::new(&cluster).await;
            let truths = Ending::all_in(&path);
            let mut followers = Vec::new();
            for truth in &truths {
                let request = SubscribeRequest {
                    session_id: truth.session_id.clone(),
                    after_seq: 0,
                    ..Default::default()
                };
                followers.push(user.client.sessions().subscribe(request).await.unwrap().into_inner());
            }

            let first = route.import(&user, &path).await;
            assert_eq!((&*first.source, first.session_ids.len()), ("opencode", truths.len()), "{path:?}");

            let mut logs = Vec::new();
            for (truth, follower) in truths.iter().zip(followers) {
                assert_eq!(Ending::stored(&user, &truth.session_id).await, *truth, "{path:?} by {route:?}");

                let stored = log(&user.client, &truth.session_id).await;
                let followed =
                    follower.flat_map(|batch| stream::iter(batch.unwrap().events)).take(stored.len());
                assert_eq!(
                    soon("the follower", followed.collect::<Vec<Event>>()).await,
                    stored,
                    "{path:?} by {route:?}"
                );
                logs.push(stored);
            }

            let second = route.import(&user, &path).await;
            assert_eq!((second.stored_count, second.session_ids), (0, first.session_ids), "{path:?}");
            for (truth, stored) in truths.iter().zip(logs) {
                assert_eq!(log(&user.client, &truth.session_id).await, stored, "{path:?} by {route:?}");
            }
        }
    }
}

#[tokio::test]
async fn prefixes_and_then_the_whole_give_the_history_of_one_import() {
    let cluster = cluster().start().await.unwrap();

    for path in opencode_recordings() {
        let input = fs::read(&path).unwrap();
        let (at_once, in_steps) = (User::new(&cluster).await, User::new(&cluster).await);

        for quarters in 1..4 {
            let in_mid_line = input.len() * quarters / 4;
            let at_line_end =
                input[..in_mid_line].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);

            for cut in [at_line_end, in_mid_line] {
                let outcome = in_steps.import(&["--source", "opencode", "--json"], &input[..cut]).await;
                let summary: ImportSummary = serde_json::from_str(&outcome.stdout).unwrap();
                let is_the_cut = |problem: &ImportProblem| problem.reason == "invalid_json";
                assert!(
                    summary.problems.len() <= 1 && summary.problems.iter().all(is_the_cut),
                    "{outcome:?}"
                );
            }
        }

        Route::Command.import(&in_steps, &path).await;
        for id in Route::Command.import(&at_once, &path).await.session_ids {
            assert_eq!(
                in_steps.export(&id, "messages").await,
                at_once.export(&id, "messages").await,
                "{path:?}"
            );
        }
    }
}

#[tokio::test]
async fn an_events_export_imports_as_the_same_history() {
    let cluster = cluster().start().await.unwrap();

    for path in opencode_recordings().into_iter().chain(recordings("ksadk", &[".jsonl"])) {
        let user = User::new(&cluster).await;
        // Some traces break a rule on purpose, and the failure that they leave must be copied too.
        let printed = user.import(&[], fs::read(&path).unwrap()).await.stdout;
        let original = printed.lines().next().unwrap();

        let events = user.export(original, "events").await;
        assert_eq!(user.import(&["--session", "copy"], events).await.success(), "copy\n", "{path:?}");
        assert_eq!(
            user.export("copy", "messages").await,
            user.export(original, "messages").await,
            "{path:?}"
        );
    }
}

#[tokio::test]
async fn the_encoding_and_line_ends_of_a_file_change_nothing() {
    let cluster = cluster().start().await.unwrap();

    for name in ["opencode/reasoning.sse", "opencode/tool.export.json", "ksadk/text.jsonl"] {
        let text = fs::read_to_string(recording(name)).unwrap();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let variants = [
            text.clone().into_bytes(),
            format!("\n\n{}", text.replace('\n', "\n\n")).into_bytes(),
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            windows.into_bytes(),
        ];

        let mut results = Vec::new();
        for variant in variants {
            let user = User::new(&cluster).await;
            let session_id = user.import(&[], variant).await.success();
            results.push((user.export(session_id.trim_end(), "messages").await, session_id));
        }
        assert!(
            !results[0].0.is_empty() && results.iter().all(|result| *result == results[0]),
            "{results:#?}"
        );
    }
}

#[tokio::test]
async fn a_pipe_shows_live_and_an_unfinished_run_is_interrupted_only_at_its_end() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let trace = fs::read_to_string(recording("ksadk/text.jsonl")).unwrap();

    let mut import = user.command(&["import", "-", "--session", "s"]).spawn().unwrap();
    let mut tail = user.command(&["tail", "s", "--until-idle"]).spawn().unwrap();
    let mut pipe = import.stdin.take().unwrap();
    pipe.write_all(trace.split_inclusive('\n').take(3).collect::<String>().as_bytes()).await.unwrap();

    assert_eq!(read_until(&mut import.stdout, "\n").await, "s\n");
    read_until(&mut tail.stdout, "Sow ").await;
    assert_eq!(user.runs("s").await[0].status(), RunStatus::Running);

    drop(pipe);
    assert_eq!(wait(import).await.success(), "");
    assert!(wait(tail).await.success().contains("run  interrupted"));
}
