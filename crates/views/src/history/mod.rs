//! The one fold from events to history: a session's summary and its messages.
//!
//! A message is settled once no later event can change it, a discard aside. Only what is not settled is
//! needed to go on, so a session of any length is folded in bounded memory.

mod ending;
mod entries;
mod run;

use std::collections::{BTreeMap, BTreeSet};

use turnlog_proto::Timestamp;
use turnlog_proto::internal::{HistoryCheckpoint, HistoryRun};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    Event, Message, MessageKind, MessageStatus, RunStarted, RunStatus, Session, SessionStatus, SessionUpdated,
};

pub use self::ending::is_discardable;
pub use self::entries::Changes;
use self::entries::{Entries, Moment};
use self::run::RunFold;

/// A session's history, as far as its events have been applied. A delta costs the same whatever came before.
#[derive(Clone, Debug)]
pub struct History {
    session: Session,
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
            last_run_id: checkpoint.last_run_id,
            runs: checkpoint.runs,
            entries: Entries::holding(checkpoint.messages),
        }
    }

    /// All that is needed to go on. Settled messages are not in it: store [`History::take_changes`] with it.
    pub fn checkpoint(&self) -> HistoryCheckpoint {
        HistoryCheckpoint {
            session: Some(self.session()),
            last_run_id: self.last_run_id.clone(),
            runs: self.runs.clone(),
            messages: self.unsettled().into_iter().filter_map(|seq| self.entries.get(seq)).cloned().collect(),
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

    /// What changed since the last call. Settled messages are then forgotten.
    pub fn take_changes(&mut self) -> Changes {
        self.entries.take_changes(&self.unsettled())
    }

    /// The messages that are held, in order: the whole history, if changes were never taken.
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.messages_since(0)
    }

    /// The messages that began at `seq` or later.
    pub(crate) fn messages_since(&self, seq: u64) -> impl Iterator<Item = &Message> {
        self.entries.since(seq)
    }

    /// Like [`History::apply`], with `time` as the time that the event gives to messages.
    pub(crate) fn apply_at(&mut self, event: &Event, time: Option<Timestamp>) {
        self.summarize(event);

        let moment = Moment { event, time };
        match &event.body {
            Some(Body::RunStarted(started)) => self.start_run(event, started),
            Some(Body::ContextCleared(_)) => {
                self.entries.insert(moment.message(MessageKind::ContextCleared, MessageStatus::Completed));
            }
            Some(body) if !body.is_of_session() => self.apply_to_run(moment, body),
            _ => {}
        }
    }

    pub(crate) fn is_interrupted(&self, run_id: &str) -> bool {
        self.runs.get(run_id).is_some_and(|run| run.interrupted)
    }

    fn summarize(&mut self, event: &Event) {
        let session = &mut self.session;
        session.head_seq = event.seq;
        session.create_time = session.create_time.or(event.commit_time);
        if !event.is_delta() {
            session.update_time = event.commit_time;
        }
        if let Some(source) = event.source.as_ref().filter(|_| session.framework.is_empty()) {
            session.framework.clone_from(&source.framework);
        }

        match &event.body {
            Some(Body::SessionUpdated(update)) => describe(session, update),
            Some(Body::SessionEnded(_)) => session.set_status(SessionStatus::Ended),
            Some(Body::UsageReported(report)) => {
                *session.usage.get_or_insert_default() += report.usage.unwrap_or_default();
            }
            _ => {}
        }
    }

    fn start_run(&mut self, event: &Event, started: &RunStarted) {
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

    fn apply_to_run(&mut self, moment: Moment<'_>, body: &Body) {
        let run_id = &moment.event.run_id;
        let Some(run) = self.runs.get_mut(run_id) else { return };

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
            unsettled.extend(run::open_messages(run));
            unsettled.extend(run.noted_errors.iter().chain(&run.mixed_messages));
        }
        unsettled
    }
}

fn describe(session: &mut Session, update: &SessionUpdated) {
    let fields = [
        (&mut session.title, &update.title),
        (&mut session.end_user, &update.end_user),
        (&mut session.agent, &update.agent),
    ];
    for (field, value) in fields {
        if let Some(value) = value {
            field.clone_from(value);
        }
    }
    if let Some(labels) = &update.labels {
        session.labels.clone_from(&labels.values);
    }
    if update.forked_from.is_some() {
        session.forked_from.clone_from(&update.forked_from);
        (session.create_time, session.usage) = (session.update_time, None);
    }
}
