//! `turnlog run`: its output, its agent and its endings.

pub mod desk;
mod tools;

use serde_json::json;
use turnlog_client::v1::{Event, ListSecretsRequest, MessageStatus, RunStatus};
use turnlog_scripted_model::{Gate, Reply};

use self::desk::{Desk, last_message, press_ctrl_c, says, start};
use crate::cli::user::{finish, read_until, wait};
use crate::harness::{cluster, history, soon, text};
use crate::runner::stage::{ended_by, lines};

#[tokio::test]
async fn a_turn_streams_on_standard_error_and_its_answer_alone_goes_to_standard_output() {
    let (cluster, gate) = (start().await, Gate::new());
    let replies = [
        says("Let me look.").call("c", "list", "{}"),
        says("A false sta").cut(),
        says("Hel").gate(&gate).text("lo \u{1b}]0;title\u{7}there"),
    ];
    let desk = Desk::new(&cluster, replies).await;

    let mut child = desk.command(&["run", "Greet me"]).spawn().unwrap();
    let shown = read_until(&mut child.stderr, "Hel").await;
    assert!(shown.contains("assistant  Let me look.") && shown.contains("call  list"), "{shown}");

    assert_eq!(shown.matches(" retrying  model_unavailable").count(), 1, "{shown}");

    gate.open();
    let outcome = wait(child).await;
    assert_eq!(outcome.stderr, "lo there\n");
    assert_eq!(outcome.success(), "Hello there\n");
    assert!(last_message(&desk.model.requests()[0]).contains("Greet me"));
}

#[tokio::test]
async fn a_session_goes_on_with_its_agent_and_its_history() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [says("One."), says("Two.")]).await;

    finish(&mut desk.bare(&["run", "First", "--session", "s"]), b"")
        .await
        .fails_with(&["--agent", "--model"]);
    finish(&mut desk.bare(&["run", "First", "--agent", "nobody"]), b"")
        .await
        .fails_with(&["agent_not_found"]);
    desk.run(&["run", " "]).await.fails_with(&["empty"]);
    desk.run(&["run", "First", "--workspace", "nowhere"]).await.fails_with(&["workspace", "nowhere"]);
    assert_eq!(desk.run(&["run", "First", "--session", "s"]).await.success(), "One.\n");

    let lines = finish(&mut desk.bare(&["run", "-", "--session", "s", "--json"]), b"Second").await.success();
    let events: Vec<Event> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.last().unwrap().ends_run());

    let request = &desk.model.requests()[1];
    let said: Vec<_> = request.history()[1..].iter().map(|message| &message["content"]).collect();
    assert_eq!(said, ["First", "One.", "Second"]);
    assert_eq!(request.header("authorization"), None);
}

#[tokio::test]
async fn an_agent_made_on_the_spot_takes_its_providers_key_and_stores_it_as_a_secret() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, vec![says("Hi."); 3]).await;

    for provider in ["openai-chat", "openai-responses", "anthropic"] {
        let mut command = desk.command(&["run", "Hello", "--provider", provider]);
        command.env("OPENAI_API_KEY", "key-of-openai").env("ANTHROPIC_API_KEY", "key-of-anthropic");
        assert_eq!(finish(&mut command, b"").await.success(), "Hi.\n");
    }

    let requests = desk.model.requests();
    let sent = requests
        .iter()
        .map(|sent| (sent.path.as_str(), sent.header("x-api-key").or(sent.header("authorization"))));
    let expected = [
        ("/v1/chat/completions", Some("Bearer key-of-openai")),
        ("/v1/responses", Some("Bearer key-of-openai")),
        ("/v1/messages", Some("key-of-anthropic")),
    ];
    assert_eq!(sent.collect::<Vec<_>>(), expected);

    let listed =
        desk.user.client.admin().list_secrets(ListSecretsRequest::default()).await.unwrap().into_inner();
    assert_eq!(listed.secrets.len(), 2);
}

#[tokio::test]
async fn a_model_error_is_told_once_and_the_session_stays_usable() {
    let cluster = start().await;
    let desk = Desk::new(
        &cluster,
        [
            Reply::http_error(401, "Incorrect API key provided"),
            says("Half").stream_error("invalid_api_key"),
            says("Hi."),
        ],
    )
    .await;

    let failed = desk.run(&["run", "Hello", "--session", "s"]).await;
    failed.fails_with(&["error: ", "Incorrect API key provided"]);
    assert_eq!((failed.stdout.as_str(), failed.stderr.lines().count()), ("", 2), "{failed:#?}");

    let broken = desk.run(&["run", "Hello", "--session", "s"]).await;
    assert_eq!((broken.code, broken.stdout.as_str()), (Some(1), ""), "{broken:#?}");

    assert_eq!(desk.run(&["run", "Hello", "--session", "s"]).await.success(), "Hi.\n");
}

#[tokio::test]
async fn an_outage_or_ctrl_c_before_any_output_leaves_the_history_as_it_was_and_says_so() {
    const LEFT_OUT: &str = "the message is left out of the model's history";
    let cluster = start().await;
    let desk = Desk::new(&cluster, [Reply::http_error(503, "Down"), Reply::new().stall(), says("Hi.")]).await;
    desk.store_agent(json!({"limits": {"maxRetries": 0}})).await;
    let run = |message| desk.bare(&["run", message, "--session", "s", "--agent", "stored"]);

    finish(&mut run("First"), b"").await.fails_with(&["error: ", "Down", LEFT_OUT]);

    let stalled = run("Second").spawn().unwrap();
    soon("the second request", desk.model.wait_for_requests(2)).await;
    press_ctrl_c(&stalled);
    let outcome = wait(stalled).await;
    assert!(outcome.stderr.contains(LEFT_OUT), "{outcome:#?}");

    finish(&mut run("Third"), b"").await.success();
    assert_eq!(lines(&desk.model.requests()[2]), ["user: Third"]);
}

#[tokio::test]
async fn an_answer_that_a_filter_stopped_is_a_failure() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [ended_by("content_filter", json!({"content": "Half an ans"}))]).await;

    let outcome = desk.run(&["run", "Go"]).await;
    outcome.fails_with(&["FAILED", "content filter"]);
    assert_eq!(outcome.stdout, "");
    assert!(outcome.stderr.contains("Half an ans"), "{outcome:#?}");
}

#[tokio::test]
async fn a_run_that_no_runner_claims_says_so() {
    let cluster = cluster().start().await.unwrap();
    let desk = Desk::new(&cluster, []).await;

    let mut child = desk.command(&["run", "Hello"]).spawn().unwrap();
    read_until(&mut child.stderr, "turnlog serve agent-runner").await;
    press_ctrl_c(&child);
    assert_eq!(wait(child).await.code, Some(130));
}

#[tokio::test]
async fn max_steps_blocks_a_turn_and_says_why() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, ["a", "b", "c"].map(|id| Reply::new().call(id, "list", "{}"))).await;

    desk.run(&["run", "Look", "--max-steps", "2"]).await.fails_with(&["BLOCKED", "max_steps is 2"]);
    assert_eq!(desk.model.requests().len(), 2);
}

#[tokio::test]
async fn tool_calling_as_text_declares_no_tools_and_keeps_the_call_out_of_the_answer() {
    let cluster = start().await;
    let call = json!({"tool": "read", "arguments": {"path": "a.txt"}});
    let desk = Desk::new(&cluster, [says(&format!("```tool\n{call}\n```")), says("Fruit.")]).await;
    desk.write("a.txt", "apple");

    let outcome = desk.run(&["run", "Look", "--tool-calling", "text"]).await;
    assert!(!outcome.stderr.contains("(withdrawn)"), "{outcome:#?}");
    assert_eq!(outcome.success(), "Fruit.\n");
    let request = &desk.model.requests()[1];
    assert!(request.tool_names().is_empty() && last_message(request).contains("apple"), "{}", request.body);
}

#[tokio::test]
async fn ctrl_c_withdraws_a_waiting_message_and_cancels_a_run_keeping_its_text() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [says("Hel").stall()]).await;

    let mut running = desk.command(&["run", "First", "--session", "s"]).spawn().unwrap();
    read_until(&mut running.stderr, "Hel").await;
    let mut waiting = desk.command(&["run", "Second", "--session", "s"]).spawn().unwrap();
    read_until(&mut waiting.stderr, "waits for its turn").await;

    for child in [waiting, running] {
        press_ctrl_c(&child);
        let outcome = wait(child).await;
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(130), ""), "{outcome:#?}");
    }

    let statuses: Vec<_> = desk.user.runs("s").await.iter().map(|run| run.status()).collect();
    assert_eq!(statuses, [RunStatus::Canceled]);
    let kept = history(&desk.user.client, "s").await.pop().unwrap();
    assert_eq!((text(&kept).as_str(), kept.status()), ("Hel", MessageStatus::Interrupted));
}
