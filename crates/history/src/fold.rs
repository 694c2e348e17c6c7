//! A session's summary and its messages, event by event.
//!
//! A message is settled once no later event can change it, a discard or a rewind aside. Only what is not settled is
//! needed to go on, so a session of any length is folded in bounded memory.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message as _;
use turnlog_core::parts;
use turnlog_proto::Timestamp;
use turnlog_proto::internal::{HistoryCheckpoint, HistoryRun};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    Event, Message, MessageKind, MessageStatus, QueuedMessage, Rewound, RunStarted, RunStatus, Session,
    SessionStatus,
};

use crate::entries::{Changes, Entries, Moment};
use crate::run::{RunFold, open_messages};
use crate::{summary, title};

/// What a message takes in memory beyond its content, for each of the two events that make it.
const EVENT_OVERHEAD_BYTES: usize = 512;

/// About how much memory an event adds to a history that keeps it. A text's buffer doubles as it grows.
pub fn held_bytes(event: &Event) -> usize {
    match event.is_delta() {
        true => 2 * event.parts().iter().map(|part| part.payload().len()).sum::<usize>(),
        false => EVENT_OVERHEAD_BYTES + 2 * event.encoded_len() + parts::overhead_bytes(event.parts()),
    }
}

/// A session's history, as far as its events have been applied. A delta costs the same whatever came before.
#[derive(Clone, Debug)]
pub struct History {
    session: Session,
    title_seq: u64,
    last_run_id: String,
    runs: BTreeMap<String, HistoryRun>,
    entries: Entries,
}

impl History {
    /// The history of a session that has no events yet.
    pub fn new(session_id: &str) -> History {
        let session = Session { session_id: session_id.to_owned(), ..Session::default() };
        History::resume(HistoryCheckpoint { session: Some(session), ..HistoryCheckpoint::default() })
    }

    /// Goes on from a checkpoint, with no changes pending.
    pub fn resume(checkpoint: HistoryCheckpoint) -> History {
        History {
            session: checkpoint.session.unwrap_or_default(),
            title_seq: checkpoint.title_seq,
            last_run_id: checkpoint.last_run_id,
            runs: checkpoint.runs,
            entries: Entries::holding(checkpoint.messages),
        }
    }

    /// All that is needed to go on. Settled messages are not in it: store [`History::take_changes`] with it.
    pub fn checkpoint(&self) -> HistoryCheckpoint {
        HistoryCheckpoint {
            session: Some(self.session()),
            title_seq: self.title_seq,
            last_run_id: self.last_run_id.clone(),
            runs: self.runs.clone(),
            messages: self.unsettled().into_iter().filter_map(|seq| self.entries.get(seq)).cloned().collect(),
            ..HistoryCheckpoint::default()
        }
    }

    /// Folds in the session's next event.
    pub fn apply(&mut self, event: &Event) {
        self.apply_at(event, event.happened_at());
    }

    /// The session's summary. Its `head_seq` is the last event applied.
    pub fn session(&self) -> Session {
        Session { status: self.status().into(), ..self.session.clone() }
    }

    /// The session's end user and its agent.
    pub fn parties(&self) -> (&str, &str) {
        (&self.session.end_user, &self.session.agent)
    }

    /// What changed since the last call. Settled messages are then forgotten.
    pub fn take_changes(&mut self) -> Changes {
        self.entries.take_changes(&self.unsettled())
    }

    /// The messages that are held, in order: the whole history, if changes were never taken.
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.messages_since(0)
    }

    /// The messages that began at `seq` or later.
    pub fn messages_since(&self, seq: u64) -> impl Iterator<Item = &Message> {
        self.entries.since(seq).filter(|message| message.rewind_seq == 0)
    }

    /// Like [`History::messages_since`], with the messages that were taken back.
    pub fn with_rewound_since(&self, seq: u64) -> impl Iterator<Item = &Message> {
        self.entries.since(seq)
    }

    /// The messages that wait for their turn, oldest first.
    pub fn queue(&self) -> &[QueuedMessage] {
        &self.session.queue
    }

    /// The message that began at `seq`, if it is held.
    pub fn message(&self, seq: u64) -> Option<&Message> {
        self.entries.get(seq)
    }

    /// The open item that an event is about.
    pub fn open_item(&self, event: &Event) -> Option<&Message> {
        let (item_id, _) = event.body.as_ref()?.item()?;
        self.message(*self.runs.get(&event.run_id)?.scopes.get(&event.scope_id)?.items.get(item_id)?)
    }

    /// A run's open items, by scope and id.
    pub fn open_items(&self, run_id: &str) -> impl Iterator<Item = &Message> {
        let scopes = self.runs.get(run_id).into_iter().flat_map(|run| run.scopes.values());
        scopes.flat_map(|scope| scope.items.values()).filter_map(|seq| self.message(*seq))
    }

    /// Whether every run has ended, so that no later event can change a message.
    pub fn is_settled(&self) -> bool {
        self.runs.is_empty()
    }

    /// About how much memory its messages take.
    pub fn size_bytes(&self) -> usize {
        self.with_rewound_since(0)
            .map(|message| {
                2 * (EVENT_OVERHEAD_BYTES + message.encoded_len()) + parts::overhead_bytes(&message.parts)
            })
            .sum()
    }

    pub(crate) fn forget(&mut self, seq: u64) {
        self.entries.forget(seq);
    }

    /// Like [`History::apply`], with `time` as the time that the event gives to messages.
    pub fn apply_at(&mut self, event: &Event, time: Option<Timestamp>) {
        summary::apply(&mut self.session, event);
        let message_seq =
            (!event.is_delta()).then(|| self.open_item(event).map_or(event.seq, |item| item.seq));

        let moment = Moment { event, time, run_seq: event.seq, rewind_seq: 0 };
        match &event.body {
            Some(Body::RunStarted(started)) => self.start_run(event, started),
            Some(Body::ContextCleared(_)) => {
                self.entries.insert(moment.message(MessageKind::ContextCleared, MessageStatus::Completed));
            }
            Some(Body::Rewound(rewound)) => self.rewind(moment, rewound),
            Some(body) if !body.is_of_session() => self.apply_to_run(moment, body),
            _ => {}
        }

        if let Some(seq) = message_seq {
            title::apply(&mut self.session, &mut self.title_seq, event, self.entries.get(seq));
        }
    }

    /// Whether a run has stopped, and may resume.
    pub fn is_interrupted(&self, run_id: &str) -> bool {
        self.runs.get(run_id).is_some_and(|run| run.interrupted)
    }

    pub(crate) fn start_run(&mut self, event: &Event, started: &RunStarted) {
        if self.runs.contains_key(&event.run_id) {
            return;
        }
        self.runs.insert(event.run_id.clone(), HistoryRun { first_seq: event.seq, ..HistoryRun::default() });
        self.last_run_id.clone_from(&event.run_id);

        self.session.run_count += 1;
        self.session.set_last_run_status(RunStatus::Running);
        if self.session.agent.is_empty() {
            self.session.agent.clone_from(&started.agent);
        }
    }

    fn rewind(&mut self, moment: Moment<'_>, rewound: &Rewound) {
        let seq = moment.event.seq;
        self.entries.rewind(seq, rewound);
        for run in
            self.runs.values_mut().filter(|run| run.rewind_seq == 0 && rewound.takes_run(run.first_seq))
        {
            run.rewind_seq = seq;
        }

        if rewound.error.is_some() {
            let message = moment.message(MessageKind::Error, MessageStatus::Completed);
            self.entries.insert(Message { error: rewound.error.clone(), ..message });
        }
    }

    fn apply_to_run(&mut self, moment: Moment<'_>, body: &Body) {
        let run_id = &moment.event.run_id;
        let Some(run) = self.runs.get_mut(run_id) else { return };
        let moment = Moment { run_seq: run.first_seq, rewind_seq: run.rewind_seq, ..moment };

        let status = RunFold { run, entries: &mut self.entries, moment }.apply(body);
        if status.is_terminal() {
            self.runs.remove(run_id);
        }
        if *run_id == self.last_run_id {
            self.session.set_last_run_status(status);
        }
    }

    fn status(&self) -> SessionStatus {
        let running = || self.runs.values().filter(|run| !run.interrupted);

        if self.session.status() == SessionStatus::Ended {
            SessionStatus::Ended
        } else if running().flat_map(|run| run.scopes.values()).any(|scope| !scope.interactions.is_empty()) {
            SessionStatus::Waiting
        } else if running().next().is_some() {
            SessionStatus::Busy
        } else {
            SessionStatus::Idle
        }
    }

    fn unsettled(&self) -> BTreeSet<u64> {
        let mut unsettled = BTreeSet::new();
        for run in self.runs.values() {
            unsettled.extend(open_messages(run));
            unsettled.extend(run.noted_errors.iter().chain(&run.mixed_messages));
        }
        unsettled
    }
}
