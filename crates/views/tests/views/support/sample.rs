//! The log behind the golden files.

use serde_json::{Value, json};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::*;

use super::{Log, parts};

/// A session with every kind of entry and every ending.
pub fn sample() -> Log {
    let mut log = Log::default();
    let (title, agent) = (Some("Fix the build".into()), Some("helper".into()));
    log.add(Body::SessionUpdated(SessionUpdated { title, agent, ..Default::default() }));
    log.ask("Hello?").say("Hello.").complete_run().clear_context();

    log.start_run().message(Role::System, "Answer briefly.").message(Role::User, "Which branch is this?");
    log.say("It is main.").compact("The user works on main.", 0).complete_run();

    work(&mut log);

    log.ask("Deploy it.").note_error("overloaded").fail_run("overloaded");
    log.ask("Write a poem.").stream("Roses").discard();
    log.ask("Explain the fix.").open_surface(json!({}), card()).close();
    log.stream("The imp").append(parts::text("ort was")).cancel();
    log
}

/// A turn with reasoning, an approval, tools and a sub-agent.
fn work(log: &mut Log) {
    log.start_run().open(
        ItemKind::Message,
        Role::User,
        vec![parts::text("Why does it fail?"), parts::image()],
    );
    log.close().request_model();
    log.open(ItemKind::Reasoning, Role::Unspecified, vec![parts::signed("Run it first.")]);
    log.close_with(parts::encrypted("rs_1"));
    log.stream("I will run it.").close_with(parts::data("openai-responses", json!({ "id": "msg_1" })));

    log.open(ItemKind::ToolCall, Role::Unspecified, vec![parts::call("c1", "shell", r#"{"command":"#)]);
    log.append(parts::call("", "", r#" "make"}"#));
    log.close_with(parts::data("openai-responses", json!({ "id": "fc_1" })));
    log.call("c2", "task", r#"{"prompt":"Find the import."}"#);
    log.request_approval("approval-1", "c1").approve("approval-1").start_tool("c1");
    log.result("c1", "main.c:1: no such file");

    log.enter("explorer", "c2").message(Role::User, "Find the import.").say("It is in main.c.");
    log.add(Body::ScopeEnded(ScopeEnded::default())).scope("").result("c2", "It is in main.c.");

    let usage = Usage { input_tokens: 20, cache_read_tokens: 80, output_tokens: 9, ..Usage::default() };
    log.add(Body::UsageReported(UsageReported {
        model: "small".into(),
        usage: Some(usage),
        ..Default::default()
    }));
    log.add(Body::ContinuationCreated(ContinuationCreated {
        continuation_id: "checkpoint-1".into(),
        kind: ContinuationKind::GraphCheckpoint.into(),
        resumable: true,
        reference: r#"{"thread_id":"t1"}"#.into(),
    }));
    log.message(Role::System, "main.c changed on disk.").request_model();
    log.stream("An import was missing.").close_with(parts::chat_extra("reasoning_content")).complete_run();
}

fn card() -> Value {
    let text = json!({ "id": "root", "type": "Text", "props": { "text": "main.c" } });
    json!({ "surface_id": "card", "components": [text], "data_model": { "lines": 1 } })
}
