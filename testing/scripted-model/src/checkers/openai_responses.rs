//! The rules for `input` in the Responses API.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Verdict, check_function, check_image_url, check_text, list, require, string};

pub fn check(input: &Value) -> Verdict {
    let items = list(input)?;
    let mut ids = BTreeSet::new();
    let mut call_ids = BTreeSet::new();
    let mut unanswered = BTreeSet::new();
    let mut has_reasoned = false;

    for (index, item) in items.iter().enumerate() {
        has_reasoned = if item["type"] == "reasoning" {
            item.get("id").is_some()
        } else {
            has_reasoned && is_output(item)
        };
        if let Some(id) = item.get("id") {
            require(ids.insert(string(id)?), "an item's id is repeated")?;
            require(has_reasoned, "an item lacks its reasoning")?;
        }

        match string(&item["type"])? {
            "reasoning" => {
                list(&item["summary"])?;
                let next = items.get(index + 1).filter(|next| is_output(next));
                let next = next.ok_or("reasoning lacks its following item")?;

                if item.get("id").is_some() {
                    require(next.get("id").is_some(), "reasoning lacks the id of its following item")?;
                } else {
                    string(&item["encrypted_content"])?;
                }
            }
            "message" if item["role"] == "assistant" => check_answer(item)?,
            "message" => {
                require(item["role"] == "user" || item["role"] == "system", "an unknown role")?;
                require(unanswered.is_empty(), "a call has no result")?;
                check_input(&item["content"])?;
            }
            "function_call" => {
                let id = string(&item["call_id"])?;
                require(
                    (1..=64).contains(&id.len()) && call_ids.insert(id),
                    "an id is too long, or repeated",
                )?;
                let item_id = item["id"].as_str();
                require(
                    item_id.is_none_or(|id| id.starts_with("fc")),
                    "a call has the id of another kind of item",
                )?;
                check_function(item)?;
                unanswered.insert(id);
            }
            "function_call_output" => {
                require(unanswered.remove(string(&item["call_id"])?), "a result answers no call")?;
                if !item["output"].is_string() {
                    check_input(&item["output"])?;
                }
            }
            _ => return Err("an unknown item"),
        }
    }
    require(unanswered.is_empty(), "a call has no result")
}

fn is_output(item: &Value) -> bool {
    item["role"] == "assistant" || item["type"] == "function_call" || item["type"] == "reasoning"
}

fn check_answer(message: &Value) -> Verdict {
    if message["content"].is_string() {
        return check_text(&message["content"]);
    }

    string(&message["id"]).and(string(&message["status"]))?;
    list(&message["content"])?.iter().try_for_each(|part| {
        require(part["type"] == "output_text", "the assistant's part is not output")?;
        list(&part["annotations"]).and(check_text(&part["text"]))
    })
}

fn check_input(content: &Value) -> Verdict {
    require(!list(content)?.is_empty(), "content is empty")?;
    list(content)?.iter().try_for_each(|part| match string(&part["type"])? {
        "input_text" => check_text(&part["text"]),
        "input_image" => string(&part["detail"]).and(check_image_url(&part["image_url"])),
        _ => Err("an unknown part"),
    })
}
