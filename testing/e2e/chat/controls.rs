//! No command lets a model's or a tool's control sequences through to a person, or leaves pieces of them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use turnlog_scripted_model::Reply;

use super::pty::Pty;
use super::{STORED, chat};
use crate::cli::user::{Outcome, finish, read_until};
use crate::harness::eventually;
use crate::run::desk::{Desk, start};

/// A person is to read this as `safeword`. Each sequence has `6666` in it, as no duration such as `666ms` does.
const LACED: &str = "sa\u{1b}[6666mfe\u{1b}]0;6666\u{7}wo\u{9b}6666Jr\u{1b}P6666\u{1b}\\\u{8}\u{7f}d";

/// Stands in for a `claude` that only complains.
const COMPLAINER: &str = r#"#!/bin/sh
[ "$1" = --version ] && exit
read -r row
printf %s "$LACED" >&2
"#;

/// One turn with `LACED` in a file that is read, in the reasoning and in the answer, a character to a delta.
fn laced_turn() -> [Reply; 2] {
    let reply = LACED.chars().fold(Reply::new(), Reply::reasoning);
    let reply = LACED.chars().fold(reply, Reply::text).text(format!("\nTASK_STATUS: BLOCKED {LACED}"));
    [Reply::new().call("c", "read", json!({"path": "laced.txt"})), reply]
}

#[track_caller]
fn assert_clean(what: &str, shown: &str) {
    let has_control = shown.contains(|character: char| character.is_control() && !"\n\t".contains(character));
    // JSON spells a sequence out, and so does no harm.
    let has_remains = shown
        .lines()
        .filter(|line| !line.contains("\\u001b"))
        .any(|line| ["6666m", "0;6666", "6666J", "P6666"].iter().any(|remains| line.contains(remains)));
    assert!(shown.contains("safeword") && !has_control && !has_remains, "{what}: {shown:?}");
}

fn both(outcome: Outcome) -> String {
    outcome.stdout + &outcome.stderr
}

#[tokio::test]
async fn every_command_strips_them_even_across_deltas() {
    let cluster = start().await;
    let turns = std::iter::repeat_with(laced_turn).take(4).flatten();
    let desk = Desk::new(&cluster, turns.chain([Reply::http_error(401, LACED)])).await;
    let agent = json!({"tools": ["read"], "toolPlace": "TOOL_PLACE_CLIENT", "description": LACED});
    desk.store_agent(agent).await;
    desk.write("laced.txt", LACED);
    desk.write("plan/task.md", "Read it.");

    assert_clean("chat", &both(chat(&desk, &["--system", LACED], "Go\n/agent\n/save out.md\n").await));
    assert_clean("/save", &desk.read("out.md").unwrap());

    let mut pty = Pty::spawn(desk.bare(STORED));
    assert_clean("the recap", &pty.prompt().await);
    pty.press("Go\r");
    pty.until("call  read").await;
    assert_clean("chat at a terminal", &pty.prompt().await);
    pty.press("/ctx\r");
    pty.until("request at seq").await;
    assert!(!pty.prompt().await.replace('\n', "").contains(char::is_control));

    let found = async || desk.user.run(&["sessions", "search", "BLOCKED"]).await.success();
    let hits = eventually("the index", async || Some(found().await).filter(|hits| !hits.is_empty())).await;
    assert_clean("search", &hits);

    let commands: [&[&str]; 6] = [
        &["run", "Go", "--session", "s"],
        &["tasks", "plan", "--session", "s"],
        &["tail", "s", "--until-idle"],
        &["sessions", "show", "s"],
        &["agents", "list"],
        &["export", "s", "--format", "markdown"],
    ];
    for command in commands {
        assert_clean(command[0], &both(finish(&mut desk.bare(command), b"").await));
    }

    let failed = finish(&mut desk.bare(&["run", "Fail", "--session", "s"]), b"").await;
    failed.fails_with(&["model_key_refused", "safeword"]);
    assert!(!failed.stderr.replace('\n', "").contains(char::is_control), "{failed:?}");

    for format in turnlog_views::FORMATS.iter() {
        let line = format!("\"$TURNLOG\" export s --format {}", format.name);
        let shown = desk.user.run_in_terminal(&line).await.success();
        assert!(!shown.replace("\r\n", "").replace('\t', "").contains(char::is_control), "{shown:?}");
    }
}

#[tokio::test]
async fn what_an_import_a_bridge_or_the_recorder_quotes_has_none() {
    let cluster = crate::harness::cluster().start().await.unwrap();
    let desk = Desk::new(&cluster, []).await;

    let row = json!({"type": LACED, "sessionID": LACED, "session_id": LACED, "part": {"id": LACED}});
    desk.write(&format!("in/{LACED}.jsonl"), &format!("{row}\n{LACED}\n"));
    for source in ["opencode", "claude-code", "turnlog"] {
        let command = ["import", &format!("in/{LACED}.jsonl"), "--source", source];
        let shown = both(finish(&mut desk.bare(&command), b"").await);
        assert!(
            shown.contains("safeword") && !shown.replace('\n', "").contains(char::is_control),
            "{shown:?}"
        );
    }

    let program = desk.path("claude");
    desk.write("claude", COMPLAINER);
    fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
    let mut bridge = desk.bare(&["bridge", "claude-code", "--agent", "stored", "--program"]);
    let mut bridge = bridge.arg(&program).env("LACED", LACED).spawn().unwrap();
    read_until(&mut bridge.stderr, "answers for the agent").await;
    assert_clean("a bridge's failure", &both(chat(&desk, &[], "Go\n").await));
    assert_clean("the bridge", &read_until(&mut bridge.stderr, "word").await);

    finish(&mut desk.bare(&["record", "start"]), b"").await.success();
    let shown = both(finish(&mut desk.bare(&["record", "exec", "--", LACED]), b"").await);
    assert!(shown.contains("sa") && !shown.replace('\n', "").contains(char::is_control), "{shown:?}");
}
