//! The tools that `turnlog run` carries out, and what it asks the person.

use std::fs;

use rustix::process::{Pid, test_kill_process};
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::process::Child;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{AnswerRequest, ClaimCallRequest, Decision};
use turnlog_scripted_model::Reply;
use turnlog_testbed::Service;

use super::desk::{Desk, press_ctrl_c, runs, says, start, writes};
use crate::cli::user::{finish, read_until, wait};
use crate::harness::{eventually, log};

/// Runs `turnlog run` with a pseudo-terminal for its input and output.
fn in_terminal(desk: &Desk, options: &str) -> Child {
    let line = format!("$TURNLOG run Go --session s --agent stored {options}");
    desk.seat(desk.user.terminal_command(&line)).spawn().unwrap()
}

/// Waits for the prompt, types a line, and gives what was shown up to the prompt.
async fn type_at(child: &mut Child, prompt: &str, line: &str) -> String {
    let shown = read_until(&mut child.stdout, prompt).await;
    child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
    shown
}

#[tokio::test]
async fn a_call_is_claimed_and_then_run_within_the_workspace() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [writes("a.txt", "new"), writes("../b.txt", "out"), says("Done.")]).await;
    desk.write("inner/a.txt", "old");

    desk.run(&["run", "Go", "--yes", "--session", "s", "--workspace", "inner"]).await.success();
    assert_eq!([desk.read("inner/a.txt"), desk.read("b.txt")], [Some("new".to_owned()), None]);

    let results = desk.results();
    assert!(results[0].starts_with("Wrote 3 bytes") && results[1].starts_with("Cannot"), "{results:?}");
    assert_eq!(fs::read_dir(desk.home.path().join("turnlog/backups")).unwrap().count(), 1);

    let steps = log(&desk.user.client, "s").await.into_iter().filter_map(|event| match event.body? {
        Body::ToolStarting(_) => Some("claimed"),
        Body::InteractionResolved(_) => Some("answered"),
        _ => None,
    });
    assert_eq!(steps.collect::<Vec<_>>(), ["claimed", "answered", "claimed", "answered"]);
}

#[tokio::test]
async fn the_mask_is_never_written_over_a_secret() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [writes(".env", "KEY=[redacted]\nPORT=2"), says("Done.")]).await;
    desk.write(".env", "KEY=kept\nPORT=1");

    desk.run(&["run", "Go", "--yes"]).await.success();
    assert_eq!(desk.read(".env").unwrap(), "KEY=kept\nPORT=1");
    assert!(desk.results()[0].contains("stands for a secret"), "{:?}", desk.results());
}

#[tokio::test]
async fn with_no_terminal_reads_run_and_changes_are_denied_with_the_way_to_allow_them() {
    let cluster = start().await;
    let looks = Reply::new().call("r", "read", json!({"path": "a.txt"}));
    let asks = Reply::new().call("q", "ask", json!({"question": "May I?"}));
    let desk =
        Desk::new(&cluster, [looks, writes("a.txt", "new"), runs("rm a.txt"), asks, says("No.")]).await;
    desk.write("a.txt", "old");

    let outcome = finish(&mut desk.command(&["run", "Go"]), b"y\ny\ny\n").await;
    assert_eq!(outcome.stderr.matches("--yes allows it").count(), 2, "{outcome:#?}");
    assert_eq!(desk.read("a.txt").unwrap(), "old");

    let results = desk.results();
    assert!(results[0].contains("old") && results[3].contains("Nobody is there"), "{results:?}");
    assert_eq!(results[1..3], ["Not executed: the user did not allow this call."; 2]);
}

#[tokio::test]
async fn a_dry_run_and_a_read_only_run_change_nothing_even_with_yes() {
    let cluster = start().await;

    for (flag, told) in [("--dry-run", "this is a dry run"), ("--read-only", "this run is read-only")] {
        let desk = Desk::new(&cluster, [writes("a.txt", "new"), runs("touch a.txt"), says("Done.")]).await;
        desk.run(&["run", "Go", "--yes", flag]).await.success();

        assert_eq!(desk.read("a.txt"), None);
        assert_eq!(desk.results().iter().filter(|result| result.contains(told)).count(), 2);
    }
}

#[tokio::test]
async fn a_cut_in_a_tools_output_leaves_no_part_of_a_tenants_secret() {
    let (cluster, value) = (start().await, "tenant-0123456789abcdef");
    let desk = Desk::new(&cluster, [runs("cat long"), says("Done.")]).await;
    let secret = turnlog_client::v1::PutSecretRequest {
        name: "other".into(),
        value: value.into(),
        ..Default::default()
    };
    desk.user.client.admin().put_secret(secret).await.unwrap();
    desk.write("long", &format!("{}{value}{}", " ".repeat(16_370), " ".repeat(20_000)));

    desk.run(&["run", "Go", "--yes", "--session", "s"]).await.success();

    assert!(desk.results()[0].trim().starts_with("[… "));
    assert!(!desk.user.export("s", "events").await.contains("tenant-01"));
}

#[tokio::test]
async fn the_commands_own_keys_reach_no_command_no_model_and_no_log() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [runs("env | grep KEY=; cat keys"), says("Done.")]).await;
    desk.write("keys", &format!("{} key-4-anthropic", desk.user.key));

    let mut command = desk.command(&["run", "Mine is key-4-anthropic", "--yes", "--session", "s"]);
    command.env("ANTHROPIC_API_KEY", "key-4-anthropic").env("OTHER_KEY", "kept");
    finish(&mut command, b"").await.success();

    assert_eq!(desk.results(), ["OTHER_KEY=kept\n[redacted] [redacted]"]);
    let stored = desk.user.export("s", "events").await;
    assert!(!stored.contains("key-4-anthropic") && !stored.contains(&desk.user.key));
}

#[tokio::test]
async fn a_dummy_key_is_sent_to_its_server_and_masks_no_word() {
    let (cluster, page) = (start().await, r#"<input placeholder="Name">"#);
    let desk =
        Desk::new(&cluster, [writes("a.html", page), runs("cat a.html"), says("A placeholder.")]).await;

    let mut command = desk.command(&["run", "Go", "--yes"]);
    assert_eq!(finish(command.env("OPENAI_API_KEY", "placeholder"), b"").await.success(), "A placeholder.\n");
    assert_eq!(desk.results()[1], page);
    assert_eq!(desk.model.requests()[0].header("authorization"), Some("Bearer placeholder"));
}

#[tokio::test]
async fn the_time_budget_counts_the_tools_that_run_here() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [runs("sleep 2"), says("Done.")]).await;
    desk.store_agent(
        json!({"tools": ["shell"], "toolPlace": "TOOL_PLACE_CLIENT", "limits": {"maxTimeMs": 2_000}}),
    )
    .await;

    let outcome = finish(&mut desk.bare(&["run", "Go", "--agent", "stored", "--yes"]), b"").await;
    outcome.fails_with(&["BLOCKED", "max_time_ms"]);
}

#[tokio::test]
async fn the_person_is_asked_in_place_and_once_for_each_call() {
    let cluster = start().await;
    let asks = Reply::new().call("q", "ask", json!({"question": "Which?", "options": ["red", "blue"]}));
    let replies =
        [writes("a.txt", "yes"), writes("b.txt", "no"), runs("touch c.txt"), asks, says("Finished.")];
    let desk = Desk::new(&cluster, replies).await;
    // Its tools would run in the sandbox, but for --workspace.
    desk.store_agent(json!({"tools": ["write", "shell", "ask"], "policy": {"shell": "TOOL_POLICY_ASK"}}))
        .await;

    let mut child = in_terminal(&desk, "--workspace .");
    assert!(type_at(&mut child, "Allow write? [y/N] ", "y").await.contains("  path: a.txt"));
    type_at(&mut child, "Allow write? [y/N] ", "").await;
    assert!(type_at(&mut child, "Allow shell? [y/N] ", "YES").await.contains("  command: touch c.txt"));
    assert!(!type_at(&mut child, "Answer: ", "2").await.contains("Allow"));

    let _keyboard = child.stdin.take();
    assert_eq!(wait(child).await.success().matches("Finished.").count(), 1);
    assert_eq!(["a.txt", "b.txt", "c.txt"].map(|name| desk.read(name).is_some()), [true, false, true]);
    assert_eq!(desk.results()[3], "blue");
}

#[tokio::test]
async fn a_call_that_another_client_has_claimed_is_not_run() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [writes("a.txt", "mine"), says("Done.")]).await;
    desk.store_agent(json!({"tools": ["write"], "toolPlace": "TOOL_PLACE_CLIENT"})).await;

    let mut child = in_terminal(&desk, "");
    read_until(&mut child.stdout, "Allow write?").await;
    let run = desk.user.runs("s").await.remove(0);
    let interaction_id = &run.pending_interactions[0].interaction_id;
    let call = json!({"sessionId": "s", "runId": run.run_id, "interactionId": interaction_id});

    let mut control = desk.user.client.control();
    control.claim_call(serde_json::from_value::<ClaimCallRequest>(call.clone()).unwrap()).await.unwrap();
    type_at(&mut child, "[y/N] ", "y").await;
    read_until(&mut child.stdout, "Another client").await;

    let (decision, data) = (Decision::Answered.into(), r#""theirs""#.to_owned());
    control.answer(AnswerRequest { decision, data, ..serde_json::from_value(call).unwrap() }).await.unwrap();
    let _keyboard = child.stdin.take();
    wait(child).await.success();
    assert_eq!((desk.read("a.txt"), desk.results()), (None, vec!["theirs".to_owned()]));
}

#[tokio::test]
async fn a_cancel_from_here_or_from_elsewhere_kills_the_command_that_is_running() {
    let cluster = start().await;

    for exit_code in [130, 1] {
        let desk = Desk::new(&cluster, [runs("sleep 600 & echo $! > pid; wait")]).await;
        let child = desk.command(&["run", "Go", "--yes", "--session", "s"]).spawn().unwrap();
        let pid =
            eventually("the command", async || Pid::from_raw(desk.read("pid")?.trim().parse().ok()?)).await;

        match exit_code {
            130 => press_ctrl_c(&child),
            _ => drop(desk.user.run(&["sessions", "cancel", "s"]).await.success()),
        }
        assert_eq!(wait(child).await.code, Some(exit_code));

        // Where nothing reaps orphans, a dead one stays in the table.
        let is_zombie =
            || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z"));
        eventually("its child to die", async || {
            (test_kill_process(pid).is_err() || is_zombie()).then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn a_result_outlasts_a_restart_of_the_server_and_its_command_runs_once() {
    let mut cluster = start().await;
    let desk = Desk::new(
        &cluster,
        [runs("echo x >> count; until [ -e go ]; do sleep 0.1; done; echo ran"), says("Done.")],
    )
    .await;

    let mut child = desk.command(&["run", "Go", "--yes"]).spawn().unwrap();
    eventually("the command", async || desk.read("count")).await;
    cluster.replica(Service::Ingest, 0).kill().await;
    desk.write("go", "");

    read_until(&mut child.stderr, "Waiting for the server").await;
    cluster.restart(Service::Ingest, 0).await.unwrap();
    assert_eq!(wait(child).await.success(), "Done.\n");
    assert_eq!((desk.read("count").unwrap().as_str(), desk.results()), ("x\n", vec!["ran\n".to_owned()]));
}
