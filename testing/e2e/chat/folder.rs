//! Working in a folder: diffs, standing approvals, live output, undo, `--continue` and `AGENTS.md`.

use serde_json::json;
use turnlog_client::v1::Usage;
use turnlog_scripted_model::Reply;

use super::pty::{CTRL_D, Pty};
use super::{STORED, chat, said};
use crate::cli::user::finish;
use crate::run::desk::{Desk, runs, says, start, writes};

async fn store_coder(desk: &Desk) {
    let (tools, prices) = (["edit", "write", "move", "shell"], json!({"input": 10, "output": 100}));
    desk.store_agent(json!({"tools": tools, "toolPlace": "TOOL_PLACE_CLIENT", "prices": prices})).await;
}

fn costly(text: &str) -> Reply {
    says(text).usage(Usage { input_tokens: 1_000, output_tokens: 10, ..Usage::default() })
}

fn edits(old: &str, new: &str) -> Reply {
    Reply::new().call(
        &format!("edit-{new}"),
        "edit",
        json!({"path": "a.txt", "old_text": old, "new_text": new}),
    )
}

#[tokio::test]
async fn an_edit_shows_its_diff_always_holds_for_its_tool_alone_and_output_shows_before_the_command_ends() {
    let cluster = start().await;
    let waits = runs(r"printf 'be%s\033[2J\n' gun; until [ -e go ]; do sleep 0.05; done; printf 'en%s' ded");
    let replies = [edits("two", "2"), says("A."), edits("three", "3"), waits, costly("B.")];
    let desk = Desk::new(&cluster, replies).await;
    store_coder(&desk).await;
    desk.write("a.txt", "one\ntwo\nthree\n");

    let mut command = desk.bare(STORED);
    command.env("NO_COLOR", "1");
    let mut pty = Pty::at_prompt(command).await;
    pty.press("Edit\r");
    let shown = pty.until("Allow edit? [y/N] ").await;
    assert!(shown.contains("  @@ -1,3 +1,3 @@\n   one\n  -two\n  +2\n   three\n  path: a.txt\n"), "{shown}");
    pty.exchange("a\r").await;

    pty.press("More\r");
    assert!(!pty.until("Allow shell? [y/N] ").await.contains("Allow edit"));
    assert_eq!(desk.read("a.txt").unwrap(), "one\n2\n3\n");
    pty.press("y\r");
    pty.until("│ begun\r\n").await;

    desk.write("go", "");
    let shown = pty.prompt().await;
    assert!(shown.contains("│ ended\n") && shown.contains("Last turn: 1010 tokens, $0.0110."), "{shown}");
    pty.press(CTRL_D);
    assert_eq!(pty.exit_code().await, Some(0));
}

#[tokio::test]
async fn undo_takes_back_turns_and_their_files_in_a_later_chat_but_not_what_a_person_has_changed_since() {
    let cluster = start().await;
    let moves = Reply::new().call("m", "move", json!({"from": "a.txt", "to": "old.txt", "overwrite": true}));
    let first = [edits("one", "1"), says("A.")];
    let second =
        [edits("1", "I"), moves, writes("new.txt", "n"), writes("mine.txt", "m"), runs("true"), says("B.")];
    let desk = Desk::new(&cluster, first.into_iter().chain(second).chain([costly("C.")])).await;
    store_coder(&desk).await;
    desk.write("a.txt", "one");
    desk.write("old.txt", "old");
    let resume = async |input: &str| finish(&mut desk.bare(&["chat", "--continue"]), input.as_bytes()).await;

    resume("").await.fails_with(&["no session to continue"]);
    chat(&desk, &["--yes"], "first\nsecond\n").await.success();
    desk.write("mine.txt", "my own words");

    let told = resume("/undo\n").await.stderr;
    assert!(
        told.contains("Left mine.txt as it is: it has changed since") && told.contains("1 command"),
        "{told}"
    );
    let files =
        ["a.txt", "old.txt", "new.txt", "mine.txt"].map(|name| desk.read(name).unwrap_or("gone".into()));
    assert_eq!(files, ["1", "old", "gone", "my own words"]);

    let outcome = resume("/undo\n/undo\nthird\n/cost\n").await;
    assert!(
        outcome.stderr.contains("nothing to undo") && outcome.stdout.contains("Session: "),
        "{outcome:#?}"
    );
    assert_eq!(desk.read("a.txt").unwrap(), "one");
    assert_eq!(said(desk.model.requests().last().unwrap()), ["third"]);
}

#[tokio::test]
async fn only_an_agent_that_works_in_the_folder_is_given_its_agents_md_as_it_then_is() {
    let cluster = start().await;
    let desk =
        Desk::new(&cluster, [says("A."), writes("AGENTS.md", "Use spaces."), says("B."), says("C.")]).await;
    desk.write("AGENTS.md", &format!("Use tabs. {}", desk.user.key));

    desk.store_agent(json!({})).await;
    chat(&desk, &[], "a\n").await.success();
    store_coder(&desk).await;
    chat(&desk, &["--yes"], "b\nc\n").await.success();

    let requests = desk.model.requests();
    assert_eq!(said(&requests[0]), ["a"]);
    assert!(said(&requests[1])[0].ends_with("Use tabs. [redacted]"), "{}", requests[1].body);
    assert!(said(&requests[3])[0].ends_with("Use spaces."), "{}", requests[3].body);
}

#[tokio::test]
async fn undo_leaves_a_whole_chain_of_changes_if_any_link_has_changed_and_stops_at_new() {
    let cluster = start().await;
    let moves =
        |id, from, to| Reply::new().call(id, "move", json!({"from": from, "to": to, "overwrite": true}));
    let calls = [
        edits("one", "1"),
        moves("m1", "a.txt", "b.txt"),
        writes("c.txt", "first"),
        runs("echo formatted >> c.txt"),
        writes("c.txt", "second"),
        writes("in/d.txt", "new"),
        moves("m2", "in", "out"),
        says("Done."),
    ];
    let desk = Desk::new(&cluster, calls.into_iter().chain([writes("e.txt", "e"), says("E.")])).await;
    store_coder(&desk).await;
    desk.write("a.txt", "one");
    let resume =
        async |input: &str| finish(&mut desk.bare(&["chat", "--continue", "--yes"]), input.as_bytes()).await;

    chat(&desk, &["--yes"], "work\n").await.success();
    desk.write("b.txt", "my own words");
    let told = resume("/undo\nmore\n/new\n/undo\n").await.stderr;

    let files = ["a.txt", "b.txt", "c.txt", "in/d.txt", "out/d.txt", "e.txt"];
    let files = files.map(|name| desk.read(name).unwrap_or("gone".into()));
    assert_eq!(files, ["gone", "my own words", "second", "gone", "gone", "e"], "{told}");
    for said in ["Left a.txt", "Left b.txt", "Left c.txt", "Undid the change to in/d.txt", "since /new"] {
        assert!(told.contains(said), "{told}");
    }
}
