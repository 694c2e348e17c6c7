//! The pieces of a run that a front end shows, and how much of each it has been sent.

use serde_json::{Value, json};
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Error, InteractionRequested, InteractionResolved, ItemKind, Part, Role, ScopeStarted, ToolCall,
    ToolResult,
};

use crate::items::Item;
use crate::value::{self, present, stated};

pub(crate) struct Block {
    /// Names it within the session.
    pub id: String,
    pub scope_id: String,
    pub kind: Kind,
    /// It is of the user's own message.
    pub is_prompt: bool,
    pub is_closed: bool,
    /// A snapshot or a discard took it back, or it has nothing more to show.
    pub is_withdrawn: bool,
    pub shown: Shown,
}

pub(crate) enum Kind {
    Words {
        role: Role,
        is_reasoning: bool,
        text: String,
    },
    Call(Call),
    /// A result that is still open, or whose call is not in this run. Others become part of their call.
    Result(ToolResult),
    /// Anything that is sent whole each time it changes. The value is an object.
    Data {
        name: String,
        value: Value,
    },
    SubAgent {
        start: ScopeStarted,
        error: Option<Error>,
    },
    Interaction {
        request: InteractionRequested,
        resolution: Option<InteractionResolved>,
    },
    NotedError(Error),
}

#[derive(Default)]
pub(crate) struct Call {
    /// The id that the client knows it by. It has none until it has a name and the log's id.
    pub id: String,
    pub call: ToolCall,
    pub answer: Answer,
}

/// How far a call has come once its arguments are whole.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Answer {
    #[default]
    None,
    AwaitsApproval(String),
    AwaitsClient,
    Denied,
    Result(ToolResult),
}

/// What the client has of a block.
#[derive(Default)]
pub(crate) struct Shown {
    /// It has some of it.
    pub is_begun: bool,
    /// It has had a start and no end.
    pub is_open: bool,
    /// What it has of a call's arguments was replaced.
    pub is_stale: bool,
    /// It had the call before the last pause, so a client that joined since has not.
    pub is_before_pause: bool,
    pub bytes: usize,
    /// The answer that it has, once it has a call's whole arguments.
    pub answer: Option<Answer>,
}

/// Text for the client.
pub(crate) struct Unsent<'a> {
    /// A start must come first.
    pub opens: bool,
    pub text: &'a str,
}

impl Shown {
    /// What the client lacks of some words, which then counts as sent.
    pub fn advance<'a>(&mut self, text: &'a str) -> Option<Unsent<'a>> {
        let rest = text.get(self.bytes..).filter(|rest| !rest.is_empty())?;
        let opens = !self.is_open;

        *self = Shown { is_begun: true, is_open: true, bytes: text.len(), ..Shown::default() };
        Some(Unsent { opens, text: rest })
    }

    /// Likewise for a call. Clients forget the arguments of a call that starts again, so it brings them all.
    pub fn advance_call<'a>(&mut self, call: &'a Call) -> Option<Unsent<'a>> {
        let arguments = &call.call.arguments;
        if call.id.is_empty() || (self.is_begun && !self.is_stale && self.bytes == arguments.len()) {
            return None;
        }
        let opens = !self.is_open || self.is_stale;
        let text = if opens { arguments } else { arguments.get(self.bytes..)? };

        *self = Shown { is_begun: true, is_open: true, bytes: arguments.len(), ..Shown::default() };
        Some(Unsent { opens, text })
    }
}

impl Block {
    /// Whether no more of its text or arguments is expected.
    pub fn is_whole(&self) -> bool {
        self.is_closed || matches!(&self.kind, Kind::Call(call) if call.call.arguments_complete)
    }

    /// Catches up with its part, and says whether that changed it. `None` means that the part no longer
    /// goes on from what the block holds. A delta costs only its own length.
    pub fn follow(&mut self, item: &Item, part: &Part, is_append: bool) -> Option<bool> {
        match (&mut self.kind, part.content.as_ref()?) {
            (Kind::Words { text, .. }, Content::Text(now)) => extend(text, now, is_append),
            (Kind::Call(held), Content::ToolCall(now)) => held.follow(now, is_append, &mut self.shown),
            (Kind::Result(held), Content::ToolResult(now)) => {
                held.clone_from(now);
                Some(false)
            }
            // Sending the whole at each append would cost the square of its length, so it waits for the close.
            (Kind::Data { .. }, _) if is_append => Some(false),
            (Kind::Data { name, value }, _) => match Kind::of(item, part) {
                Kind::Data { name: now, value: latest } if now == *name => {
                    Some(std::mem::replace(value, latest) != *value)
                }
                _ => None,
            },
            _ => None,
        }
    }
}

impl Call {
    fn follow(&mut self, now: &ToolCall, is_append: bool, shown: &mut Shown) -> Option<bool> {
        let held = &mut self.call;
        if !self.id.is_empty() && (held.call_id != now.call_id || held.name != now.name) {
            return None;
        }
        held.call_id.clone_from(&now.call_id);
        held.name.clone_from(&now.name);
        held.arguments_complete |= now.arguments_complete;

        if extend(&mut held.arguments, &now.arguments, is_append).is_none() {
            held.arguments.clone_from(&now.arguments);
            shown.is_stale = true;
        }
        Some(true)
    }
}

fn extend(held: &mut String, now: &str, is_append: bool) -> Option<bool> {
    let rest = if is_append { now.get(held.len()..) } else { now.strip_prefix(held.as_str()) }?;
    held.push_str(rest);
    Some(!rest.is_empty())
}

impl Kind {
    pub fn of(item: &Item, part: &Part) -> Kind {
        let data = |value| {
            let kind = if item.has_words() { ItemKind::Data } else { item.kind };
            Kind::Data { name: value::enum_word(kind.as_str_name(), "ITEM_KIND_").replace('_', "-"), value }
        };

        match &part.content {
            Some(Content::Text(text)) if item.has_words() => Kind::Words {
                role: item.role,
                is_reasoning: item.kind == ItemKind::Reasoning,
                text: text.clone(),
            },
            Some(Content::ToolCall(call)) => Kind::Call(Call { call: call.clone(), ..Call::default() }),
            Some(Content::ToolResult(result)) => Kind::Result(result.clone()),
            Some(Content::Artifact(artifact)) => {
                let value = present(json!({
                    "name": stated(&artifact.name),
                    "mediaType": stated(&artifact.media_type),
                    "url": value::address(artifact),
                    "data": value::parse(&artifact.data),
                }));
                Kind::Data { name: "artifact".into(), value }
            }
            Some(Content::Text(text)) => data(json!({ "text": text })),
            Some(Content::Json(_) | Content::Data(_)) | None => {
                data(json!({ "value": value::parse(part.payload()) }))
            }
        }
    }
}
