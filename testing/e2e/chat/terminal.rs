//! `turnlog chat` as a person meets it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;
use turnlog_client::v1::{AnswerRequest, Decision, MessageStatus, Part, RunStatus, SendMessageRequest};
use turnlog_scripted_model::{Gate, Reply};

use super::pty::{CTRL_C, CTRL_D, LEFT, Pty, UP};
use super::{STORED, feed, questions, said};
use crate::cli::user::{read_until, signal, wait};
use crate::harness::{history, text};
use crate::run::desk::{Desk, says, start, writes};

async fn store_writer(desk: &Desk) {
    desk.store_agent(json!({"tools": ["write", "ask"], "toolPlace": "TOOL_PLACE_CLIENT"})).await;
}

#[tokio::test]
async fn ctrl_c_keeps_the_text_of_an_answer_drops_a_line_and_never_ends_the_chat() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [says("Once upon").stall(), says("The end.")]).await;
    store_writer(&desk).await;

    let mut pty = Pty::spawn(desk.bare(STORED));
    assert!(pty.prompt().await.starts_with("Session s\nThe agent is stored: m at "));
    pty.press("A story\r");
    pty.until("assistant  Once upon").await;
    assert_eq!(pty.exchange(CTRL_C).await, "^C\n(interrupted)\n\n");

    let kept = history(&desk.user.client, "s").await.pop().unwrap();
    assert_eq!((text(&kept).as_str(), kept.status()), ("Once upon", MessageStatus::Interrupted));

    assert!(pty.exchange(format!("never sent{CTRL_C}")).await.contains("Ctrl-D leaves"));
    pty.exchange("/m\r").await;
    pty.exchange("nor this\r").await;
    pty.exchange(CTRL_C).await;
    assert_eq!(pty.exchange("Go on\r").await.matches("The end.").count(), 1);
    assert_eq!(said(&desk.model.requests()[1]), ["A story", "Once upon", "Go on"]);

    pty.press(CTRL_D);
    assert_eq!(pty.exit_code().await, Some(0));
}

#[tokio::test]
async fn a_paste_is_one_message_with_brackets_and_without() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, vec![says("Ok."); 10]).await;
    let mut pty = Pty::at_prompt(desk.command(&["chat"])).await;

    // It is longer than what the editor reads at once, and than the terminal's own buffer.
    let long = (0..60).map(|number| format!("{number} {}", "é".repeat(40))).collect::<Vec<_>>().join("\n");
    let cases = [
        ("\u{1b}[200~/q\r\tb\r\rc\u{1b}[201~\r".to_owned(), "/q\n\tb\n\nc"),
        ("/new\r\tb\r\rc\r".to_owned(), "/new\n\tb\n\nc"),
        ("a\r\n\r\nb\nc\n".to_owned(), "a\n\nb\nc"),
        (long.replace('\n', "\r") + "\r", long.as_str()),
        (format!("<>{LEFT}a\rb\r"), "<a\nb>"),
        ("/m\ra\r/q\r.\r".to_owned(), "/m\na\n/q\n."),
    ];
    for (keys, _) in &cases {
        assert!(pty.exchange(keys).await.contains("Ok."));
    }
    assert_eq!(questions(&desk), cases.map(|(_, message)| message));

    assert!(pty.exchange(b"caf\xe9 au lait\rand more\r").await.contains("not UTF-8, so nothing was sent"));
    pty.exchange("next\r").await;
    assert_eq!(questions(&desk)[6..], ["next"]);

    let mut command = desk.command(&["chat"]);
    command.env("TERM", "dumb");
    let mut dumb = Pty::spawn(command);
    dumb.until("you> ").await;
    dumb.press("a\rb\r");
    dumb.until("Ok.").await;
    assert_eq!(questions(&desk)[7], "a\nb");

    for paste in ["\u{1b}[200~a\r.\rb\u{1b}[201~\r", "a\r.\rb\r"] {
        pty.exchange("/m\r").await;
        pty.exchange(paste).await;
        assert!(pty.exchange("\u{1b}[200~c\r\u{1b}[201~.\r").await.contains("Ok."));
    }
    assert_eq!(questions(&desk)[8..], ["a\n.\nb\nc"; 2]);
}

#[tokio::test]
async fn lines_are_edited_and_come_back_in_a_later_chat_from_a_private_file() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, vec![says("Ok."); 5]).await;

    let mut pty = Pty::at_prompt(desk.command(&["chat"])).await;
    pty.exchange(format!("Key {}\r", desk.user.key)).await;
    pty.exchange(format!("helo{LEFT}l\u{1b}\r\r")).await;
    pty.exchange(" unkept\r").await;
    signal(&pty.child, Signal::TERM);
    assert_eq!(pty.exit_code().await, Some(130));

    let mut pty = Pty::at_prompt(desk.command(&["chat"])).await;
    pty.exchange(format!("{UP}!\r")).await;
    pty.exchange("\u{12}Key\r").await;
    assert_eq!(questions(&desk)[1..], ["hell\no", " unkept", "hell\no!", "Key [redacted]"]);
    pty.press("/q\r");
    assert_eq!(pty.exit_code().await, Some(0));

    let path = desk.home.path().join("turnlog/chat-history");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!fs::read_to_string(path).unwrap().contains(&desk.user.key));
}

#[tokio::test]
async fn approvals_are_asked_in_place_and_neither_an_early_yes_nor_ctrl_c_allows_a_call() {
    let (cluster, gate) = (start().await, Gate::new());
    let late = says("Wait.").gate(&gate).call("late", "write", json!({"path": "b.txt", "content": "x"}));
    let asks = Reply::new().call("q", "ask", json!({"question": "Which?"}));
    let desk =
        Desk::new(&cluster, [writes("a.txt", "x"), late, asks, writes("c.txt", "x"), says("Fine.")]).await;
    store_writer(&desk).await;
    let mut pty = Pty::at_prompt(desk.bare(STORED)).await;

    pty.press("Write\r");
    assert!(pty.until("Allow write? [y/N] ").await.contains("     call  write {"));
    pty.press("y\r");
    assert!(pty.until("Wait.").await.contains("   result  Wrote 1 byte to"));

    pty.press("y\r");
    pty.until("y\r\n").await;
    gate.open();
    pty.until("Allow write? [y/N] ").await;
    pty.press(CTRL_D);
    pty.until("Answer: ").await;
    pty.press("blue\r");

    pty.until("Allow write? [y/N] ").await;
    assert_eq!(desk.results()[2], "blue");
    assert_eq!(pty.exchange(CTRL_C).await, "^C\n(interrupted)\n\n");
    assert_eq!(["a.txt", "b.txt", "c.txt"].map(|name| desk.read(name).is_some()), [true, false, false]);

    // The question that was dropped must not take this line.
    assert!(pty.exchange("Never mind\r").await.contains("Fine."));
    assert_eq!(questions(&desk)[4], "Never mind");

    for (answer, is_overwritten) in [("\r", false), ("y\r", true)] {
        pty.press("/save a.txt\r");
        pty.until("Overwrite a.txt? [y/N] ").await;
        pty.exchange(answer).await;
        assert_eq!(desk.read("a.txt").unwrap().contains("Never mind"), is_overwritten);
    }
}

#[tokio::test]
async fn a_session_is_taken_up_in_mid_answer_and_only_what_is_pending_is_asked() {
    let (cluster, gate) = (start().await, Gate::new());
    let slow =
        says("Hel").gate(&gate).text("lo.").call("b", "write", json!({"path": "b.txt", "content": "x"}));
    let desk =
        Desk::new(&cluster, [says("Earlier."), writes("a.txt", "x"), slow, says("Done."), says("Yes.")])
            .await;
    store_writer(&desk).await;

    let mut first = desk.bare(STORED).arg("--yes").spawn().unwrap();
    feed(&mut first, "Before\nGreet me\n").await;
    read_until(&mut first.stderr, "Hel").await;
    first.kill().await.unwrap();

    let mut pty = Pty::spawn(desk.bare(&["chat", "--session", "s"]));
    let shown = pty.until("assistant  Hel").await;
    assert!(shown.contains("     user  Before\nassistant  Earlier.\n     user  Greet me\n"), "{shown}");
    assert!(!shown.contains("Allow"), "{shown}");

    gate.open();
    assert!(pty.until("Allow write? [y/N] ").await.starts_with("lo.\n"));
    assert!(pty.exchange("y\r").await.contains("Done."));
    assert!(pty.exchange("More?\r").await.contains("Yes."));
    assert_eq!((desk.read("b.txt").is_some(), said(&desk.model.requests()[4])[0]), (true, "Before"));
}

#[tokio::test]
async fn a_second_chat_on_a_run_neither_answers_for_the_first_nor_stops_it_by_closing() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [writes("a.txt", "x"), says("Done.")]).await;
    store_writer(&desk).await;
    desk.write("other/file", "");

    let mut pty = Pty::at_prompt(desk.bare(STORED)).await;
    pty.press("Write\r");
    pty.until("Allow write? [y/N] ").await;

    for options in [&["--yes", "--workspace", "other"][..], &[]] {
        let mut second = desk.bare(STORED).args(options).spawn().unwrap();
        read_until(&mut second.stderr, "waits for the client that began it").await;
        signal(&second, Signal::HUP);
        assert_eq!(wait(second).await.code, Some(130));
    }

    assert!(pty.exchange("y\r").await.contains("Done."));
    assert_eq!([desk.read("a.txt").is_some(), desk.read("other/a.txt").is_some()], [true, false]);
    assert_eq!(desk.user.runs("s").await[0].status(), RunStatus::Completed);
}

#[tokio::test]
async fn a_run_with_no_workspace_is_served_here_and_an_approval_from_elsewhere_is_explained() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [writes("a.txt", "unique"), says("Done.")]).await;
    let policy = json!({"write": "TOOL_POLICY_ASK"});
    desk.store_agent(json!({"tools": ["write"], "toolPlace": "TOOL_PLACE_CLIENT", "policy": policy})).await;

    let (session_id, agent, parts) = ("s".to_owned(), "stored".to_owned(), vec![Part::text("", "Write")]);
    let message = SendMessageRequest { session_id, agent, parts, ..Default::default() };
    desk.user.client.control().send_message(message).await.unwrap();

    let mut pty = Pty::spawn(desk.bare(&["chat", "--session", "s"]));
    assert!(!pty.until("Allow write? [y/N] ").await.contains("elsewhere"));
    let run = desk.user.runs("s").await.remove(0);
    let approval = AnswerRequest {
        session_id: "s".into(),
        interaction_id: run.pending_interactions[0].interaction_id.clone(),
        run_id: run.run_id,
        decision: Decision::Approved.into(),
        data: r#""""#.into(),
        ..Default::default()
    };
    desk.user.client.control().answer(approval).await.unwrap();

    assert!(pty.until("Allow write? [y/N] ").await.contains("approved elsewhere"));
    assert!(pty.exchange("y\r").await.contains("Done."));
    assert_eq!(desk.read("a.txt").unwrap(), "unique");

    pty.exchange("/save out.md\r").await;
    for page in [
        desk.read("out.md").unwrap(),
        desk.user.run(&["export", "s", "--format", "markdown"]).await.success(),
    ] {
        let counts =
            ["(approved)", "unique", "Wrote 6 bytes", "**Answer**"].map(|text| page.matches(text).count());
        assert_eq!(counts, [1, 1, 1, 0], "{page}");
    }
}
