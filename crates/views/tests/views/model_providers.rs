//! How a conversation is spelled for each provider.

use serde_json::{Value, json};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{ItemKind, Part, Role};
use turnlog_scripted_model::checkers;

use crate::support::{Log, OPAQUE, PROVIDERS, parts, values};

/// The history, which must be valid.
#[track_caller]
fn sent(log: &Log, provider: &str) -> Value {
    let history = values(&log.export(provider)).remove(0);
    assert_eq!(checkers::check(provider, &history), Ok(()), "{history}");
    history
}

fn reason<'a>(log: &'a mut Log, id: &str) -> &'a mut Log {
    log.open(ItemKind::Reasoning, Role::Unspecified, Vec::new()).close_with(parts::encrypted(id))
}

#[test]
fn a_reasoning_item_is_replayed_whole_and_in_order_unless_nothing_follows_it() {
    let native = |id| parts::data("openai-responses", json!({ "id": id, "phase": "commentary" }));
    let mut log = Log::asking("Go");
    reason(&mut log, "rs_1").stream("Reading").close_with(native("msg_1"));
    log.open(ItemKind::ToolCall, Role::Unspecified, vec![parts::call("c1", "read", "{}")])
        .close_with(native("fc_1"));
    reason(log.result("c1", "one"), "rs_2").cancel();

    let expected = json!([
        { "type": "message", "role": "user", "content": [{ "type": "input_text", "text": "Go" }] },
        { "id": "rs_1", "type": "reasoning", "summary": [], "encrypted_content": "OPAQUE-openai-responses" },
        {
            "type": "message", "role": "assistant", "id": "msg_1", "status": "completed", "phase": "commentary",
            "content": [{ "type": "output_text", "text": "Reading", "annotations": [] }],
        },
        { "type": "function_call", "id": "fc_1", "call_id": "c1", "name": "read", "arguments": "{}" },
        { "type": "function_call_output", "call_id": "c1", "output": "one" },
    ]);
    assert_eq!(sent(&log, "openai-responses"), expected);
    assert!(log.export("openai-responses").contains(&parts::encrypted("rs_1").unwrap().json));
}

#[test]
fn reasoning_is_left_out_if_what_follows_it_broke_off_or_cannot_keep_its_id() {
    let mut partial = Log::asking("Go");
    reason(&mut partial, "rs_1").stream("Hel").cancel();

    let mut custom = Log::asking("Go");
    reason(&mut custom, "rs_1").open(
        ItemKind::ToolCall,
        Role::Unspecified,
        vec![parts::call("c1", "patch", "*")],
    );
    custom.close_with(parts::data("openai-responses", json!({ "id": "ctc_1" })));

    for (log, kind) in [(partial, "message"), (custom, "function_call")] {
        let follower = &sent(&log, "openai-responses")[1];
        assert_eq!((follower["type"].as_str(), follower.get("id")), (Some(kind), None));
    }
}

#[test]
fn reasoning_goes_without_its_id_if_the_producer_kept_none_for_what_follows() {
    let mut log = Log::asking("Go");
    reason(&mut log, "rs_1").say("Reading").call("c1", "read", "{}").result("c1", "one");

    let items = sent(&log, "openai-responses");
    assert_eq!(
        items[1],
        json!({ "type": "reasoning", "summary": [], "encrypted_content": "OPAQUE-openai-responses" })
    );
    assert_eq!([&items[2]["content"], &items[3]["call_id"]], ["Reading", "c1"]);
}

#[test]
fn a_call_whose_reasoning_was_discarded_goes_without_its_item_id() {
    let mut log = Log::asking("Go");
    reason(&mut log, "rs_1").open(
        ItemKind::ToolCall,
        Role::Unspecified,
        vec![parts::call("c1", "read", "{}")],
    );
    log.close_with(parts::data("openai-responses", json!({ "id": "fc_1" }))).result("c1", "one").discard();

    let call = json!({ "type": "function_call", "call_id": "c1", "name": "read", "arguments": "{}" });
    assert_eq!(sent(&log, "openai-responses")[1], call);
}

#[test]
fn signed_thinking_returns_byte_for_byte_and_unsigned_thinking_is_left_out() {
    let redacted =
        Part { provider_data: parts::data("anthropic", json!({ "redacted": "abc" })), ..parts::text("") };
    let mut log = Log::asking("Go");
    log.open(ItemKind::Reasoning, Role::Unspecified, vec![parts::text(" Hm\u{0} é")])
        .append(parts::signed("\n"))
        .close();
    log.item(ItemKind::Reasoning, vec![redacted]).open(
        ItemKind::Reasoning,
        Role::Unspecified,
        vec![parts::text("Cut")],
    );
    log.say("Yes").cancel();

    let expected = json!([
        { "type": "thinking", "thinking": " Hm\u{0} é\n", "signature": "OPAQUE-anthropic" },
        { "type": "redacted_thinking", "data": "abc" },
        { "type": "text", "text": "Yes" },
    ]);
    assert_eq!(sent(&log, "anthropic")["messages"][1]["content"], expected);
}

#[test]
fn reasoning_content_and_thought_signatures_return_to_their_provider_only() {
    let signature = json!({ "extra_content": { "google": { "thought_signature": OPAQUE } }, "id": "forged" });
    let call =
        Part { provider_data: parts::data("openai-chat", signature), ..parts::call("c1", "read", "{}") };
    let mut log = Log::asking("Go");
    log.open(ItemKind::Reasoning, Role::Unspecified, vec![parts::text("Hm")]);
    log.close_with(parts::chat_extra("reasoning_content"))
        .item(ItemKind::ToolCall, vec![call])
        .result("c1", "one");

    let expected = json!({
        "role": "assistant", "content": null, "reasoning_content": "OPAQUE-openai-chat",
        "tool_calls": [{
            "id": "c1", "type": "function", "function": { "name": "read", "arguments": "{}" },
            "extra_content": { "google": { "thought_signature": OPAQUE } },
        }],
    });
    assert_eq!(sent(&log, "openai-chat")[1], expected);

    for other in ["openai-responses", "anthropic"] {
        let history = sent(&log, other).to_string();
        assert!(!history.contains(OPAQUE) && !history.contains("Hm"), "{history}");
    }
}

#[test]
fn arguments_keep_their_bytes_and_those_that_are_no_object_are_quoted() {
    let arguments = r#"{"zz":1, "a":2.0}"#;
    let mut log = Log::asking("Go");
    log.call("c1", "read", arguments).call("c2", "read", "{oops").call("c3", "read", "");

    let chat = sent(&log, "openai-chat");
    let sent_arguments = [0, 1, 2].map(|index| chat[1]["tool_calls"][index]["function"]["arguments"].clone());
    assert_eq!(sent_arguments, [arguments, r#"{"raw_arguments":"{oops"}"#, "{}"]);
    assert_eq!(sent(&log, "openai-responses")[1]["arguments"], arguments);
    assert!(log.export("anthropic").contains(&format!(r#""input":{arguments}"#)));
}

#[test]
fn odd_results_are_sent_as_they_are() {
    let large = "x".repeat(900 * 1_024);
    let outputs = [
        Output::Text("a\0b".into()),
        Output::Text(r"\u0000".into()),
        Output::Json("null".into()),
        Output::Text(large),
    ];

    for output in outputs {
        let result = parts::outcome("c1", Some(output), false);
        let mut log = Log::asking("Go");
        log.call("c1", "read", "{}").item(ItemKind::ToolResult, vec![result.clone()]);

        assert_eq!(sent(&log, "openai-chat")[2]["content"], result.payload());
        assert_eq!(sent(&log, "openai-responses")[2]["output"], result.payload());
        assert_eq!(
            sent(&log, "anthropic")["messages"][2]["content"][0]["content"][0]["text"],
            result.payload()
        );
    }
}

#[test]
fn an_id_is_replaced_only_for_a_provider_that_would_refuse_it() {
    let mut log = Log::asking("Go");
    log.call("functions.read:0", "fs.read", "{}");

    assert_eq!(sent(&log, "openai-chat")[1]["tool_calls"][0]["id"], "functions.read:0");
    let call = &sent(&log, "anthropic")["messages"][1]["content"][0];
    assert!(call["id"].as_str().unwrap().starts_with("call_") && call["name"] == "fs_read", "{call}");
}

#[test]
fn each_request_begins_with_the_bytes_of_the_one_before() {
    let mut log = Log::default();
    log.start_run().message(Role::System, "Be brief").message(Role::User, "Go");
    let mut requests = vec![log.request_model().clone()];

    for _ in 0..3 {
        log.item(ItemKind::Reasoning, vec![parts::signed("Hm")])
            .say("Reading ")
            .call("call:0", "read", "{ }");
        requests.push(
            log.result("call:0", "one").message(Role::System, "A file changed").request_model().clone(),
        );
        requests.push(log.stream("Hel ").cancel().ask("More").request_model().clone());
        log.say("Done").complete_run().ask("Refused").fail_run("bad request").ask("Next");
    }

    for provider in PROVIDERS {
        for pair in requests.windows(2) {
            let (before, after) = (pair[0].export(provider), pair[1].export(provider));
            assert!(after.starts_with(before.trim_end_matches([']', '}', '\n'])), "{before}{after}");
        }
    }
}

#[test]
fn a_tools_image_reaches_every_provider() {
    let mut log = Log::asking("Go");
    log.call("c1", "shot", "{}").call("c2", "read", "{}");
    log.item(ItemKind::ToolResult, vec![parts::result("c1", "taken"), parts::image()]).result("c2", "two");

    let url = "data:image/png;base64,iVBORw0KGgo=";
    assert_eq!(sent(&log, "openai-chat")[4]["content"][1]["image_url"]["url"], url);
    assert_eq!(sent(&log, "openai-responses")[3]["output"][1]["image_url"], url);
    assert_eq!(
        sent(&log, "anthropic")["messages"][2]["content"][0]["content"][1]["source"]["data"],
        "iVBORw0KGgo="
    );
}

#[test]
fn a_file_is_sent_if_a_model_can_take_it_and_named_if_not() {
    let shown = |media_type, location| {
        let mut log = Log::default();
        log.start_run().open(ItemKind::Message, Role::User, vec![parts::file("f", media_type, location)]);
        let block = &sent(&log, "anthropic")["messages"][0]["content"][0];
        block.get("source").unwrap_or(&block["text"]).clone()
    };

    assert_eq!(
        shown("image/gif", Location::Uri("data:;base64,iVBORw0KGgo=".into()))["media_type"],
        "image/png"
    );
    assert_eq!(shown("image/png", Location::Uri("https://example.com/f".into()))["type"], "url");
    assert_eq!(shown("text/plain", Location::Content("hi".into())), "[File: f, text/plain]\nhi");
    for text in ["GIF89 is a format", "GIF89a is too", "RIFF of WEBP"] {
        assert_eq!(
            shown("text/plain", Location::Content(text.into())),
            format!("[File: f, text/plain]\n{text}")
        );
    }
    assert_eq!(shown("text/plain", Location::Content("GIF89a\x01\0".into()))["media_type"], "image/gif");
    assert_eq!(shown("image/png", Location::Content("junk".into())), "[File not shown: f, image/png]");
    assert_eq!(
        shown("image/png", Location::Uri("file:///f".into())),
        "[File not shown: f, image/png, file:///f]"
    );
}
