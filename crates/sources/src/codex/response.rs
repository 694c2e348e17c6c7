//! A rollout's `response_item` rows, which are items of OpenAI's Responses API.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use turnlog_core::Fault;
use turnlog_proto::v1::{ItemKind, ItemStarted, Part, Phase, ProviderData, Role};

use crate::content;
use crate::record::{Tag, parse, required};

const PROVIDER: &str = "openai-responses";
/// Codex's own notes on an item, which it does not send to the provider.
const NOTES: &str = "internal_chat_message_metadata_passthrough";
/// How injected context begins, in releases whose items have no notes.
#[rustfmt::skip]
const INJECTED_MARKS: &[&str] = &[
    "# AGENTS.md", "<codex_internal_context", "<environment_context>", "<goal_context", "<hook_prompt",
    "<recommended_plugins>", "<skill>", "<subagent_notification>", "<turn_aborted>", "<user_action>",
    "<user_instructions>", "<user_shell_command>", "Warning: apply_patch was requested",
    "Warning: The maximum number of unified exec processes",
];

/// A person may begin a prompt with such a tag too, but hardly closes it.
fn is_injected(text: &str) -> bool {
    INJECTED_MARKS
        .iter()
        .any(|mark| text.starts_with(mark) && (!mark.starts_with('<') || text.contains("</")))
}

#[derive(Deserialize)]
struct Item<'a> {
    /// Some servers give an empty one.
    #[serde(default, deserialize_with = "unless_empty")]
    id: Option<String>,
    role: Option<String>,
    phase: Option<String>,
    #[serde(borrow, alias = "output")]
    content: Option<&'a RawValue>,
    summary: Option<&'a RawValue>,
    call_id: Option<String>,
    name: Option<String>,
    arguments: Option<String>,
    input: Option<String>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    notes: Option<Notes>,
}

fn unless_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Option::<String>::deserialize(deserializer).map(|id| id.filter(|id| !id.is_empty()))
}

/// A call to one of the API's own tools, or what came of it.
#[derive(Deserialize)]
struct BuiltIn<'a> {
    call_id: Option<String>,
    #[serde(borrow, alias = "action", alias = "tools")]
    arguments: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Notes {
    content_item_kinds: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Block {
    #[serde(alias = "refusal")]
    text: Option<String>,
    image_url: Option<String>,
}

/// The item for a row's payload. `row_id` stands in where it has no id.
pub fn item(row_id: &str, json: &str, failed_calls: &mut BTreeSet<String>) -> Result<ItemStarted, Fault> {
    match parse::<Tag>(json)?.kind.as_str() {
        "message" => message(row_id, parse(json)?),
        "reasoning" => reasoning(row_id, parse(json)?, json),
        "function_call" | "custom_tool_call" => {
            let item: Item = parse(json)?;
            let provider_data = labels(&item);
            // A custom tool takes free text, and providers want arguments to be an object.
            let arguments = item.arguments.unwrap_or_else(|| json!({ "input": item.input }).to_string());
            let call = content::call_item(
                &required(item.call_id, "call_id")?,
                &required(item.name, "name")?,
                &arguments,
            );
            Ok(ItemStarted { provider_data, ..call })
        }
        "function_call_output" | "custom_tool_call_output" => {
            let item: Item = parse(json)?;
            let call_id = required(item.call_id, "call_id")?;
            Ok(content::result_of_parts(&call_id, parts(item.content)?, failed_calls.remove(&call_id)))
        }
        kind @ ("local_shell_call" | "tool_search_call" | "web_search_call") => {
            let BuiltIn { call_id, arguments } = parse(json)?;
            let name = kind.trim_end_matches("_call");
            Ok(content::call_item(
                call_id.as_deref().unwrap_or(row_id),
                name,
                arguments.map_or("{}", RawValue::get),
            ))
        }
        "tool_search_output" => {
            let BuiltIn { call_id, arguments: tools } = parse(json)?;
            let found = vec![content::text(tools.map_or("[]", RawValue::get))];
            Ok(content::result_of_parts(call_id.as_deref().unwrap_or(row_id), found, false))
        }
        _ => Ok(content::data_item(row_id, ItemKind::Data, json)),
    }
}

/// The result of a call that the provider ran itself, and whose output no row has.
pub fn implied_result(call: &ItemStarted, json: &str) -> Option<ItemStarted> {
    let is_search = call.kind() == ItemKind::ToolCall
        && parse::<Tag>(json).is_ok_and(|tag| tag.kind == "web_search_call");
    let words = || vec![content::text("The provider ran this search. Its results were not recorded.")];
    is_search.then(|| content::result_of_parts(&call.item_id, words(), false))
}

fn message(row_id: &str, item: Item) -> Result<ItemStarted, Fault> {
    let parts = parts(item.content)?;
    let labels = labels(&item);
    let is_from_person = match item.notes.and_then(|notes| notes.content_item_kinds) {
        Some(kinds) => kinds.iter().any(|kind| kind.starts_with("user.")),
        None => !parts.iter().any(|part| is_injected(part.payload().trim_start())),
    };

    let role = match required(item.role.as_deref(), "role")? {
        "assistant" => Role::Assistant,
        "user" if is_from_person => Role::User,
        _ => Role::System,
    };
    let phase = match item.phase.as_deref() {
        Some("commentary") => Phase::Commentary,
        Some("final_answer") => Phase::FinalAnswer,
        _ => Phase::Unspecified,
    };
    let message = content::message(item.id.as_deref().unwrap_or(row_id), role, content::numbered(parts));
    let provider_data = labels.filter(|_| role == Role::Assistant);
    Ok(ItemStarted { phase: phase.into(), provider_data, ..message })
}

/// What the API wants back with a message or a call. It pairs them with their reasoning by their ids.
fn labels(item: &Item) -> Option<ProviderData> {
    let labels: Map<String, Value> = [("id", &item.id), ("phase", &item.phase)]
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value.as_deref()?.into())))
        .collect();
    (!labels.is_empty()).then(|| content::provider_data(PROVIDER, Value::Object(labels).to_string()))
}

fn reasoning(row_id: &str, item: Item, json: &str) -> Result<ItemStarted, Fault> {
    let mut native: Map<String, Value> = parse(json)?;
    native.shift_remove(NOTES);
    let provider_data = Some(content::provider_data(PROVIDER, Value::Object(native).to_string()));

    let parts = content::numbered([parts(item.summary)?, parts(item.content)?].concat());
    Ok(ItemStarted {
        provider_data,
        ..content::item(item.id.as_deref().unwrap_or(row_id), ItemKind::Reasoning, parts)
    })
}

fn parts(json: Option<&RawValue>) -> Result<Vec<Part>, Fault> {
    content::parts(json, |json| {
        Ok(match parse(json.get()) {
            Ok(Block { text: Some(text), .. }) => content::text(text),
            Ok(Block { image_url: Some(url), .. }) => content::file("", "", &url),
            _ => content::data("", json.get()),
        })
    })
}
