//! What was said, as the conventions' JSON, for an operator who has asked to see it.
//!
//! Each text is redacted and then cut, so that a span stays small however long the session.

use serde_json::{Value, json};
use turnlog_core::cut;
use turnlog_model::response::{Answer, Block, Kind};
use turnlog_model::{Conversation, Entry, EntryBody, Output, Piece};
use turnlog_redact::Redactor;

use crate::agent::Agent;

const MAX_TEXT_BYTES: usize = 4 * 1_024;
/// Once a list is this long, what came earlier is left out.
const FULL_LIST_BYTES: usize = 24 * 1_024;

pub(super) fn text(redactor: &Redactor, text: &str) -> String {
    cut(&redactor.redact(text), MAX_TEXT_BYTES)
}

pub(super) fn instructions(agent: &Agent, conversation: &Conversation) -> String {
    let system = agent.preamble(false, true, false).system;
    let texts = [&system].into_iter().chain(&conversation.instructions).filter(|words| !words.is_empty());
    latest(texts.map(|words| part("text", text(&agent.redactor, words)))).to_string()
}

pub(super) fn input(redactor: &Redactor, conversation: &Conversation) -> String {
    let summary =
        conversation.summary.iter().map(|words| message("user", part("text", text(redactor, words))));
    let entries = conversation.entries.iter().flat_map(|entry| messages(redactor, entry));
    latest(summary.chain(entries)).to_string()
}

pub(super) fn output(redactor: &Redactor, answer: &Answer, finish_reason: &str) -> String {
    let parts = answer.blocks.iter().map(|Block { kind, text: words, .. }| {
        let words = text(redactor, words);
        match kind {
            Kind::Text => part("text", words),
            Kind::Reasoning => part("reasoning", words),
            Kind::Call { id, name } => call(redactor, id, name, words),
        }
    });
    json!([{"role": "assistant", "parts": latest(parts), "finish_reason": finish_reason}]).to_string()
}

fn messages(redactor: &Redactor, entry: &Entry) -> Vec<Value> {
    let outputs = match &entry.body {
        EntryBody::User(pieces) => return vec![message("user", part("text", joined(redactor, pieces)))],
        EntryBody::Note(words) => return vec![message("system", part("text", text(redactor, words)))],
        EntryBody::Assistant(outputs) => outputs,
    };

    let parts = outputs.iter().map(|output| match output {
        Output::Text { text: words, .. } => part("text", text(redactor, words)),
        Output::Reasoning { text: words, .. } => part("reasoning", text(redactor, words)),
        Output::Call(made) => call(redactor, &made.id, &made.name, text(redactor, &made.arguments)),
    });
    let results = entry.calls().map(|call| {
        let response = joined(redactor, &call.result.pieces);
        message("tool", json!({"type": "tool_call_response", "id": call.id, "response": response}))
    });
    [json!({"role": "assistant", "parts": latest(parts)})].into_iter().chain(results).collect()
}

/// Files are only named.
fn joined(redactor: &Redactor, pieces: &[Piece]) -> String {
    let texts = pieces.iter().map(|piece| match piece {
        Piece::Text(words) => words.clone(),
        Piece::File(file) => format!("[{}]", file.media_type),
    });
    text(redactor, &texts.collect::<String>())
}

fn message(role: &str, part: Value) -> Value {
    json!({"role": role, "parts": [part]})
}

fn part(kind: &str, content: String) -> Value {
    json!({"type": kind, "content": content})
}

fn call(redactor: &Redactor, id: &str, name: &str, arguments: String) -> Value {
    let arguments = turnlog_core::json::parse_small(&arguments).unwrap_or(Value::String(arguments));
    json!({"type": "tool_call", "id": id, "name": redactor.redact(name), "arguments": arguments})
}

/// The last values that fit. The earlier ones are never computed.
fn latest(values: impl DoubleEndedIterator<Item = Value>) -> Value {
    let mut size_bytes = 0;
    let fits = |value: &Value| {
        let had_room = size_bytes < FULL_LIST_BYTES;
        size_bytes += value.to_string().len();
        had_room
    };

    let mut kept: Vec<Value> = values.rev().take_while(fits).collect();
    kept.reverse();
    kept.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_history_keeps_its_end_and_no_cut_shows_half_a_secret() {
        let secret = "sk-0123456789abcdef";
        let entry = |seq| {
            let words = format!("{seq:04}{}{secret}", " ".repeat(MAX_TEXT_BYTES - 12));
            Entry {
                seq,
                last_seq: seq,
                run_id: String::new(),
                body: EntryBody::User(vec![Piece::Text(words)]),
            }
        };
        let conversation = Conversation { entries: (1..=100).map(entry).collect(), ..Default::default() };

        let shown = input(&Redactor::new([secret]), &conversation);

        assert!(shown.len() < FULL_LIST_BYTES + 2 * MAX_TEXT_BYTES, "{}", shown.len());
        assert!(shown.contains("\"0100 ") && !shown.contains("\"0001 ") && !shown.contains("sk-0"));
    }
}
