//! The commands that read and steer sessions, as a person or a script meets them.

mod settings;
pub mod user;

use serde_json::{Value, json};
use turnlog_client::v1::{AcquireLeaseRequest, Decision, Event, RunStatus, Session};
use turnlog_testbed::Service;

use self::user::{User, read_until, wait};
use crate::harness::{cluster, eventually, history, log};

fn run_started() -> Value {
    json!({"runStarted": {}})
}

fn run_completed() -> Value {
    json!({"runCompleted": {}})
}

/// Starts the item `id` of `kind` with one part.
fn item(id: &str, kind: &str, part: Value) -> Value {
    json!({"itemStarted": {"itemId": id, "kind": format!("ITEM_KIND_{kind}"), "parts": [part]}})
}

fn says(text: &str) -> Value {
    item("m", "MESSAGE", json!({"text": text}))
}

fn delta(text: &str) -> Value {
    json!({"itemUpdated": {"itemId": "m", "append": {"text": text}}})
}

fn done(id: &str) -> Value {
    json!({"itemCompleted": {"itemId": id}})
}

fn asks(id: &str, kind: &str, prompt: &str) -> Value {
    let kind = format!("INTERACTION_KIND_{kind}");
    json!({"interactionRequested": {"interactionId": id, "kind": kind, "prompt": prompt}})
}

fn titled(title: &str) -> Value {
    json!({"sessionUpdated": {"title": title}})
}

fn json_lines<T: serde::de::DeserializeOwned>(text: &str) -> Vec<T> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Waits until the list of sessions, which may lag, has `phrase` in it.
async fn list_with(user: &User, phrase: &str) -> String {
    let list =
        async || Some(user.run(&["sessions", "list"]).await.success()).filter(|list| list.contains(phrase));
    eventually(phrase, list).await
}

#[tokio::test]
async fn tail_waits_for_a_session_streams_it_across_a_restart_and_stops_at_its_end() {
    let mut cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;

    let mut tail = user.command(&["tail", "s"]).spawn().unwrap();
    read_until(&mut tail.stderr, "does not exist yet.\n").await;

    user.append("s", [run_started(), says("Hel")]).await;
    assert_eq!(read_until(&mut tail.stdout, "Hel").await, "assistant  Hel");

    cluster.replica(Service::Projector, 0).kill().await;
    let ending = json!({"itemCompleted": {"itemId": "m", "snapshot": {"parts": [{"text": "Hello there"}]}}});
    user.append("s", [delta("lo"), ending, run_completed(), json!({"sessionEnded": {}})]).await;
    cluster.restart(Service::Projector, 0).await.unwrap();
    assert_eq!(wait(tail).await.success(), "lo there\n      run  completed\n\n  session  ended\n");

    let head_seq = log(&user.client, "s").await.len().to_string();
    assert_eq!(user.run(&["tail", "s", "--after", &head_seq]).await.success(), "");
    user.run(&["tail", "s", "--after", "99"]).await.fails_with(&["cursor_past_head"]);
}

#[tokio::test]
async fn tail_until_idle_waits_for_every_run_and_json_gives_the_log_whole() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let long = "é".repeat(3 << 20);

    user.append("s", [run_started(), json!({"runId": "other", "runStarted": {}}), says("one ")]).await;
    let mut tail = user.command(&["tail", "s", "--until-idle"]).spawn().unwrap();
    user.append("s", [delta("two"), done("m"), run_completed()]).await;
    read_until(&mut tail.stdout, "one two\n      run  completed\n\n").await;

    user.append("s", [json!({"runId": "other", "runFailed": {"error": {"code": "x", "message": "y"}}})])
        .await;
    assert_eq!(wait(tail).await.success(), "      run  failed: x: y\n\n");

    let after = user.run(&["tail", "s", "--until-idle", "--after", "3"]).await.success();
    assert!(after.starts_with("assistant  two\n"), "{after}");
    let events = user.run(&["tail", "s", "--until-idle", "--after", "3", "--json"]).await.success();
    assert_eq!(json_lines::<Event>(&events), log(&user.client, "s").await[3..]);

    user.append("long", [run_started(), says(&long), done("m"), run_completed()]).await;
    let events: Vec<Event> =
        json_lines(&user.run(&["tail", "long", "--until-idle", "--json"]).await.success());
    assert!(events[1].parts()[0].payload() == long);
    assert!(history(&user.client, "long").await[0].parts[0].payload() == long);

    for arguments in [&["tail", "long"][..], &["export", "long", "--format", "messages"]] {
        let mut command = user.command(arguments).spawn().unwrap();
        read_until(&mut command.stdout.take(), "é").await;
        let outcome = wait(command).await;
        assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""), "a closed pipe is quiet");
    }
}

#[tokio::test]
async fn a_stuck_run_can_be_found_answered_and_canceled() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    assert!(user.run(&["sessions", "list"]).await.stderr.contains("no sessions yet"));

    let questions = [asks("i1", "APPROVAL", "Delete it?"), asks("i2", "QUESTION", "Which one?")];
    user.append("s", [titled("潮の時間"), run_started(), says("Half an")].into_iter().chain(questions)).await;
    let (session_id, run_id, holder) = ("s".into(), "r".into(), "worker-7".into());
    let claim = AcquireLeaseRequest { session_id, run_id, holder, ..Default::default() };
    user.client.ingest().acquire_lease(claim).await.unwrap();

    assert!(list_with(&user, "waiting").await.contains("潮の時間"));
    let listed: Vec<Session> = json_lines(&user.run(&["sessions", "list", "--json"]).await.success());
    assert_eq!(listed[0].title, "潮の時間");

    let page = user.run(&["sessions", "show", "s"]).await.success();
    let phrases =
        ["Waits for  an answer", "Deadline", "worker-7", "approval i1: Delete it?", "Half an (open)"];
    assert!(phrases.iter().all(|phrase| page.contains(phrase)), "{page}");

    let answer = async |options: &[&str]| user.run(&[&["sessions", "answer", "s"], options].concat()).await;
    answer(&["--approve"]).await.fails_with(&["--run r --interaction i1", "--run r --interaction i2"]);
    answer(&["--interaction", "i1", "--text", "yes"]).await.fails_with(&["give --approve or --reject"]);
    answer(&["--interaction", "i2", "--approve"]).await.fails_with(&["give --text, --data or --reject"]);
    assert_eq!(answer(&["--interaction", "i1", "--reject"]).await.success(), "i1: rejected\n");
    answer(&["--data", "{"]).await.fails_with(&["JSON"]);
    assert_eq!(answer(&["--text", "the \"red\""]).await.success(), "i2: answered\n");
    answer(&["--approve"]).await.fails_with(&["nothing waits for an answer"]);

    let resolutions = history(&user.client, "s").await.into_iter().filter_map(|message| message.resolution);
    let answers: Vec<_> = resolutions.map(|resolution| (resolution.decision(), resolution.data)).collect();
    assert_eq!(answers, [(Decision::Rejected, "".into()), (Decision::Answered, r#""the \"red\"""#.into())]);

    assert_eq!(user.run(&["sessions", "cancel", "s", "--discard"]).await.success(), "r: canceled\n");
    assert_eq!(user.runs("s").await[0].status(), RunStatus::Canceled);
    assert!(!user.run(&["sessions", "show", "s"]).await.success().contains("Half an"));
    assert!(user.run(&["sessions", "cancel", "s"]).await.stderr.contains("No run is running"));

    let shown: Vec<Value> = json_lines(&user.run(&["sessions", "show", "s", "--json"]).await.success());
    assert_eq!(shown[0]["runs"][0]["discarded"], true);
}

#[tokio::test]
async fn stored_text_is_never_taken_for_controls_or_paths() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let evil = "a\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}31m\r\u{8}\u{7f}\0b";

    let events = [
        titled(evil),
        run_started(),
        says(evil),
        done("m"),
        item("c", "TOOL_CALL", json!({"toolCall": {"callId": "c", "name": "bash", "arguments": evil}})),
        done("c"),
        item("o", "TOOL_RESULT", json!({"toolResult": {"callId": "c", "text": evil}})),
        done("o"),
        asks("i", "QUESTION", evil),
        json!({"runFailed": {"error": {"code": "x", "message": evil}}}),
    ];
    user.append("s", events).await;
    list_with(&user, "failed").await;

    for command in [&["tail", "s", "--until-idle"][..], &["sessions", "show", "s"], &["sessions", "list"]] {
        for (option, expected) in [(&[][..], "ab"), (&["--json"], r"\u009b31m")] {
            let text = user.run(&[command, option].concat()).await.success();
            assert!(text.contains(expected), "{command:?}: {text}");
            assert!(
                !text.contains(|character: char| character.is_control() && character != '\n'),
                "{text:?}"
            );
        }
    }

    for format in ["markdown", "events"] {
        let shown = user.run_in_terminal(&format!("\"$TURNLOG\" export s --format {format}")).await.success();
        assert!(shown.contains("bash") && !shown.replace("\r\n", "").contains(char::is_control), "{shown:?}");
    }

    let problem = user.import(&["--source", &evil.replace('\0', "")], "{}\n").await;
    problem.fails_with(&["unknown_source"]);
    assert!(!problem.stderr.trim_end().contains(char::is_control), "{problem:?}");

    for session_id in ["..", "a/b?c=d#e", "100% 会话"] {
        user.append(session_id, [run_started(), says(session_id)]).await;
        assert!(user.export(session_id, "messages").await.contains(session_id));
    }
}
