//! `record exec`, which must not be noticed by the command or by its caller.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Desk, actions, files};
use crate::cli::user::{User, finish, read_until, signal, wait};
use crate::harness::{cluster, soon};

async fn recording_desk() -> Desk {
    let desk = Desk::new(None);
    desk.record(&["start"]).await;
    desk
}

fn shell(desk: &Desk, line: &str) -> Command {
    desk.command(&["record", "exec", "--", "sh", "-c", line])
}

async fn results(desk: &Desk) -> Vec<Value> {
    actions(&desk.stop().await).iter().map(|action| action["result"].clone()).collect()
}

#[tokio::test]
async fn input_output_and_exit_status_pass_through_whether_or_not_they_are_recorded() {
    let (recording, idle) = (recording_desk().await, Desk::new(None));
    let line = "cat; echo oops >&2; exit 3";

    for desk in [&recording, &idle] {
        let outcome = finish(&mut shell(desk, line), b"a\0b").await;
        assert_eq!((outcome.code, &*outcome.stdout, &*outcome.stderr), (Some(3), "a\0b", "oops\n"));
        assert_eq!(desk.run(&["record", "exec", "./missing"]).await.code, Some(127));
        assert_eq!(desk.run(&["record", "exec", "./shot.png"]).await.code, Some(126));
    }

    recording.run(&["record", "exec", "true"]).await.success();
    let folder = recording.stop().await;
    let summary = fs::read_to_string(folder.join("summary.md")).unwrap();
    let statuses: Vec<_> =
        summary.lines().filter_map(|line| Some(line.split_once(" (exit status ")?.1)).collect();
    assert_eq!(statuses, ["3)", "127)", "126)"]);

    let recorded = actions(&folder);
    let result = &recorded[0]["result"];
    assert_eq!(recorded[0]["args"], json!({"command": ["sh", "-c", line]}));
    assert_eq!(
        json!([result["exit_code"], result["stdout"], result["stderr"]]),
        json!([3, "a\0b", "oops\n"])
    );
    assert_eq!(recorded[1]["result"]["exit_code"], 127);
}

#[tokio::test]
async fn long_output_passes_whole_and_is_recorded_by_its_ends() {
    let desk = recording_desk().await;
    let printed = finish(&mut shell(&desk, "seq 500000"), b"").await.success();
    assert!(printed.lines().eq((1..=500_000).map(|number| number.to_string())));

    let results = results(&desk).await;
    let recorded = results[0]["stdout"].as_str().unwrap();
    let (head, rest) = recorded.split_once("\n[").unwrap();
    let (omitted, tail) = rest.split_once(" bytes left out]\n").unwrap();
    assert!(printed.starts_with(head) && printed.ends_with(tail) && recorded.len() < 66_000);
    assert_eq!(head.len() + omitted.parse::<usize>().unwrap() + tail.len(), printed.len());
}

#[tokio::test]
async fn a_signal_reaches_the_command_and_a_death_by_one_is_passed_back() {
    let desk = recording_desk().await;

    let line = "trap 'echo caught; exit 7' INT; echo ready; while :; do sleep 0.05; done";
    // A suite that was started in the background ignores SIGINT, and a shell cannot trap what it was born ignoring.
    let arguments = ["record", "exec", "--", "env", "--default-signal=INT", "sh", "-c", line];
    let mut catching = desk.command(&arguments).spawn().unwrap();
    read_until(&mut catching.stdout, "ready\n").await;
    signal(&catching, Signal::INT);
    let outcome = wait(catching).await;
    assert_eq!((outcome.code, &*outcome.stdout), (Some(7), "caught\n"));

    let mut dying = shell(&desk, "echo ready; exec sleep 600").spawn().unwrap();
    read_until(&mut dying.stdout, "ready\n").await;
    signal(&dying, Signal::TERM);
    assert_eq!(soon("the end", dying.wait()).await.unwrap().signal(), Some(15));

    let mut unread = shell(&desk, "exec yes").spawn().unwrap();
    drop(unread.stdout.take());
    assert_eq!(soon("the end", unread.wait()).await.unwrap().signal(), Some(13));

    let codes: Value = results(&desk).await.iter().map(|result| result["exit_code"].clone()).collect();
    assert_eq!(codes, json!([7, 143, 141]));
}

#[tokio::test]
async fn a_process_that_the_command_leaves_running_is_not_waited_for_and_can_still_print() {
    let desk = recording_desk().await;
    let line = "(while [ -e shot.png ]; do sleep 0.05; done; echo late) & echo started";
    let mut child = shell(&desk, line).spawn().unwrap();

    assert!(soon("the end", child.wait()).await.unwrap().success());
    fs::remove_file(desk.path("shot.png")).unwrap();
    assert_eq!(read_until(&mut child.stdout, "late\n").await, "started\nlate\n");
    assert_eq!(results(&desk).await[0]["stdout"], "started\n");
}

#[tokio::test]
async fn no_key_is_written_into_the_folder() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let desk = Desk::new(Some(&user));
    desk.record(&["start", "--api-key", &user.key]).await;

    let mut env = shell(&desk, &format!("env # {}", user.key));
    env.env("OPENAI_API_KEY", "sk-test-0123456789abcdef");
    let printed = finish(env.env("TURNLOG_ADMIN_KEY", cluster.admin_key()), b"").await.success();
    assert!(printed.contains(&user.key));

    let written = files(&desk.path(".turnlog")).into_values().collect::<Vec<_>>().concat();
    let written = String::from_utf8(written).unwrap();
    assert!(written.contains("TURNLOG_API_KEY=[key hidden]"));
    assert!(written.contains("OPENAI_API_KEY=[key hidden]") && !written.contains("sk-test"));
    assert!(!written.contains(&user.key) && !written.contains(cluster.admin_key()));
}
