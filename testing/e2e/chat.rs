//! `turnlog chat` on piped input. The modules have it at a terminal, and the controls in what is printed.

mod controls;
mod folder;
mod pty;
mod terminal;

use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::process::Child;
use turnlog_client::v1::{GetAgentRequest, PutSecretRequest};
use turnlog_scripted_model::{Gate, Reply, Request, ScriptedModel};
use turnlog_testbed::Service;

use crate::bridges::{RECORDINGS, STAND_IN};
use crate::cli::user::{Outcome, finish, read_until, wait};
use crate::run::desk::{Desk, press_ctrl_c, says, start, writes};

/// A chat with the agent `stored`, in the session `s`.
const STORED: &[&str] = &["chat", "--session", "s", "--agent", "stored"];

async fn chat(desk: &Desk, options: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    finish(desk.bare(STORED).args(options), input.as_ref()).await
}

async fn feed(child: &mut Child, lines: &str) {
    child.stdin.as_mut().unwrap().write_all(lines.as_bytes()).await.unwrap();
}

/// The text of each message in a request, the system prompt included.
fn said(request: &Request) -> Vec<&str> {
    request.history().iter().map(|message| message["content"].as_str().unwrap_or_default()).collect()
}

/// The newest message of each request.
fn questions(desk: &Desk) -> Vec<String> {
    desk.model.requests().iter().map(|request| said(request).pop().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn each_line_is_sent_unchanged_unless_it_is_a_command() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, vec![says("Ok."); 6]).await;
    desk.store_agent(json!({})).await;

    let input = b"/etc/hosts  is odd \r\n\n42\n/Nope x\n/M\n/q\n\n  b\n.\ncaf\xe9\n/?\n/Q\nunread\n";
    let outcome = chat(&desk, &[], input).await;
    assert_eq!(questions(&desk), ["/etc/hosts  is odd ", "42", "/q\n\n  b", "caf\u{fffd}"]);

    outcome.fails_with(&["unknown command /Nope"]);
    assert!(
        outcome.stderr.starts_with("Session s\n") && outcome.stderr.contains("not UTF-8"),
        "{outcome:#?}"
    );
    let help = outcome.stdout.strip_prefix(&"Ok.\n".repeat(4)).unwrap();
    for command in ["/q", "/new", "/agent", "/gpt", "/srv", "/ctx", "/m", "/save", "/compact", "/?"] {
        assert!(help.contains(command), "{help}");
    }

    assert_eq!(chat(&desk, &[], "/m\nno dot").await.success(), "Ok.\n");
    assert_eq!(questions(&desk)[4], "no dot");
    assert_eq!(desk.user.client.get_session("s").await.unwrap().title, "/etc/hosts is odd");
    assert!(!desk.home.path().join("turnlog/chat-history").exists());
}

#[tokio::test]
async fn a_title_has_no_part_of_a_tenants_secret() {
    let (cluster, value) = (start().await, "tenant-0123456789abcdef");
    let desk = Desk::new(&cluster, [says("Ok.")]).await;
    let secret = PutSecretRequest { name: "other".into(), value: value.into(), ..Default::default() };
    desk.user.client.admin().put_secret(secret).await.unwrap();
    desk.store_agent(json!({})).await;

    chat(&desk, &[], format!("{} {value}\n", "x".repeat(45))).await.success();
    let title = desk.user.client.get_session("s").await.unwrap().title;
    assert!(title.ends_with("x [redacted]"), "{title}");
}

#[tokio::test]
async fn new_counts_what_the_model_knew_and_compact_summarizes_it() {
    let cluster = start().await;
    let looks = says("Looking.").call("c", "list", "{}");
    let replies = [looks, says("A."), Reply::http_error(401, "no"), says("B."), says("C."), says("D.")];
    let desk = Desk::new(&cluster, replies.into_iter().chain([says("The gist."), says("E.")])).await;
    desk.store_agent(json!({"tools": ["list"], "toolPlace": "TOOL_PLACE_CLIENT"})).await;

    let input = "/new\n/compact\na\nfails\nb\n/new\n/new\nc\nd\n/compact\n/ctx\ne\n/new\n";
    let outcome = chat(&desk, &[], input).await;
    let cleared: Vec<_> = outcome.stderr.lines().filter_map(|line| line.strip_prefix("Cleared ")).collect();
    assert_eq!(cleared, ["0 turns.", "4 turns.", "0 turns.", "2 turns and a summary of earlier ones."]);

    let requests = desk.model.requests();
    assert_eq!(said(&requests[4]), ["c"]);
    assert!(outcome.stderr.contains("compacted: The gist.") && outcome.stdout.contains(&requests[6].body));
    assert!(said(&requests[7])[0].contains("The gist."), "{}", requests[7].body);
}

#[tokio::test]
async fn a_failure_is_one_line_and_leaves_the_history_as_it_was_and_ctx_shows_its_request() {
    let cluster = start().await;
    let refusal = || Reply::http_error(401, "Wrong\nkey");
    let replies = [says("One."), refusal(), says("Hal").cut(), writes("a.txt", "x"), refusal(), says("Two.")];
    let desk = Desk::new(&cluster, replies).await;
    let limits = json!({"maxRetries": 0});
    desk.store_agent(json!({"tools": ["write"], "toolPlace": "TOOL_PLACE_CLIENT", "limits": limits})).await;

    let outcome =
        chat(&desk, &["--yes"], "/ctx\nfirst\nat once\n/ctx\nmidway\nafter a call\n/ctx\nlast\n").await;
    let requests = desk.model.requests();
    assert_eq!(said(&requests[5]), ["first", "One.", "last"]);
    assert_eq!(desk.read("a.txt").unwrap(), "x");

    outcome.fails_with(&["3 failures"]);
    assert!(outcome.stderr.contains("Nothing has been sent"), "{outcome:#?}");
    assert_eq!(outcome.stderr.lines().filter(|line| line.contains("error")).count(), 4, "{outcome:#?}");
    assert_eq!(outcome.stdout, format!("One.\n{}\n{}\nTwo.\n", requests[1].body, requests[4].body));
}

#[tokio::test]
async fn a_prompt_holds_for_this_chat_alone_and_another_agent_gets_the_history() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, vec![says("Ok."); 5]).await;
    desk.store_agent(json!({"systemPrompt": "Own."})).await;
    desk.write(
        "poet.toml",
        &format!(
            "provider = 'openai-chat'\nmodel = 'verse'\nbase_url = '{}'\nsystem_prompt = 'Rhyme.'",
            desk.model.base_url()
        ),
    );
    finish(&mut desk.bare(&["agents", "apply", "poet.toml"]), b"").await.success();

    let input = "a\n/agent\n/agent nobody\n/GPT --system Be loud.\nb\n/agent --system\nc\n/agent poet\nd\n";
    let outcome = chat(&desk, &["--system", "Mine."], input).await;
    outcome.fails_with(&["agent_not_found"]);
    assert!(outcome.stdout.contains("alone: Mine.\nAgents: poet, stored\n"), "{outcome:#?}");

    let requests = desk.model.requests();
    let prompts: Vec<_> = requests.iter().map(|request| said(request)[0]).collect();
    assert_eq!(prompts, ["Mine.", "Be loud.", "Own.", "Rhyme."]);
    assert_eq!((said(&requests[3]).len(), &requests[3].json["model"]), (8, &json!("verse")));

    let request = GetAgentRequest { name: "stored".into(), version: 0 };
    let stored = desk.user.client.admin().get_agent(request).await.unwrap().into_inner().agent.unwrap();
    assert_eq!((stored.version, stored.spec.unwrap().system_prompt.as_str()), (1, "Own."));
}

#[tokio::test]
async fn after_a_change_of_agent_its_sub_agents_have_their_tools_here() {
    let cluster = start().await;
    let task = Reply::new().call("c", "scribe", json!({"prompt": "Write."}));
    let desk = Desk::new(&cluster, [task, writes("note.txt", "Hi"), says("Written."), says("Done.")]).await;
    desk.store_agent(json!({})).await;
    for (name, more) in
        [("scribe", "tools = ['write']\ntool_place = 'client'"), ("lead", "agents = ['scribe']")]
    {
        let file = format!("{name}.toml");
        desk.write(
            &file,
            &format!("provider = 'openai-chat'\nmodel = 'm'\nbase_url = '{}'\n{more}", desk.model.base_url()),
        );
        finish(&mut desk.bare(&["agents", "apply", &file]), b"").await.success();
    }

    chat(&desk, &["--yes"], "/agent lead\nGo\n").await.success();
    assert_eq!(desk.read("note.txt").as_deref(), Some("Hi"));
}

#[tokio::test]
async fn srv_clears_the_history_keeps_the_prompt_and_takes_no_key_to_another_server() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, vec![says("Ok."); 4]).await;
    let other = ScriptedModel::replying([says("Elsewhere.")]).await.unwrap();
    let secret =
        PutSecretRequest { name: "key".into(), value: "key-of-the-first".into(), ..Default::default() };
    desk.user.client.admin().put_secret(secret).await.unwrap();
    desk.store_agent(json!({"apiKeySecret": "key"})).await;

    let input = format!("a\n/srv m\n/srv ftp://x\nb\n/srv big\nc\n/srv {}\nd\n/srv\n", other.base_url());
    let outcome = chat(&desk, &["--system", "Mine."], input).await;
    outcome.fails_with(&["must be an http://"]);
    assert!(outcome.stderr.contains("Cleared 4 turns."), "{outcome:#?}");
    assert!(
        outcome.stdout.ends_with(&format!("big at {} (openai-chat).\n", other.base_url())),
        "{outcome:#?}"
    );

    let (same_server, elsewhere) = (&desk.model.requests()[2], &other.requests()[0]);
    assert_eq!((said(same_server), &same_server.json["model"]), (vec!["Mine.", "c"], &json!("big")));
    assert_eq!(same_server.header("authorization"), Some("Bearer key-of-the-first"));
    assert_eq!((said(elsewhere), elsewhere.header("authorization")), (vec!["Mine.", "d"], None));

    chat(&desk, &[], "e\n").await.success();
    assert_eq!(desk.model.requests()[3].json["model"], "m");
}

#[tokio::test]
async fn save_writes_the_turns_since_the_last_clearing_and_overwrites_nothing() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [says("Gone."), says("Kept."), says("Hel").stall()]).await;
    desk.store_agent(json!({"systemPrompt": "Secret orders."})).await;
    desk.write("old.md", "mine");

    let mut child = desk.bare(STORED).spawn().unwrap();
    feed(&mut child, "/save early.md\none\n/new\ntwo\nthree\n").await;
    read_until(&mut child.stderr, "Hel").await;
    press_ctrl_c(&child);
    read_until(&mut child.stderr, "\n(interrupted)\n").await;

    feed(&mut child, "/save my chat.md\n/save old.md\n/save\n/save\n").await;
    let outcome = wait(child).await;
    outcome.fails_with(&["old.md exists"]);
    assert_eq!([desk.read("old.md"), desk.read("early.md")], [Some("mine".to_owned()), None]);

    let saved = outcome.stderr.lines().filter_map(|line| line.strip_prefix("Saved "));
    let names: std::collections::BTreeSet<_> = saved.collect();
    assert_eq!(names.len(), 3, "{outcome:#?}");
    for markdown in names.iter().map(|name| desk.read(name).unwrap()) {
        for expected in ["- Agent: stored", "two\n", "Kept.", "Hel\n\n*(interrupted)*"] {
            assert!(markdown.contains(expected), "{markdown}");
        }
        assert!(markdown.starts_with("# s\n") && markdown.matches("interrupted").count() == 1, "{markdown}");
        assert!(!markdown.contains("Gone.") && !markdown.contains("Secret"), "{markdown}");
    }
}

#[tokio::test]
async fn ctrl_c_ends_a_script_and_leaves_its_other_lines_unsent() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [says("Hel").stall(), says("No.")]).await;

    let mut child = desk.command(&["chat"]).spawn().unwrap();
    feed(&mut child, "one\ntwo\n").await;
    read_until(&mut child.stderr, "Hel").await;
    press_ctrl_c(&child);

    let outcome = wait(child).await;
    assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(130), ""));
    assert_eq!(questions(&desk), ["one"]);
}

#[tokio::test]
async fn a_chat_outlasts_its_server_before_an_answer_and_within_one() {
    let (mut cluster, gate) = (start().await, Gate::new());
    let desk = Desk::new(&cluster, [says("One."), says("Hel").gate(&gate).text("lo.")]).await;
    let mut child = desk.command(&["chat"]).spawn().unwrap();
    feed(&mut child, "a\n").await;
    read_until(&mut child.stdout, "One.\n").await;

    for service in [Service::Ingest, Service::Projector] {
        cluster.replica(service, 0).kill().await;
    }
    feed(&mut child, "/ctx\nb\n").await;
    read_until(&mut child.stderr, "error: ").await;
    for service in [Service::Ingest, Service::Projector] {
        read_until(&mut child.stderr, "Waiting for the server").await;
        cluster.restart(service, 0).await.unwrap();
    }

    read_until(&mut child.stderr, "assistant  Hel").await;
    cluster.replica(Service::Projector, 0).kill().await;
    gate.open();
    cluster.restart(Service::Projector, 0).await.unwrap();

    let outcome = wait(child).await;
    assert!(outcome.stderr.starts_with("lo.\n") && outcome.stdout == "Hello.\n", "{outcome:#?}");
    assert_eq!(questions(&desk), ["a", "b"]);
}

#[tokio::test]
async fn a_bridged_agent_answers_and_has_no_request_to_show() {
    let cluster = crate::harness::cluster().start().await.unwrap();
    let desk = Desk::new(&cluster, []).await;
    let mut bridge = desk.bare(&["bridge", "claude-code", "--agent", "stored", "--program", STAND_IN]);
    let mut bridge = bridge.env("RECORDINGS", RECORDINGS).spawn().unwrap();
    read_until(&mut bridge.stderr, "answers for the agent").await;

    let outcome = chat(&desk, &[], "resume-1\n/ctx\n/srv big\n/compact\nresume-2\n/new\n").await;
    assert_eq!(outcome.stdout, "Noted: Marigold.\nYour boat is called Marigold.\n");
    for phrase in ["no request to show", "chooses this agent's server", "cannot compact", "Cleared 4 turns."]
    {
        outcome.fails_with(&[phrase]);
    }
}

#[tokio::test]
async fn the_colours_of_a_providers_error_reach_neither_the_screen_nor_the_log() {
    let cluster = start().await;
    let desk = Desk::new(&cluster, [Reply::http_error(400, "bad\nthing \x1b[31mred")]).await;
    desk.store_agent(json!({})).await;

    chat(&desk, &[], "Hi\n").await.fails_with(&["bad thing red (HTTP 400)"]);
    let error = desk.user.runs("s").await.remove(0).error.unwrap();
    assert!(error.message.contains("bad thing red (HTTP 400)"), "{error:?}");
}
