//! The paragraphs of a run's system prompt.

use std::collections::BTreeMap;

use turnlog_core::template::{self, Piece};
use turnlog_model::schema::Schema;
use turnlog_proto::v1::{AgentSpec, RunOptions, ToolChoice};

pub fn system(
    spec: &AgentSpec,
    run: &RunOptions,
    absent_servers: &[String],
    schema: Option<&Schema>,
) -> String {
    let absence =
        |server| format!("The MCP server `{server}` is unavailable, so you do not have its tools for now.");
    let absences: Vec<String> = absent_servers.iter().map(absence).collect();
    // Not every server can hold its model to a schema.
    let format = schema.map(|schema| {
        format!("Your final answer must be only JSON that matches this JSON Schema:\n{}", schema.json())
    });

    let prompt = with_context(run.system_prompt.as_ref().unwrap_or(&spec.system_prompt), &run.context);
    paragraphs([prompt, run.instructions.clone(), absences.join("\n"), format.unwrap_or_default()])
}

/// A choice of tools, for a model that writes its calls as text.
pub fn in_words(choice: ToolChoice) -> String {
    let demand = match choice.name.as_str() {
        _ if choice.none => "Call no tool now.".to_owned(),
        "" if choice.required => "You must call a tool now.".to_owned(),
        "" => String::new(),
        name => format!("You must call `{name}` now."),
    };
    paragraphs([demand, if choice.single { "Make one call at most." } else { "" }.to_owned()])
}

/// Fills in the context's placeholders. A value is untrusted, so it is written as a JSON string, which it cannot break out of.
fn with_context(prompt: &str, context: &BTreeMap<String, String>) -> String {
    let write = |piece| match piece {
        Piece::Text(text) => text.to_owned(),
        Piece::Placeholder(_, name) => serde_json::json!(context.get(name)).to_string(),
    };
    template::pieces(prompt, &[template::CONTEXT]).into_iter().map(write).collect()
}

pub fn notes(notes: &[String]) -> String {
    let list: String = notes.iter().map(|note| format!("\n- {}", note.replace('\n', "\n  "))).collect();
    if list.is_empty() {
        list
    } else {
        format!("# Notes\n\nYou saved these in this workspace earlier:{list}")
    }
}

pub fn paragraphs(texts: impl IntoIterator<Item = String>) -> String {
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}
