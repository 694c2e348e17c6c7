//! What holds for any commands at all.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_core::{Needs, RunState, SessionState, decide, fold};
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{Append, Command, LogRow, RunRecord, reply};
use turnlog_proto::v1::{AppendRequest, Event, Receipt, ReceiptStatus, RunStatus};

use crate::generator::{RUNS, for_generated_commands};
use crate::session::{Session, batch};

/// Only what a reducer stores: packed rows, the header, and the records of the runs that it says have changed.
#[derive(Default)]
struct Stored {
    rows: Vec<LogRow>,
    runs: BTreeMap<String, (RunRecord, Option<i64>)>,
    bare: SessionState,
}

impl Stored {
    fn log(&self) -> Vec<Event> {
        self.rows.iter().flat_map(|row| row.unpack().unwrap()).collect()
    }

    /// The state as a reducer that has never seen the session loads it.
    fn load(&self, needs: &Needs) -> SessionState {
        let (log, mut state) = (self.log(), self.bare.clone());

        for (run_id, (record, deadline_us)) in &self.runs {
            if deadline_us.is_some() || needs.run_ids.contains(run_id) {
                let summary = record.run.as_ref().unwrap();
                let end = if deadline_us.is_some() { log.len() } else { summary.last_seq as usize };

                let mut run = RunState::stored(record.control.clone().unwrap());
                let stretch = &log[summary.first_seq as usize - 1..end];
                stretch.iter().filter(|event| event.run_id == *run_id).for_each(|event| run.fold(event));
                state.restore_run(run);
            }
        }

        let own =
            log.iter().filter(|event| event.run_id.is_empty() && needs.event_ids.contains(&event.event_id));
        own.for_each(|event| state.restore_event(event));
        state
    }
}

fn run_all(commands: Vec<(i64, Kind)>) -> Session {
    let mut session = Session::default();
    for (pause_ms, kind) in commands {
        session.pass_ms(pause_ms);
        session.send(kind).ok();
    }
    session
}

#[test]
fn what_is_stored_replays_to_the_live_state_and_decides_the_same() {
    let mut reasons = BTreeSet::new();

    for_generated_commands(|commands| {
        let (mut live, mut stored) = (Session::default(), Stored::default());

        for (pause_ms, kind) in commands {
            live.pass_ms(pause_ms);
            let command = Command { kind: Some(kind), ..Default::default() };
            let mut needs = Needs::default();
            needs.add(&command);

            let mut cold = stored.load(&needs);
            let decision = decide(&mut cold, command.clone(), live.moment);
            let expected = decide(&mut live.state, command, live.moment);
            assert_eq!((&decision.events, &decision.reply), (&expected.events, &expected.reply));

            if let Some(reply::Kind::Appended(response)) = decision.reply.kind {
                reasons.extend(response.receipts.into_iter().map(|receipt| receipt.reason));
            }
            for run_id in decision.changed_runs {
                let run = cold.run(&run_id).unwrap();
                stored.runs.insert(run_id, (run.record(), run.deadline_us()));
            }
            stored.rows.extend(LogRow::pack(decision.events));
            stored.bare = SessionState::stored(cold.head_seq(), cold.header().clone());

            for (run_id, (_, deadline_us)) in &stored.runs {
                let true_deadline_us = live.state.run(run_id).unwrap().deadline_us();
                assert_eq!(deadline_us.is_some(), true_deadline_us.is_some());
                assert!(*deadline_us <= true_deadline_us, "the stored deadline of {run_id} would fire late");
            }
        }

        let event_ids = stored.log().into_iter().map(|event| event.event_id).collect();
        assert_eq!(stored.load(&Needs { run_ids: RUNS.map(String::from).into(), event_ids }), live.state);
    });

    if std::env::var_os("TURNLOG_SEED").is_none() {
        assert!(reasons.len() > 25, "the generator reaches too few rules: {reasons:?}");
    }
}

#[test]
fn any_log_has_no_gap_folds_alone_and_passes_the_rules_again() {
    for_generated_commands(|commands| {
        let live = run_all(commands);
        assert!(live.log.iter().map(|event| event.seq).eq(1..=live.state.head_seq()));

        let mut folded = SessionState::default();
        live.log.iter().for_each(|event| fold(&mut folded, event));

        let mut copy = Session::default();
        let receipts = copy.append_with(batch(live.log.clone()));
        assert_eq!(
            receipts,
            (1..=live.state.head_seq())
                .map(|seq| Receipt::at(ReceiptStatus::Stored, seq))
                .collect::<Vec<_>>()
        );

        let statuses = |state: &SessionState| {
            RUNS.map(|id| state.run(id).map_or(RunStatus::Unspecified, |run| run.describe().status()))
        };
        assert_eq!(statuses(&folded), statuses(&live.state));
        assert_eq!(statuses(&copy.state), statuses(&live.state));
    });
}

#[test]
fn one_event_at_a_time_equals_any_batching() {
    for_generated_commands(|commands| {
        let (mut batched, mut single) = (Session::default(), Session::default());

        for (pause_ms, kind) in commands {
            batched.pass_ms(pause_ms);
            single.pass_ms(pause_ms);
            let Kind::Append(Append { request: Some(request), .. }) = kind else {
                assert_eq!(batched.send(kind.clone()), single.send(kind));
                continue;
            };

            let mut receipts: Vec<Receipt> = Vec::new();
            for event in &request.events {
                if receipts.iter().any(Receipt::is_failure) {
                    receipts.push(Receipt::not_attempted());
                } else {
                    receipts.extend(
                        single.append_with(AppendRequest { events: vec![event.clone()], ..request.clone() }),
                    );
                }
            }
            assert_eq!(batched.append_with(request), receipts);
        }

        assert_eq!((batched.log, batched.state), (single.log, single.state));
    });
}
