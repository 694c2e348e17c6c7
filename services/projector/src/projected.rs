//! What a session's read models are, as a fold of its log.

use std::collections::BTreeSet;
use std::mem;

use turnlog_core::Fault;
use turnlog_history::{History, held_bytes, is_discardable, is_placeholder};
use turnlog_model::context::is_cut;
use turnlog_proto::internal::HistoryCheckpoint;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Feedback, Message, Session};
use turnlog_quotas::Reservation;
use turnlog_store::{MessageRow, Projection, SessionRef, StoredSession, UsageRow};
use turnlog_views::live::formats_remembering;

use crate::activity::Activity;

/// Raise it whenever the same log would give other read models. Each session's are then remade when it is next used.
pub(crate) const VERSION: u32 = 4;

/// A checkpoint is kept at the first moment after this many events at which no run is open.
const KEPT_EVERY_EVENTS: u64 = 2_048;
/// A tail of deltas is saved once it is this long, so that polling a long answer does not grow dearer.
const TAIL_EVENTS: u64 = 4_096;
/// A long stretch is taken in steps of at least this size, which bounds memory.
const STEP_BYTES: usize = 512 * 1_024;
/// A step clones and encodes what the history holds.
const STEP_COPIES: usize = 3;

/// What a history holds between two steps, and the memory for that.
pub(crate) struct Steps {
    memory: Reservation,
    open_bytes: usize,
    added_bytes: usize,
}

impl Steps {
    pub fn new(memory: Reservation, history: &History) -> Steps {
        Steps { memory, open_bytes: history.size_bytes(), added_bytes: 0 }
    }

    /// Waits for the memory to apply an event. Its payloads' own reservation covers their copies.
    pub async fn add(&mut self, event: &Event) -> Result<(), Fault> {
        self.added_bytes += held_bytes(event);
        self.memory
            .resize(
                STEP_COPIES * self.open_bytes
                    + self.added_bytes
                    + self.added_bytes.min(STEP_BYTES) * STEP_COPIES,
            )
            .await
    }

    /// Each step copies all that is open, so large open messages make for longer steps.
    pub fn is_due(&self) -> bool {
        self.added_bytes >= STEP_BYTES.max(self.open_bytes / 4)
    }

    /// Notes that the history's changes have been taken.
    pub fn begin_next(&mut self, history: &History) {
        (self.open_bytes, self.added_bytes) = (history.size_bytes(), 0);
    }
}

/// A session's history at some seq, and what its read models lack of that.
pub(crate) struct Projected {
    pub session: SessionRef,
    /// Its pending changes are those that the read models lack.
    pub history: History,
    pub steps: Steps,
    /// The session as the read models have it.
    pub saved: Session,
    /// They were moved there just now.
    pub has_saved: bool,
    /// It has passed a compaction or a clear.
    pub has_cut: bool,
    /// What they lack is more than deltas that a reader can lay over them.
    lacks_notable: bool,
    unsaved_count: u64,
    /// A fork's log is a copy up to here.
    inherited_seq: u64,
    is_recreated: bool,
    activity: Activity,
    feedback: Vec<(u64, Feedback)>,
    usage: Vec<UsageRow>,
    disowns_usage: bool,
    kept_seq: u64,
    kept: Vec<HistoryCheckpoint>,
    remembering_formats: BTreeSet<String>,
}

/// Where the read models of a session with no events stand.
pub(crate) fn beginning(session_id: &str) -> HistoryCheckpoint {
    HistoryCheckpoint { version: VERSION, ..History::new(session_id).checkpoint() }
}

impl Projected {
    pub fn new(stored: &StoredSession, mut checkpoint: HistoryCheckpoint, memory: Reservation) -> Projected {
        let (kept_seq, formats) = (checkpoint.kept_seq, mem::take(&mut checkpoint.remembering_formats));
        let activity = Activity::resume(mem::take(&mut checkpoint.tallies));
        let history = History::resume(checkpoint);

        Projected {
            session: stored.session,
            saved: history.session(),
            steps: Steps::new(memory, &history),
            history,
            has_saved: false,
            has_cut: false,
            lacks_notable: false,
            unsaved_count: 0,
            inherited_seq: stored.header.forked_from.as_ref().map_or(0, |origin| origin.seq),
            is_recreated: stored.header.recreate_time_us > 0,
            activity,
            feedback: Vec::new(),
            usage: Vec::new(),
            disowns_usage: false,
            kept_seq,
            kept: Vec::new(),
            remembering_formats: formats.into_iter().collect(),
        }
    }

    pub async fn apply(&mut self, event: &Event) -> Result<(), Fault> {
        self.steps.add(event).await?;
        // A reader lays deltas only over the messages that are stored.
        self.lacks_notable |= !event.is_delta() || self.history.open_item(event).is_some_and(is_placeholder);
        self.unsaved_count += 1;

        match event.seq > self.inherited_seq {
            true => self.activity.apply(&mut self.history, event),
            false => self.history.apply(event),
        }
        self.note(event);
        self.has_cut |= is_cut(event);
        self.remembering_formats.extend(formats_remembering(event).map(str::to_owned));

        if event.seq >= self.kept_seq + KEPT_EVERY_EVENTS && self.history.is_settled() {
            self.kept_seq = event.seq;
            self.kept.push(self.checkpoint());
        }
        Ok(())
    }

    pub fn is_worth_saving(&self) -> bool {
        self.lacks_notable || self.unsaved_count >= TAIL_EVENTS
    }

    /// What the read models lack, which they are from now on taken to have.
    pub fn take_projection(&mut self) -> Projection {
        let changes = self.history.take_changes();
        let summary = self.history.session();
        self.steps.begin_next(&self.history);
        (self.has_saved, self.lacks_notable, self.unsaved_count) = (true, false, 0);

        let (runs, steps) = self.activity.take_changes();

        Projection {
            before: mem::replace(&mut self.saved, summary.clone()),
            summary,
            checkpoint: self.checkpoint(),
            kept: mem::take(&mut self.kept),
            upserted: changes.upserted.into_iter().map(message_row).collect(),
            removed: changes.removed,
            discarded_runs: changes.discarded_runs,
            rewinds: changes.rewinds,
            runs,
            steps,
            is_recreated: self.is_recreated,
            feedback: mem::take(&mut self.feedback),
            usage: mem::take(&mut self.usage),
            disowns_usage: mem::take(&mut self.disowns_usage),
        }
    }

    fn checkpoint(&self) -> HistoryCheckpoint {
        HistoryCheckpoint {
            version: VERSION,
            kept_seq: self.kept_seq,
            remembering_formats: self.remembering_formats.iter().cloned().collect(),
            tallies: self.activity.tallies.clone(),
            ..self.history.checkpoint()
        }
    }

    fn note(&mut self, event: &Event) {
        match &event.body {
            Some(Body::UsageReported(_)) if event.seq > self.inherited_seq => {
                let (end_user, agent) = self.history.parties();
                self.usage.extend(UsageRow::of(event, end_user, agent));
            }
            Some(Body::FeedbackGiven(feedback)) => self.feedback.push((event.seq, feedback.clone())),
            // A fork that was imported from its export is known to be one only here.
            Some(Body::SessionUpdated(update)) if update.forked_from.is_some() => {
                (self.usage, self.activity) = Default::default();
                self.disowns_usage = true;
            }
            _ => {}
        }
    }
}

fn message_row(mut message: Message) -> MessageRow {
    MessageRow {
        discardable: is_discardable(&message),
        rewind_seq: mem::take(&mut message.rewind_seq),
        message,
    }
}
