//! `import --follow`.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use rustix::process::Signal;
use tempfile::TempDir;
use tokio::process::Child;
use turnlog_client::v1::RunStatus;
use turnlog_testbed::Service;

use super::{Family, import, recorded, session_of, write};
use crate::cli::user::{Outcome, User, read_until, signal, wait};
use crate::harness::{cluster, eventually};

async fn follow(user: &User, folder: &TempDir) -> Child {
    let mut child = user.command(&["import", folder.path().to_str().unwrap(), "--follow"]).spawn().unwrap();
    read_until(&mut child.stderr, "following, until Ctrl-C\n").await;
    child
}

async fn stop(follower: Child) -> Outcome {
    signal(&follower, Signal::INT);
    wait(follower).await
}

fn append(path: &Path, text: &str) {
    File::options().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

async fn until_stored(user: &User, session_id: &str, phrase: &str) {
    let find = async || user.run(&["export", session_id, "-f", "messages"]).await.stdout.find(phrase);
    eventually(phrase, find).await;
}

/// A transcript of one prompt.
fn prompt(session_id: &str, text: &str) -> String {
    let message = serde_json::json!({"role": "user", "content": text});
    format!(
        "{}\n",
        serde_json::json!({"type": "user", "sessionId": session_id, "uuid": text, "message": message})
    )
}

#[tokio::test]
async fn a_session_and_its_sub_agent_are_followed_line_by_half_line_to_the_same_end() {
    let cluster = cluster().start().await.unwrap();
    let (user, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
    let family = Family::new(folder.path(), "subagent");
    let follower = follow(&user, &folder).await;

    let start_of = |rows: &str, phrase: &str| rows.rfind(phrase).unwrap();
    let (parent, child) = (&family.parent.1, &family.child.1);
    let call = parent.find(r#""type":"tool_use""#).unwrap();
    let result = parent.find(r#""type":"tool_result""#).unwrap();
    write(&family.parent.0, &parent[..call]);
    until_stored(&user, &family.session_id, "Delegating.").await;

    let answer = start_of(child, "There are 5 pears.");
    append(&family.parent.0, &parent[call..result]);
    until_stored(&user, &family.session_id, "Check the stock").await;
    write(&family.child.0, &child[..answer]);
    until_stored(&user, &family.session_id, "apples 3").await;

    write(&family.meta.0, &family.meta.1);
    append(&family.child.0, &child[answer..]);
    append(&family.parent.0, &parent[result..]);
    until_stored(&user, &family.session_id, "The helper found 5 pears.").await;
    let outcome = stop(follower).await;
    assert!(outcome.stderr.lines().last().unwrap().contains(" 0 known"), "it was sent again: {outcome:?}");
    assert_eq!(outcome.success(), format!("{}\n", family.session_id));
    assert!(!user.export(&family.session_id, "events").await.contains("runInterrupted"));

    let once = User::new(&cluster).await;
    import(&once, &folder).await.success();
    assert_eq!(
        user.export(&family.session_id, "messages").await,
        once.export(&family.session_id, "messages").await
    );
}

#[tokio::test]
async fn a_file_that_is_replaced_is_read_afresh_and_a_broken_line_is_told_once() {
    let cluster = cluster().start().await.unwrap();
    let (user, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
    let path = folder.path().join("current.jsonl");
    let follower = follow(&user, &folder).await;

    write(&path, prompt("a", "first").trim_end());
    until_stored(&user, "a", "first").await;

    // Written over in place and longer, so that only its content tells.
    let broken = prompt("b", "second") + "{oops\n";
    File::options().write(true).open(&path).unwrap().write_all(broken.as_bytes()).unwrap();
    until_stored(&user, "b", "second").await;

    let elsewhere = TempDir::new().unwrap();
    write(&elsewhere.path().join("next"), broken + &prompt("b", "third"));
    fs::rename(elsewhere.path().join("next"), &path).unwrap();
    until_stored(&user, "b", "third").await;

    let outcome = stop(follower).await;
    outcome.fails_with(&["the import had 1 problem"]);
    assert_eq!(outcome.stderr.matches("current.jsonl:2: invalid_json").count(), 1, "{outcome:?}");
}

#[tokio::test]
async fn what_is_written_while_the_server_is_away_arrives_when_it_is_back() {
    let mut cluster = cluster().start().await.unwrap();
    let (user, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
    let mut follower = follow(&user, &folder).await;
    write(&folder.path().join("a.jsonl"), prompt("a", "before"));
    until_stored(&user, "a", "before").await;

    cluster.replica(Service::Ingest, 0).kill().await;
    append(&folder.path().join("a.jsonl"), &prompt("a", "meanwhile"));
    write(&folder.path().join("b.jsonl"), recorded("claude-code/text.transcript.jsonl"));
    read_until(&mut follower.stderr, "trying again\n").await;

    cluster.restart(Service::Ingest, 0).await.unwrap();
    until_stored(&user, "a", "meanwhile").await;
    until_stored(&user, &session_of("claude-code/text"), "ROLE_ASSISTANT").await;
    stop(follower).await.success();
}

#[tokio::test]
async fn only_so_many_imports_stay_open_and_one_that_was_closed_wakes_again() {
    let cluster = cluster().start().await.unwrap();
    let (user, folder) = (User::new(&cluster).await, TempDir::new().unwrap());
    let path = |number: usize| folder.path().join(format!("{number:02}.jsonl"));
    let follower = follow(&user, &folder).await;

    for number in 0..40 {
        write(&path(number), prompt(&number.to_string(), "hello"));
    }
    let mut running_count = 0;
    until_stored(&user, "39", "hello").await;
    for session_id in (0..40).map(|number| number.to_string()) {
        until_stored(&user, &session_id, "hello").await;
        running_count += usize::from(user.runs(&session_id).await[0].status() == RunStatus::Running);
    }
    assert_eq!(running_count, 32);

    append(&path(0), &prompt("0", "again"));
    until_stored(&user, "0", "again").await;
    stop(follower).await.success();
}
