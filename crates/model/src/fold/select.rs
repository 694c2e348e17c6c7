//! Which of a session's messages a model is sent.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_history::pairing::verdict;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{CompactionCompleted, ItemRef, Message, MessageKind, Part, Role};

use super::ModelHistory;
use super::retries::drop_retried_attempts;
use crate::conversation::{Entry, EntryBody, is_blank};

/// What the agent itself has seen since its context was last cleared.
#[derive(Default)]
pub(super) struct Selection<'a> {
    pub instructions: Vec<String>,
    /// The seq of the last clear, or zero.
    pub cleared_seq: u64,
    /// The conversation began before the origin of the fold, and has not been cleared since.
    pub follows_origin: bool,
    /// The items and the decided approvals after the instructions, those that the summary covers included.
    pub items: Vec<&'a Message>,
    pub summary: Option<String>,
    /// The last seq that the summary covers, or zero.
    pub covers_seq: u64,
    /// The seqs of the items that stay although it covers them.
    pub kept_seqs: BTreeSet<u64>,
    /// One of those is of a run that began before the origin of the fold.
    pub keeps_unknown_run: bool,
    /// The `covers_seq` of each summary, by the seq at which it was ready.
    pub compactions: BTreeMap<u64, u64>,
}

pub(super) fn selection(history: &ModelHistory) -> Selection<'_> {
    let messages = &history.transcript.history;
    let clears = messages.messages().filter(|message| message.kind() == MessageKind::ContextCleared);
    let cleared_seq = clears.last().map_or(0, |clear| clear.seq);

    let follows_origin = cleared_seq == 0 && history.origin.after_seq > 0;
    let instructions = if follows_origin { history.origin.instructions.clone() } else { Vec::new() };

    let mut selection = Selection { instructions, cleared_seq, follows_origin, ..Selection::default() };
    let mut rewind_seq = 0;
    for message in messages.with_rewound_since(cleared_seq).filter(|message| message.scope_id.is_empty()) {
        match (message.kind(), message.role()) {
            _ if message.rewind_seq > 0 => rewind_seq = rewind_seq.max(message.rewind_seq),
            // The summary may include content that a later rewind removed.
            (MessageKind::Compaction, _) if rewind_seq > message.seq => {}
            // A forgotten run's summaries are dropped too, since they may include its content.
            _ if history.is_forgotten(&message.run_id) => {}
            (MessageKind::Compaction, _) => selection.take_summary(history, message),
            _ if message.item_id.is_empty() && verdict(message).is_none() => {}
            (MessageKind::Message, Role::System) if selection.items.is_empty() && !follows_origin => {
                selection.instructions.push(words(message));
            }
            _ => selection.items.push(message),
        }
    }

    drop_retried_attempts(history, &mut selection.items);
    selection
}

impl Selection<'_> {
    fn take_summary(&mut self, history: &ModelHistory, message: &Message) {
        let cuts = |done: &&CompactionCompleted| !is_blank(&done.summary) || !done.kept.is_empty();
        let Some(compaction) = message.compaction.as_ref().filter(cuts) else { return };
        let covers_seq = match compaction.covers_seq {
            // What arrives while a summary is being written is not in it.
            0 => message.seq,
            stated => stated.min(message.last_seq),
        };

        // A summary of what was cleared would bring it back.
        if covers_seq <= self.cleared_seq {
            return;
        }
        if self.compactions.range(message.last_seq..).next().is_none() {
            self.summary = Some(compaction.summary.clone()).filter(|summary| !is_blank(summary));
            if compaction.kept.is_empty() && covers_seq < self.covers_seq && !self.kept_seqs.is_empty() {
                // It ends among the kept items, and brings back nothing that lay between them.
                self.kept_seqs.retain(|seq| *seq > covers_seq);
            } else {
                self.covers_seq = covers_seq;
                self.keep(history, &compaction.kept);
            }
        }
        self.compactions.insert(message.last_seq, covers_seq);
    }

    fn keep(&mut self, history: &ModelHistory, kept: &[ItemRef]) {
        let named: BTreeSet<_> = kept.iter().map(|item| (&item.run_id, &item.item_id)).collect();
        let is_kept = |item: &&&Message| named.contains(&(&item.run_id, &item.item_id));

        let items = if named.is_empty() { &[][..] } else { &self.items };
        self.kept_seqs = items.iter().filter(is_kept).map(|item| item.seq).collect();
        self.keeps_unknown_run = kept.iter().any(|item| !history.transcript.runs.contains_key(&item.run_id));
    }

    /// Whether an entry is still sent. One goes only if the summary covers all of it, so a cut between a call and its
    /// result keeps both.
    pub fn sends(&self, entry: &Entry) -> bool {
        entry.last_seq > self.covers_seq || self.kept_seqs.range(entry.seq..=entry.last_seq).next().is_some()
    }
}

/// The text of a message's parts, as paragraphs.
pub(super) fn words(message: &Message) -> String {
    message.parts.iter().filter_map(text).collect::<Vec<_>>().join("\n\n")
}

/// What a part says, if it is words or an answer in JSON.
pub(super) fn text(part: &Part) -> Option<&str> {
    match &part.content {
        Some(Content::Text(text) | Content::Json(text)) => Some(text),
        _ => None,
    }
}

/// Moves the notes that nothing comes before, now that failed turns are gone, into the system prompt.
pub(super) fn promote_first_notes(entries: &mut Vec<Entry>, instructions: &mut Vec<String>) {
    let count = entries.iter().take_while(|entry| matches!(entry.body, EntryBody::Note(_))).count();

    for entry in entries.drain(..count) {
        if let EntryBody::Note(text) = entry.body
            && !instructions.contains(&text)
        {
            instructions.push(text);
        }
    }
}
