//! The rules for `messages` in the Chat Completions API, and the stricter ones of servers that copy it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Verdict, check_function, check_image_url, check_text, list, require, string};

pub fn check(messages: &Value) -> Verdict {
    let mut ids = BTreeSet::new();
    let mut unanswered = BTreeSet::new();

    for (index, message) in list(messages)?.iter().enumerate() {
        let (role, content) = (string(&message["role"])?, &message["content"]);
        require(role == "tool" || unanswered.is_empty(), "a call has no result")?;

        match role {
            "system" => require(index == 0, "a system message is not first").and(check_text(content))?,
            "user" if content.is_string() => check_text(content)?,
            "user" => check_parts(list(content)?)?,
            "tool" => {
                string(content)?;
                require(unanswered.remove(string(&message["tool_call_id"])?), "a result answers no call")?;
            }
            "assistant" => {
                let calls = message.get("tool_calls").map(list).transpose()?;
                require(calls.is_none_or(|calls| !calls.is_empty()), "tool_calls is empty")?;
                if calls.is_none() || !content.is_null() {
                    check_text(content)?;
                }
                for call in calls.unwrap_or_default() {
                    let id = string(&call["id"])?;
                    require(
                        (1..=40).contains(&id.len()) && ids.insert(id),
                        "an id is too long, or repeated",
                    )?;
                    require(call["type"] == "function", "a call has no type")?;
                    check_function(&call["function"])?;
                    unanswered.insert(id);
                }
            }
            _ => return Err("an unknown role"),
        }
    }
    require(unanswered.is_empty(), "a call has no result")
}

fn check_parts(parts: &[Value]) -> Verdict {
    require(!parts.is_empty(), "content is empty")?;
    parts.iter().try_for_each(|part| match string(&part["type"])? {
        "text" => check_text(&part["text"]),
        "image_url" => check_image_url(&part["image_url"]["url"]),
        _ => Err("an unknown part"),
    })
}
