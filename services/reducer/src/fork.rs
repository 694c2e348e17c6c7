//! Forking a session. It takes as long as the log is, so it has a commit of its own and holds up no round.

use std::collections::BTreeSet;

use turnlog_bus::Bus;
use turnlog_core::{Fault, Moment, Reason, SessionKey, SessionState, decide_fork, fold};
use turnlog_journal::Journal;
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{LogRow, Reply};
use turnlog_proto::v1::{Event, ForkRequest};
use turnlog_quotas::Reservation;
use turnlog_store::{RunRow, SessionCommit, SessionRef};
use uuid::Uuid;

use crate::cache::Session;
use crate::commit::{index_entries, publish, run_row};
use crate::job::{Batch, Job, Outbox, reply_to_fault};

/// What the row of a run or of an event takes, with its copies in the commit.
const ROW_BYTES: usize = 2 * 1_024;

/// Whether a fork is to make this session. Once it exists, a round answers a fork like any other command.
pub(crate) fn is_due(batch: &Batch, session: &Session) -> bool {
    session.state.head_seq() == 0
        && batch.jobs.iter().any(|job| matches!(job.command.kind, Some(Kind::Fork(_))))
}

/// Makes the first fork among the commands. The senders of the others are told to try again.
pub(crate) async fn make(
    journal: &Journal,
    mut memory: Reservation,
    bus: &Bus,
    batch: Batch,
    empty: SessionState,
) -> SessionKey {
    let mut outbox = Outbox::default();
    let mut empty = Some(empty);

    for Job { command, ticket, .. } in batch.jobs {
        let reply = match command.kind {
            Some(Kind::Fork(request)) if let Some(state) = empty.take() => {
                fork(journal, &mut memory, bus, &batch.key, request, state)
                    .await
                    .map_or_else(|fault| reply_to_fault(&fault), Some)
            }
            _ => None,
        };
        outbox.add(ticket.address, ticket.id, reply);
    }

    outbox.send(bus).await;
    batch.key
}

async fn fork(
    journal: &Journal,
    memory: &mut Reservation,
    bus: &Bus,
    key: &SessionKey,
    request: ForkRequest,
    empty: SessionState,
) -> Result<Reply, Fault> {
    let store = journal.store();
    let parent_key = SessionKey::new(key.tenant(), &request.session_id)?;
    let parent = store.session(&parent_key).await?.ok_or_else(|| parent_key.not_found())?;

    // A fork that copied an ending could never be used.
    let uncopied_count = u64::from(parent.header.ended) + parent.header.late_event_count;
    let seq = parent.seq_at(request.at_seq)?.min(parent.head_seq - uncopied_count);
    let mut draft = Draft::replay(journal, memory, parent.session, seq, empty).await?;

    let moment = Moment { now_us: store.now_us().await?, ..Moment::default() };
    let turn_seq = draft.ended_run_seq.filter(|_| request.at_seq > 0);
    let decision = decide_fork(&mut draft.state, &parent.header.dialect, request, turn_seq, moment)?;
    decision.events.iter().for_each(|event| draft.index(event));

    let mut commit = SessionCommit {
        key: key.clone(),
        uuid: Uuid::now_v7(),
        version: 0,
        head_seq: draft.state.head_seq(),
        header: draft.state.header().clone(),
        changes: turnlog_core::changes::of(&decision.events, true),
        rows: LogRow::pack(decision.events),
        runs: draft.runs,
        session_events: draft.session_events,
        blob_ids: draft.blob_ids,
        usage: Vec::new(),
        notable: true,
    };
    if !store.commit_fork(parent.session, seq, &commit).await? {
        return Err(Reason::Unavailable.because("another reducer created the session"));
    }

    publish(bus, &mut commit, 0, None).await;
    Ok(decision.reply)
}

/// A fork in the making: its state, and what is stored beside its log.
#[derive(Default)]
struct Draft {
    state: SessionState,
    runs: Vec<RunRow>,
    session_events: Vec<(String, u64)>,
    blob_ids: BTreeSet<String>,
    /// Set if the last event ended a run: the seq of that run's start.
    ended_run_seq: Option<u64>,
}

impl Draft {
    async fn replay(
        journal: &Journal,
        memory: &mut Reservation,
        parent: SessionRef,
        through_seq: u64,
        state: SessionState,
    ) -> Result<Draft, Fault> {
        let mut draft = Draft { state, ..Draft::default() };
        let mut replay = journal.replay(memory.work(), parent, 0, through_seq);

        while let Some(event) = replay.next().await? {
            fold(&mut draft.state, &event);
            draft.index(&event);

            let row_count = draft.runs.len() + draft.session_events.len() + draft.blob_ids.len();
            memory.resize_within_limit("the fork", draft.state.size_bytes() + row_count * ROW_BYTES).await?;
        }
        Ok(draft)
    }

    /// Notes an event that has been folded. Every run of a fork ends, and then only its record is kept.
    fn index(&mut self, event: &Event) {
        self.blob_ids.extend(event.blob_ids().map(str::to_owned));
        let ended = self.state.run(&event.run_id).filter(|_| event.ends_run());
        self.ended_run_seq = ended.map(|run| run.describe().first_seq);

        self.session_events.extend(index_entries(event));
        if event.ends_run() {
            self.runs.extend(run_row(&self.state, event.run_id.clone()));
            self.state.forget_run(&event.run_id);
        }
    }
}
