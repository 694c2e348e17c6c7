//! The rules for `system` and `messages` in the Messages API.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Verdict, check_name, check_text, list, require, string};

pub fn check(request: &Value) -> Verdict {
    string(&request["system"])?;
    let messages = list(&request["messages"])?;
    let mut ids = BTreeSet::new();
    let mut unanswered = BTreeSet::new();

    for (message, role) in messages.iter().zip(["user", "assistant"].into_iter().cycle()) {
        let blocks = list(&message["content"])?;
        require(message["role"] == role, "roles do not alternate, from the user's")?;
        require(!blocks.is_empty(), "content is empty")?;

        if role == "user" {
            check_user(blocks, &mut unanswered)?;
            continue;
        }
        check_assistant(blocks)?;
        for call in blocks.iter().filter(|block| block["type"] == "tool_use") {
            let id = string(&call["id"])?;
            require(ids.insert(id) && unanswered.insert(id), "an id is repeated")?;
        }
    }
    require(unanswered.is_empty(), "a call has no result")?;

    let prefill = messages.last().filter(|message| message["role"] == "assistant");
    let text = prefill.and_then(|message| message["content"].as_array()?.last()?["text"].as_str());
    require(text.is_none_or(|text| text == text.trim_end()), "a prefill ends in a space")
}

/// Results come first, and answer all calls of the message before.
fn check_user(blocks: &[Value], unanswered: &mut BTreeSet<&str>) -> Verdict {
    let result_count = blocks.iter().take_while(|block| block["type"] == "tool_result").count();

    for result in &blocks[..result_count] {
        require(unanswered.remove(string(&result["tool_use_id"])?), "a result answers no call")?;
        let content = result.get("content").map_or(Ok(&[][..]), list)?;
        let is_text = !content.is_empty() && content.iter().all(|block| block["type"] == "text");
        require(is_text || result["is_error"] != true, "an error is empty, or more than text")?;
        content.iter().try_for_each(check_input)?;
    }
    require(unanswered.is_empty(), "a call has no result")?;
    blocks[result_count..].iter().try_for_each(check_input)
}

fn check_input(block: &Value) -> Verdict {
    let source = &block["source"];
    match string(&block["type"])? {
        "text" => check_text(&block["text"]),
        "image" if source["type"] == "url" => string(&source["url"]).map(drop),
        "image" => {
            let is_png = string(&source["data"])?.starts_with("iVBORw0KGg");
            require(is_png == (source["media_type"] == "image/png"), "an image is not of its stated type")
        }
        _ => Err("a block that a user cannot send there"),
    }
}

fn check_assistant(blocks: &[Value]) -> Verdict {
    let thinking: Vec<bool> = blocks
        .iter()
        .map(|block| block["type"] == "thinking" || block["type"] == "redacted_thinking")
        .collect();
    require(thinking.last() == Some(&false), "thinking comes last")?;

    blocks.iter().try_for_each(|block| match string(&block["type"])? {
        "text" => check_text(&block["text"]),
        "thinking" => string(&block["thinking"]).and(check_text(&block["signature"])),
        "redacted_thinking" => check_text(&block["data"]),
        "tool_use" => {
            check_name(&block["id"]).and(check_name(&block["name"]))?;
            require(block["input"].is_object(), "input is no object")
        }
        _ => Err("a block that the assistant cannot send"),
    })
}
