//! Events as a transcript that only ever grows: prose as it streams, and a line for each other thing.
//!
//! It holds the open items alone, so it can follow a session of any length.

mod items;
mod revision;

use std::collections::HashMap;
use std::mem;

use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Error, Event, Message, MessageKind, MessageStatus};
use turnlog_command_line::display::entry::{self, describe_error};
use turnlog_command_line::display::text::{LINE_COLUMNS, clip, joined, word};
use turnlog_history::OpenItems;

use self::items::{Before, is_prose, prose};

/// The width of the labels. Text stays to their right, so it cannot pass for one.
const LABEL_COLUMNS: usize = 9;
const NAME_COLUMNS: usize = 24;

/// Turns the events of one session, in order, into text to print.
#[derive(Default)]
pub struct Printer {
    open_items: OpenItems,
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

impl Printer {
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
        if body.item().is_none() {
            return self.step_event(event, body);
        }

        let mut open_items = mem::take(&mut self.open_items);
        let before = open_items.get(event).map(|item| Before::of(item, body)).unwrap_or_default();
        if let Some(item) = open_items.apply(event) {
            self.show_item(item, body, &before);
        }
        self.open_items = open_items;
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
            let left_open: Vec<Message> = self.open_items.of_run(&event.run_id).cloned().collect();
            self.open_items.apply(event);

            for item in left_open {
                if is_prose(&item) {
                    self.release(&item);
                } else {
                    self.summarise(&Message { status: MessageStatus::Interrupted.into(), ..item });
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
            Body::Rewound(rewound) => {
                let items = rewound.items.iter().map(|item| item.item_id.as_str());
                let runs = (!rewound.run_id.is_empty()).then(|| format!("from run {} on", rewound.run_id));
                let cause = rewound.error.as_ref().map_or("", |error| &error.message);
                self.tell(event, "rewound", &[&joined(", ", runs.as_deref().into_iter().chain(items)), cause])
            }
            Body::FeedbackGiven(feedback) => {
                self.tell(event, "feedback", &[&feedback.run_id, &entry::describe_feedback(feedback)])
            }
            Body::SessionEnded(end) => self.tell(event, "session", &["ended", &end.reason]),
            Body::InputQueued(input) => {
                self.tell(event, "queued", &[&clip(&prose(&input.parts), LINE_COLUMNS)])
            }
            Body::InputWithdrawn(input) => self.tell(event, "withdrawn", &[&input.input_id]),
            _ => {}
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

fn entry_for(event: &Event, kind: MessageKind) -> Message {
    let (run_id, scope_id) = (event.run_id.clone(), event.scope_id.clone());
    Message { seq: event.seq, run_id, scope_id, kind: kind.into(), ..Message::default() }
}

fn cause(error: &Option<Error>) -> String {
    error.as_ref().map(describe_error).unwrap_or_default()
}

#[cfg(test)]
mod tests;
