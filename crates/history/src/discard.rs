//! What a cancel with discard hides.

use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Message, MessageKind, Part, Role};

/// Whether a settled message is hidden when its run is canceled with discard.
///
/// The agent's words and reasoning are. The user's words and tool calls are not, since their effects are real.
pub fn is_discardable(message: &Message) -> bool {
    is_answer(message) && !message.parts.iter().any(is_tool_part)
}

/// Whether a discard would hide a part of the message and keep the rest.
pub(crate) fn is_mixed(message: &Message) -> bool {
    is_answer(message) && message.parts.iter().any(is_tool_part) && !message.parts.iter().all(is_tool_part)
}

fn is_answer(message: &Message) -> bool {
    message.role() == Role::Assistant
        && matches!(message.kind(), MessageKind::Message | MessageKind::Reasoning)
}

pub(crate) fn is_tool_part(part: &Part) -> bool {
    matches!(part.content, Some(Content::ToolCall(_) | Content::ToolResult(_)))
}
