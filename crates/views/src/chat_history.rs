//! What `ai-sdk-messages` and `ag-ui-messages` have in common: a JSON array of the messages that a stock client holds.
//!
//! Each run is folded alone, and just as for the agent's own route, so every part has the id that it was streamed with.

use std::collections::{BTreeMap, VecDeque};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use turnlog_core::chat::{self, Said};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Artifact, ClientMessage, Error, Event, Part, Session};

use crate::front_end::{ClientCallIds, Run, is_prompt};
use crate::items::Items;
use crate::value;
use crate::view::View;

/// How a client holds messages.
pub(crate) trait Dialect: Send + 'static {
    fn user(said: &Said) -> Value;

    /// The messages of a run, the user's among them.
    fn turn(turn: &ChatTurn) -> Vec<Value>;

    /// What holds the place of the answer to a message that waits for its turn.
    fn queued(run_id: &str) -> Option<Value>;

    /// What stands for a turn that was taken back for an error.
    fn taken_back(id: &str, error: &Error) -> Value;
}

/// A run, and what the user said to it.
pub(crate) struct ChatTurn {
    pub run: Run,
    call_ids: ClientCallIds,
    /// By seq.
    prompts: BTreeMap<u64, Prompt>,
}

struct Prompt {
    /// The index of the run's first block that is not before it.
    block_index: usize,
    clients: Vec<ClientMessage>,
    parts: Vec<Part>,
}

impl ChatTurn {
    /// The user's messages, each with its seq and the index of the first block that is not before it.
    pub fn said(&self) -> impl Iterator<Item = (u64, usize, Said)> {
        self.prompts.iter().filter(|(_, prompt)| !prompt.parts.is_empty()).flat_map(|(seq, prompt)| {
            let said = chat::split(*seq, &prompt.clients, prompt.parts.clone());
            said.into_iter().map(|said| (*seq, prompt.block_index, said))
        })
    }

    fn apply(&mut self, event: &Event, body: &Body, items: &mut Items) {
        let (item, block_index) = (items.apply(event), self.run.blocks.all.len());
        self.run.apply(event, body, item.as_ref(), &mut self.call_ids);

        let prompt =
            |clients: &[ClientMessage], parts| Prompt { block_index, clients: clients.to_vec(), parts };
        match (body, item.filter(|item| is_prompt(event, item) && !event.is_delta())) {
            (Body::ItemStarted(started), Some(item)) => {
                self.prompts.insert(item.seq, prompt(&started.client_messages, item.parts.to_vec()));
            }
            (_, Some(item)) => {
                self.prompts.entry(item.seq).or_insert(prompt(&[], Vec::new())).parts = item.parts.to_vec()
            }
            (Body::InteractionResolved(resolved), _) if !resolved.client_messages.is_empty() => {
                let words = Part::text("", value::parse(&resolved.data).as_str().unwrap_or(&resolved.data));
                self.prompts.insert(event.seq, prompt(&resolved.client_messages, vec![words]));
            }
            _ => {}
        }
    }
}

enum Entry {
    Turn(Box<ChatTurn>),
    Message(Value),
}

pub(crate) struct ChatHistory<D> {
    items: Items,
    /// What has begun and has not been written, in order.
    entries: VecDeque<Entry>,
    /// The messages that still wait at the end of the log, by seq, as far as they have been read.
    queue: Option<BTreeMap<u64, Vec<Value>>>,
    has_written: bool,
    dialect: std::marker::PhantomData<D>,
}

impl<D: Dialect> ChatHistory<D> {
    pub fn boxed(_session_id: &str) -> Box<dyn View> {
        let (items, entries, dialect) = Default::default();
        Box::new(ChatHistory::<D> { items, entries, queue: None, has_written: false, dialect })
    }

    fn write(&mut self, messages: impl IntoIterator<Item = Value>, frames: &mut Vec<String>) {
        for message in messages {
            let lead = if std::mem::replace(&mut self.has_written, true) { ',' } else { '[' };
            frames.push(format!("{lead}{message}"));
        }
    }

    fn write_entries(&mut self, is_end_of_log: bool, frames: &mut Vec<String>) {
        let is_whole = |entry: &mut Entry| !matches!(entry, Entry::Turn(turn) if turn.run.ending.is_none());
        while let Some(entry) = self.entries.pop_front_if(|entry| is_end_of_log || is_whole(entry)) {
            match entry {
                Entry::Turn(turn) => self.write(D::turn(&turn), frames),
                Entry::Message(message) => self.write([message], frames),
            }
        }
    }
}

impl<D: Dialect> View for ChatHistory<D> {
    fn foresee(&mut self, session: &Session) {
        self.queue = Some(session.queue.iter().map(|queued| (queued.seq, Vec::new())).collect());
    }

    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        let Some(body) = &event.body else { return };
        let queue = self.queue.get_or_insert_default();

        match body {
            Body::RunStarted(_) => {
                let turn = ChatTurn {
                    run: Run::new(event),
                    call_ids: ClientCallIds::default(),
                    prompts: BTreeMap::new(),
                };
                self.entries.push_back(Entry::Turn(turn.into()));
            }
            Body::InputQueued(input)
                if !input.parts.is_empty()
                    && let Some(messages) = queue.get_mut(&event.seq) =>
            {
                messages.extend(
                    chat::split(event.seq, &input.client_messages, input.parts.clone()).iter().map(D::user),
                );
                messages
                    .extend(input.assignment.as_ref().and_then(|assignment| D::queued(&assignment.run_id)));
            }
            Body::Rewound(rewound) if let Some(error) = &rewound.error => {
                self.entries
                    .push_back(Entry::Message(D::taken_back(&format!("rewind~{}", event.seq), error)));
            }
            _ => {
                let own = self.entries.iter_mut().find_map(|entry| match entry {
                    Entry::Turn(turn) if turn.run.id == event.run_id && turn.run.ending.is_none() => {
                        Some(turn)
                    }
                    _ => None,
                });
                own.into_iter().for_each(|turn| turn.apply(event, body, &mut self.items));
            }
        }
        self.write_entries(false, frames);
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        self.write_entries(true, frames);
        let queue = self.queue.take().unwrap_or_default();
        self.write(queue.into_values().flatten(), frames);
        frames.push(if self.has_written { "]" } else { "[]" }.to_owned());
    }

    fn is_holding(&self) -> bool {
        !self.entries.is_empty()
            || self.queue.as_ref().is_none_or(|queue| queue.values().any(|read| !read.is_empty()))
    }
}

/// The bytes of a user's file in base64, if they are here.
pub(crate) fn content(file: &Artifact) -> Option<String> {
    let Some(Location::Content(bytes)) = &file.location else { return None };
    Some(BASE64_STANDARD.encode(bytes))
}
