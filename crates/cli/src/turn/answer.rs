//! A run's answer: what the agent said last, without what it said on the way or took back.

use turnlog_client::v1::event::Body;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{Event, ItemKind, Part, Role};
use turnlog_core::parts;

use crate::display::text::joined;

#[derive(Default)]
pub struct Answer {
    messages: Vec<Message>,
}

struct Message {
    item_id: String,
    parts: Vec<Part>,
    is_answer: bool,
}

impl Answer {
    /// Takes in the run's next event.
    pub fn apply(&mut self, event: &Event) {
        let Some(body) = event.body.as_ref().filter(|_| event.scope_id.is_empty()) else { return };

        match body {
            Body::ItemStarted(start) => match (start.kind(), start.role()) {
                (ItemKind::Message, Role::Assistant | Role::Unspecified) => {
                    let (item_id, parts) = (start.item_id.clone(), start.parts.clone());
                    self.messages.push(Message { item_id, parts, is_answer: true });
                }
                (ItemKind::ToolResult, _) => self.choose(|_| false),
                _ => {}
            },
            Body::RunCompleted(end) if !end.output_refs.is_empty() => {
                self.choose(|item_id| end.output_refs.iter().any(|output| output.item_id == item_id));
            }
            Body::RunCanceled(end) if end.discard => self.messages.clear(),
            _ => self.change(body),
        }
    }

    pub fn text(&self) -> String {
        text_of(self.messages.iter().filter(|message| message.is_answer))
    }

    /// The answer, and before it what the agent said on the way.
    pub fn all_text(&self) -> String {
        text_of(self.messages.iter())
    }

    fn choose(&mut self, is_answer: impl Fn(&str) -> bool) {
        self.messages.iter_mut().for_each(|message| message.is_answer = is_answer(&message.item_id));
    }

    fn change(&mut self, body: &Body) {
        let Some((item_id, _)) = body.item() else { return };
        let Some(message) = self.messages.iter_mut().rfind(|message| message.item_id == item_id) else {
            return;
        };

        match body {
            Body::ItemUpdated(update) => {
                update.change.iter().for_each(|change| parts::apply(&mut message.parts, change));
            }
            Body::ItemSnapshotReplaced(snapshot) => message.parts.clone_from(&snapshot.parts),
            Body::ItemCompleted(end) => {
                end.snapshot.iter().for_each(|snapshot| message.parts.clone_from(&snapshot.parts));
            }
            _ => {}
        }
    }
}

fn text_of<'a>(messages: impl Iterator<Item = &'a Message>) -> String {
    let parts = messages.flat_map(|message| &message.parts);
    let texts = parts.filter(|part| matches!(part.content, Some(Content::Text(_) | Content::Json(_))));
    joined("\n", texts.map(Part::payload))
}
