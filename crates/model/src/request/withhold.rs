//! Content that a server would not take, and that every later request therefore does without.

use serde::{Deserialize, Serialize};

use crate::conversation::{Conversation, Entry, EntryBody, Output, Piece};

const RESULT: &str =
    "[The tool ran. Its output is withheld, since the model's server refused a request that held it.]";
const MESSAGES: &str =
    "Some of the conversation is withheld here, since the model's server refused a request that held it.";

/// A kind of content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// Files, which are then only named.
    Files,
    /// What tools returned.
    Results,
    /// Whole entries.
    Messages,
    /// The summary of what came before the entries.
    Summary,
    /// The notes in the system prompt. Whoever makes the preamble leaves them out.
    Notes,
}

/// Some content of the entries that ended within a stretch of the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withheld {
    /// Which content.
    pub content: Content,
    /// The stretch begins after this seq.
    pub after_seq: u64,
    /// Its last seq.
    pub through_seq: u64,
}

impl Withheld {
    /// Whether it takes anything from a conversation that its entries or its summary have.
    pub fn concerns(&self, conversation: &Conversation) -> bool {
        let is_file = |piece: &Piece| matches!(piece, Piece::File(_));
        let mut entries = conversation.entries.iter().filter(|entry| self.covers(entry));

        match self.content {
            Content::Files => entries.any(|entry| match &entry.body {
                EntryBody::User(pieces) => pieces.iter().any(is_file),
                _ => entry.calls().flat_map(|call| &call.result.pieces).any(is_file),
            }),
            Content::Results => entries.any(|entry| entry.calls().next().is_some()),
            Content::Messages | Content::Notes => entries.next().is_some(),
            Content::Summary => conversation.summary.is_some(),
        }
    }

    pub(super) fn apply(&self, conversation: &mut Conversation) {
        let entries = conversation.entries.iter_mut().filter(|entry| self.covers(entry));
        match self.content {
            Content::Files => entries.flat_map(Entry::pieces_mut).for_each(Piece::elide_file),
            Content::Results => entries.for_each(withhold_results),
            Content::Messages => {
                entries.for_each(|entry| entry.body = EntryBody::Note(MESSAGES.to_owned()));
                conversation.entries.dedup_by(|next, first| self.covers(next) && self.covers(first));
            }
            Content::Summary => {
                conversation.summary.iter_mut().for_each(|summary| MESSAGES.clone_into(summary))
            }
            Content::Notes => {}
        }
    }

    fn covers(&self, entry: &Entry) -> bool {
        entry.last_seq > self.after_seq && entry.last_seq <= self.through_seq
    }
}

fn withhold_results(entry: &mut Entry) {
    let EntryBody::Assistant(outputs) = &mut entry.body else { return };
    for call in outputs.iter_mut().filter_map(Output::call_mut).filter(|call| !call.result.is_stand_in) {
        call.result.pieces = vec![Piece::Text(RESULT.to_owned())];
    }
}
