//! Events as a transcript that only ever grows: prose as it streams, and a line for each other thing.
//!
//! It holds the open items alone, so it can follow a session of any length.

mod revision;

use std::collections::{BTreeMap, HashMap};
use std::mem;

use turnlog_client::v1::event::Body;
use turnlog_client::v1::item_updated::Change;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{Error, Event, Message, MessageKind, MessageStatus, Part};
use turnlog_core::parts;
use turnlog_views::{printable, split_unfinished};

use self::revision::Revision;
use super::entry::{self, describe_error, describe_part};
use super::text::{LINE_COLUMNS, clip, joined, word};

/// The width of the labels. Text stays to their right, so it cannot pass for one.
const LABEL_COLUMNS: usize = 9;
const NAME_COLUMNS: usize = 24;

/// A run, a scope within it, and an item within that.
type ItemKey = (String, String, String);

/// Turns the events of one session, in order, into text to print.
#[derive(Default)]
pub struct Transcript {
    open_items: BTreeMap<ItemKey, Message>,
    /// The names of sub-agents, by run and scope.
    sub_agents: HashMap<(String, String), String>,
    /// The seq of the item whose prose the cursor stands in.
    speaking: Option<u64>,
    /// Line breaks that are held back until text follows them.
    held_breaks: usize,
    /// The control sequences that the text of open items ends in the middle of, by the items' seqs.
    unfinished: HashMap<u64, String>,
    text: String,
}

impl Transcript {
    /// What to print for the next event.
    pub fn show(&mut self, event: &Event) -> String {
        match &event.body {
            Some(body) if body.is_of_session() => self.session_event(event, body),
            Some(body) => self.item_event(event, body),
            None => {}
        }
        mem::take(&mut self.text)
    }

    /// What to print for a noted error after which the request is made again.
    pub fn show_retry(&mut self, event: &Event) -> String {
        if let Some(Body::ErrorNoted(note)) = &event.body {
            self.tell(event, "retrying", &[&cause(&note.error)]);
        }
        mem::take(&mut self.text)
    }

    /// Takes in the next event, which is not to be printed.
    pub fn skip(&mut self, event: &Event) {
        self.show(event);
        self.speaking = None;
    }

    /// What to print so that the cursor is at the start of a line.
    pub fn end_line(&mut self) -> &'static str {
        if self.speaking.take().is_some() { "\n" } else { "" }
    }

    fn item_event(&mut self, event: &Event, body: &Body) {
        match body {
            Body::ItemStarted(start) => {
                let item =
                    Message { kind: start.kind, role: start.role, ..entry_for(event, MessageKind::Message) };
                self.open_items.insert(key(event, &start.item_id), item);
                self.change(event, &start.item_id, |this, item| this.replace(item, start.parts.clone()));
            }
            Body::ItemUpdated(update) => self.change(event, &update.item_id, |this, item| {
                update.change.iter().for_each(|change| this.update(item, change));
            }),
            Body::ItemSnapshotReplaced(snapshot) => {
                self.change(event, &snapshot.item_id, |this, item| {
                    this.replace(item, snapshot.parts.clone())
                });
            }
            Body::ItemCompleted(end) => {
                let Some(mut item) = self.open_items.remove(&key(event, &end.item_id)) else { return };
                if let Some(snapshot) = &end.snapshot
                    && !(is_prose(&item)
                        && revision::takes_out_calls(&prose(&item.parts), &prose(&snapshot.parts)))
                {
                    self.replace(&mut item, snapshot.parts.clone());
                }
                self.close(Message { truncated: end.truncated, ..item }, MessageStatus::Completed);
            }
            Body::ItemFailed(end) => {
                let Some(item) = self.open_items.remove(&key(event, &end.item_id)) else { return };
                self.close(Message { error: end.error.clone(), ..item }, MessageStatus::Failed);
            }
            _ => self.step_event(event, body),
        }
    }

    fn step_event(&mut self, event: &Event, body: &Body) {
        let scope = (event.run_id.clone(), event.scope_id.clone());
        match body {
            Body::ScopeStarted(start) => {
                let name = if start.name.is_empty() { &event.scope_id } else { &start.name };
                self.sub_agents.insert(scope, clip(name, NAME_COLUMNS));
                self.tell(event, "sub-agent", &["started"]);
            }
            Body::ScopeEnded(end) => {
                let outcome = if end.error.is_some() { "failed" } else { "finished" };
                self.tell(event, "sub-agent", &[outcome, &cause(&end.error)]);
                self.sub_agents.remove(&scope);
            }
            Body::InteractionRequested(request) => {
                let request = Some(request.clone());
                self.summarise(&Message { request, ..entry_for(event, MessageKind::Interaction) });
            }
            Body::InteractionResolved(end) => {
                let decision = format!("{} {}", end.interaction_id, word(end.decision().as_str_name()));
                self.tell(event, "answer", &[&decision, &end.data]);
            }
            Body::CompactionCompleted(end) => {
                let compaction = Some(end.clone());
                self.summarise(&Message { compaction, ..entry_for(event, MessageKind::Compaction) });
            }
            Body::ErrorNoted(note) => self.tell(event, "error", &[&cause(&note.error)]),
            _ => self.run_event(event, body),
        }
    }

    fn run_event(&mut self, event: &Event, body: &Body) {
        let (outcome, detail) = match body {
            Body::RunCompleted(end) => {
                ("completed", joined(": ", [&word(end.task_status().as_str_name()), &end.reason]))
            }
            Body::RunFailed(end) => ("failed", cause(&end.error)),
            Body::RunCanceled(end) if end.discard => ("canceled, its answer discarded", end.reason.clone()),
            Body::RunCanceled(end) => ("canceled", end.reason.clone()),
            Body::RunInterrupted(pause) => ("interrupted", pause.reason.clone()),
            _ => return,
        };

        if event.ends_run() {
            let left_open: Vec<_> = self.open_items.extract_if(.., |key, _| key.0 == event.run_id).collect();
            for (_, item) in left_open {
                if is_prose(&item) {
                    self.release(&item);
                } else {
                    self.close(item, MessageStatus::Interrupted);
                }
            }
            self.sub_agents.retain(|(run_id, _), _| *run_id != event.run_id);
        }
        self.tell(event, "run", &[outcome, &detail]);
        self.text.push('\n');
    }

    fn session_event(&mut self, event: &Event, body: &Body) {
        match body {
            Body::ContextCleared(_) => self.summarise(&entry_for(event, MessageKind::ContextCleared)),
            Body::SessionEnded(end) => self.tell(event, "session", &["ended", &end.reason]),
            Body::InputQueued(input) => {
                self.tell(event, "queued", &[&clip(&prose(&input.parts), LINE_COLUMNS)])
            }
            Body::InputWithdrawn(input) => self.tell(event, "withdrawn", &[&input.input_id]),
            _ => {}
        }
    }

    fn change(&mut self, event: &Event, item_id: &str, change: impl FnOnce(&mut Transcript, &mut Message)) {
        if let Some((key, mut item)) = self.open_items.remove_entry(&key(event, item_id)) {
            change(self, &mut item);
            self.open_items.insert(key, item);
        }
    }

    fn update(&mut self, item: &mut Message, change: &Change) {
        match change {
            Change::Append(Part { part_id, content: Some(Content::Text(more)), .. }) if is_prose(item) => {
                if item.parts.iter().all(|part| part.part_id != *part_id) {
                    self.stream(item, "\n");
                }
                self.stream(item, more);
                parts::apply(&mut item.parts, change);
            }
            Change::Replace(_) if is_prose(item) => {
                let mut parts = item.parts.clone();
                parts::apply(&mut parts, change);
                self.replace(item, parts);
            }
            _ => parts::apply(&mut item.parts, change),
        }
    }

    fn replace(&mut self, item: &mut Message, parts: Vec<Part>) {
        let shown = mem::replace(&mut item.parts, parts);
        if !is_prose(item) {
            return;
        }

        let (shown, new) = (prose(&shown), prose(&item.parts));
        let ((shown, _), (new, unfinished)) = (split_unfinished(&shown), split_unfinished(&new));
        self.unfinished.insert(item.seq, unfinished.to_owned());

        match revision::compare(&printable(shown), &printable(new)) {
            Revision::Continues(rest) => self.speak(item, rest),
            Revision::Corrects { rest: "", .. } => self.speak(item, "\n(withdrawn)"),
            Revision::Corrects { partly: true, rest } => self.speak(item, &format!("\n(corrected) … {rest}")),
            Revision::Corrects { partly: false, rest } => self.speak(item, &format!("\n(corrected) {rest}")),
        }
    }

    fn close(&mut self, mut item: Message, status: MessageStatus) {
        item.set_status(status);
        if !is_prose(&item) {
            return self.summarise(&item);
        }

        self.release(&item);
        // What has no text to stream, such as an attached file, is told once it is whole.
        for part in item.parts.iter().filter(|part| !is_text(part)) {
            self.speak(&item, &format!("\n{}", clip(&describe_part(part), LINE_COLUMNS)));
        }
        self.speak(&item, &format!("\n{}", entry::remark(&item)));

        if self.speaking == Some(item.seq) {
            self.speaking = None;
            self.text.push('\n');
        }
    }

    /// Adds a delta to an item's prose, but for a control sequence that the next may finish.
    fn stream(&mut self, item: &Message, delta: &str) {
        let text = self.unfinished.remove(&item.seq).unwrap_or_default() + delta;
        let (whole, unfinished) = split_unfinished(&text);
        self.speak(item, whole);
        self.unfinished.insert(item.seq, unfinished.to_owned());
    }

    /// A sequence that its item never finished must not hide the text in it.
    fn release(&mut self, item: &Message) {
        let unfinished = self.unfinished.remove(&item.seq).unwrap_or_default();
        self.speak(item, &unfinished);
    }

    /// Adds to an item's prose, under its label again if something has come between.
    fn speak(&mut self, item: &Message, text: &str) {
        let text = printable(text);
        let mut text = &*text;

        if self.speaking != Some(item.seq) {
            text = text.trim_start();
            if text.is_empty() {
                return;
            }
            self.begin_line(item, &entry::label(item));
            (self.speaking, self.held_breaks) = (Some(item.seq), 0);
        }

        for (index, line) in text.split('\n').enumerate() {
            self.held_breaks += usize::from(index > 0);
            if self.held_breaks > 0 && !line.is_empty() {
                self.text += &"\n".repeat(mem::take(&mut self.held_breaks));
                self.text += &" ".repeat(LABEL_COLUMNS + 2);
            }
            self.text += line;
        }
    }

    fn summarise(&mut self, entry: &Message) {
        self.begin_line(entry, &entry::label(entry));
        self.text += &(entry::summary(entry) + "\n");
    }

    fn tell(&mut self, event: &Event, label: &str, pieces: &[&str]) {
        self.begin_line(&entry_for(event, MessageKind::Unspecified), label);
        self.text += &(clip(&joined(": ", pieces), 4 * LINE_COLUMNS) + "\n");
    }

    fn begin_line(&mut self, entry: &Message, label: &str) {
        let ending = self.end_line();
        self.text += &format!("{ending}{label:>LABEL_COLUMNS$}  ");

        if let Some(name) = self.sub_agents.get(&(entry.run_id.clone(), entry.scope_id.clone())) {
            self.text += &format!("[{name}] ");
        }
    }
}

fn key(event: &Event, item_id: &str) -> ItemKey {
    (event.run_id.clone(), event.scope_id.clone(), item_id.to_owned())
}

fn entry_for(event: &Event, kind: MessageKind) -> Message {
    let (run_id, scope_id) = (event.run_id.clone(), event.scope_id.clone());
    Message { seq: event.seq, run_id, scope_id, kind: kind.into(), ..Message::default() }
}

fn is_prose(item: &Message) -> bool {
    matches!(item.kind(), MessageKind::Message | MessageKind::Reasoning)
}

fn is_text(part: &Part) -> bool {
    matches!(part.content, Some(Content::Text(_)))
}

fn prose(parts: &[Part]) -> String {
    joined("\n", parts.iter().filter(|part| is_text(part)).map(Part::payload))
}

fn cause(error: &Option<Error>) -> String {
    error.as_ref().map(describe_error).unwrap_or_default()
}

#[cfg(test)]
mod tests;
