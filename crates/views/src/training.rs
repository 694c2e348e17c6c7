//! The `training` format: a session as one example for OpenAI's chat fine-tuning.

use std::collections::HashSet;

use serde_json::{Value, json};
use turnlog_model::ModelHistory;
use turnlog_model::providers::Provider;
use turnlog_model::request::{Preamble, Recipe};
use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;

use crate::format::{Format, JSON_LINES, Writer};
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "training",
    version: 1,
    summary: "One line of OpenAI's chat fine-tuning format, with a hosted agent's system prompt and tools",
    media_type: JSON_LINES,
    live: false,
    stateless: false,
    inline_artifacts: true,
    promises: &[
        "messages.role",
        "messages.content",
        "messages.tool_calls.function.name",
        "messages.tool_call_id",
    ],
    writer: Writer::View(|_| Box::<Training>::default()),
};

/// A file with any other field in a message is refused.
const FIELDS: [&str; 4] = ["role", "content", "tool_calls", "tool_call_id"];
const CALL_FIELDS: [&str; 3] = ["id", "type", "function"];

#[derive(Default)]
struct Training {
    history: ModelHistory,
    preamble: Preamble,
    /// The runs that ended with their answer.
    answered_runs: HashSet<String>,
}

impl View for Training {
    fn push(&mut self, event: &Event, _: &mut Vec<String>) {
        self.history.apply(event);
        if matches!(&event.body, Some(Body::RunCompleted(end)) if !end.limit_reached) {
            self.answered_runs.insert(event.run_id.clone());
        }
        if let Some(Body::ModelRequested(request)) = event.body.as_ref().filter(|_| event.scope_id.is_empty())
            && let Some(Recipe { preamble: Some(preamble), summary: None, .. }) = Recipe::of(request)
        {
            self.preamble = preamble;
        }
    }

    /// An example ends with a finished answer, and has a prompt before that. A session without both gives none.
    fn finish(&mut self, frames: &mut Vec<String>) {
        let mut conversation = self.history.conversation();
        let last = conversation.entries.iter().rposition(|entry| self.answered_runs.contains(&entry.run_id));
        conversation.entries.truncate(last.map_or(0, |last| last + 1));

        let history = Provider::named("openai-chat").and_then(|chat| chat.history(&conversation).ok());
        let mut messages: Vec<Value> = serde_json::from_str(&history.unwrap_or_default()).unwrap_or_default();
        let last = messages.iter().rposition(|message| message["role"] == "assistant");
        messages.truncate(last.map_or(0, |last| last + 1));
        if !messages.iter().any(|message| message["role"] == "user") {
            return;
        }

        for message in &mut messages {
            keep(message, &FIELDS);
            let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
            calls.into_iter().flatten().for_each(|call| keep(call, &CALL_FIELDS));
        }
        let Preamble { system, tools, .. } = &self.preamble;
        if !system.is_empty() {
            // As in a request, the history's own system message joins the prompt.
            let own = messages[0]["content"].as_str().filter(|_| messages[0]["role"] == "system");
            let content = [system.as_str()].into_iter().chain(own).collect::<Vec<_>>().join("\n\n");
            messages.splice(..usize::from(own.is_some()), [json!({"role": "system", "content": content})]);
        }

        let mut example = json!({"messages": messages});
        if !tools.is_empty() {
            example["tools"] =
                tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
        }
        frames.push(example.to_string());
    }
}

fn keep(object: &mut Value, fields: &[&str]) {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|object| object.retain(|name, _| fields.contains(&name.as_str())));
}
