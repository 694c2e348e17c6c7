//! Reading what a decision needs. A run's state is never stored: it is replayed from its stretch of the log.
//!
//! The reads share no snapshot. They need none: the version is read first, so if anything changes meanwhile,
//! the commit's compare-and-set fails.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use turnlog_core::{Fault, Needs, RunState, SessionKey, SessionState};
use turnlog_journal::Journal;
use turnlog_proto::internal::{RunRecord, SessionHeader};
use turnlog_proto::v1::RunStatus;
use turnlog_quotas::Reservation;
use turnlog_store::{Name, SessionRef};
use uuid::Uuid;

use crate::cache::Session;

/// Whether the commands can be decided without a read.
pub(crate) fn is_complete(session: &Session, needs: &Needs) -> bool {
    needs.event_ids.is_empty() && needs.run_ids.iter().all(|run_id| session.state.run(run_id).is_some())
}

/// Gives the session with its running runs and waiting messages, and whatever else in `needs` exists.
pub(crate) async fn load(
    journal: &Journal,
    memory: &mut Reservation,
    key: &SessionKey,
    cached: Option<Box<Session>>,
    needs: &Needs,
) -> Result<Box<Session>, Fault> {
    let store = journal.store();
    let (mut session, mut records) = match cached {
        Some(session) => (session, Vec::new()),
        None => match store.look_up(key).await? {
            Name::Taken(stored) => {
                stored.check_not_set_aside()?;
                let state = SessionState::stored(stored.head_seq, stored.header);
                let session = Session::new(stored.session.uuid, stored.version, state);
                (session, store.running_runs(stored.session).await?)
            }
            Name::Deleted { uuid, version } => {
                let header =
                    SessionHeader { recreate_time_us: store.estimate_now_us(), ..SessionHeader::default() };
                return Ok(Session::new(uuid, version, SessionState::stored(0, header)));
            }
            Name::Free => return Ok(Session::new(Uuid::now_v7(), 0, SessionState::default())),
        },
    };
    let place = SessionRef { tenant: key.tenant(), uuid: session.uuid };

    let is_running =
        |run_id: &str| records.iter().flat_map(|record| &record.run).any(|run| run.run_id == run_id);
    let mut run_ids: Vec<&str> = needs.run_ids.iter().map(String::as_str).collect();
    run_ids.retain(|run_id| session.state.run(run_id).is_none() && !is_running(run_id));
    if !run_ids.is_empty() {
        records.extend(store.find_runs(place, &run_ids).await?);
    }
    replay(journal, memory, place, &mut session.state, records).await?;

    for seq in session.state.missing_input_seqs() {
        session.state.restore_event(&store.read_event(place, seq).await?);
    }
    if !needs.event_ids.is_empty() {
        let event_ids: Vec<&str> = needs.event_ids.iter().map(String::as_str).collect();
        for seq in store.find_session_events(place, &event_ids).await? {
            session.state.restore_event(&store.read_event(place, seq).await?);
        }
    }
    Ok(session)
}

async fn replay(
    journal: &Journal,
    memory: &mut Reservation,
    place: SessionRef,
    state: &mut SessionState,
    records: Vec<RunRecord>,
) -> Result<(), Fault> {
    let mut runs = BTreeMap::new();
    let mut stretches = Vec::new();

    for RunRecord { run, control } in records {
        let Some(run) = run.filter(|run| run.first_seq <= state.head_seq()) else { continue };

        // A running run's record does not follow its deltas.
        let last_seq = if run.status() == RunStatus::Running { u64::MAX } else { run.last_seq };
        stretches.push(run.first_seq..=last_seq.min(state.head_seq()));
        runs.insert(run.run_id, RunState::stored(control.unwrap_or_default()));
    }

    let mut size_bytes = 0;
    for stretch in merge(stretches) {
        let mut replay = journal.replay(memory.work(), place, stretch.start() - 1, *stretch.end());

        while let Some(event) = replay.next().await? {
            let Some(run) = runs.get_mut(&event.run_id) else { continue };
            let before_bytes = run.size_bytes();
            run.fold(&event);

            size_bytes = (size_bytes + run.size_bytes()).saturating_sub(before_bytes);
            memory.resize(size_bytes).await?;
        }
    }

    runs.into_values().for_each(|run| state.restore_run(run));
    Ok(())
}

/// Joins stretches that touch, so that each event is read and folded once.
fn merge(mut stretches: Vec<RangeInclusive<u64>>) -> Vec<RangeInclusive<u64>> {
    stretches.sort_by_key(|stretch| *stretch.start());
    stretches.dedup_by(|next, kept| {
        let touches = *next.start() <= kept.end() + 1;
        if touches {
            *kept = *kept.start()..=*kept.end().max(next.end());
        }
        touches
    });
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_that_nest_or_touch_are_read_once() {
        assert_eq!(merge(vec![20..=30, 1..=9, 2..=3, 10..=12, 25..=40]), [1..=12, 20..=40]);
    }
}
