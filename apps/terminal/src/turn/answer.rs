//! A run's answer: what the agent said last, without what it said on the way or took back.

use turnlog_client::v1::event::Body;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{Event, Message, MessageKind, Part, Role};
use turnlog_command_line::display::text::joined;
use turnlog_history::History;

/// The items that a run's ending names as its output.
pub fn output_ids(event: &Event) -> Vec<String> {
    let Some(Body::RunCompleted(end)) = &event.body else { return Vec::new() };
    end.output_refs.iter().map(|output| output.item_id.clone()).collect()
}

/// The named items of a run's history, or else what the agent said after the last result of a tool.
pub fn text(history: &History, output_ids: &[String]) -> String {
    if !output_ids.is_empty() {
        return said(own(history).filter(|message| output_ids.contains(&message.item_id)));
    }
    let last_result = own(history).filter(|message| message.kind() == MessageKind::ToolResult).last();
    said(own(history).filter(|message| last_result.is_none_or(|result| message.seq > result.seq)))
}

/// The answer, and before it what the agent said on the way.
pub fn all_text(history: &History) -> String {
    said(own(history))
}

fn own(history: &History) -> impl Iterator<Item = &Message> {
    history.messages().filter(|message| message.scope_id.is_empty())
}

fn said<'a>(messages: impl Iterator<Item = &'a Message>) -> String {
    let words = messages
        .filter(|message| (message.kind(), message.role()) == (MessageKind::Message, Role::Assistant));
    let parts = words.flat_map(|message| &message.parts);
    let texts = parts.filter(|part| matches!(part.content, Some(Content::Text(_) | Content::Json(_))));
    joined("\n", texts.map(Part::payload))
}
