//! Sending the same thing twice, in order, and in one dialect.

use turnlog_proto::internal::command::Kind;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::ReceiptStatus::{Duplicate, NotAttempted, Refused, Stored, Violated};
use turnlog_proto::v1::{AnswerRequest, AppendRequest, CancelRequest, Decision, Event, Receipt, RunStatus};

use crate::bodies::*;
use crate::session::{RUN, Session, batch, verdict};

#[test]
fn the_same_content_at_another_time_gets_the_original_seq_even_after_the_run_ended() {
    let mut session = Session::running();
    let original = session.event("", progress());
    session.append(original.clone());
    session.store([finish(&[])]);

    let receipt = session.append(Event { time: Some(from_micros(5)), ..original });
    assert_eq!((receipt, session.log.len()), (Receipt::at(Duplicate, 2), 3));
}

#[test]
fn other_content_under_a_known_id_is_refused_and_the_run_goes_on() {
    let mut session = Session::running();
    let receipts =
        session.append_with(batch([Event::new("e1", RUN, progress()), Event::new("next", RUN, progress())]));

    assert_eq!(
        receipts.iter().map(verdict).collect::<Vec<_>>(),
        [(Refused, "conflicting_event_id"), (NotAttempted, "")]
    );
    assert_eq!(session.run().status(), RunStatus::Running);
    assert_eq!(session.append(Event::new("e1", "another run", start())).status(), Stored);
}

#[test]
fn a_violation_sent_again_gets_the_same_receipt_and_its_id_is_spent() {
    let mut session = Session::running();
    session.store([open("m", vec![])]);

    // This is the id that the first recovery event would otherwise get.
    let offending = Event::new("turnlog:3", RUN, start());
    let first = session.append(offending.clone());

    assert_eq!((first.status(), first.seq), (Violated, 4));
    assert_eq!(session.append(offending), first);
    assert_eq!(
        verdict(&session.append(Event::new("turnlog:3", RUN, progress()))),
        (Refused, "conflicting_event_id")
    );
    assert!(session.log.iter().all(|event| event.event_id != "turnlog:3"));
}

#[test]
fn the_expected_seq_is_checked_after_duplicates() {
    let mut session = Session::running();
    let request = AppendRequest { expected_seq: Some(1), ..batch([session.event("", progress())]) };
    assert_eq!(session.append_with(request.clone()), [Receipt::at(Stored, 2)]);
    assert_eq!(session.append_with(request), [Receipt::at(Duplicate, 2)]);

    let late = AppendRequest { expected_seq: Some(1), ..batch([session.event("", progress())]) };
    assert_eq!(verdict(&session.append_with(late)[0]), (Refused, "unexpected_seq"));
}

#[test]
fn a_session_takes_imports_in_one_dialect_and_appends_always() {
    let mut session = Session::default();
    session.import(batch([Event::new("a", RUN, start())]), "opencode").unwrap();

    assert_eq!(
        session.import(batch([Event::new("b", RUN, progress())]), "ksadk"),
        Err("source_mismatch".into())
    );
    assert_eq!(session.append(Event::new("b", RUN, progress())).status(), Stored);
}

#[test]
fn the_first_answer_wins_and_a_late_one_harms_nothing() {
    let mut session = Session::running();
    session.store([ask("a")]);
    let answer = |key: &str, decision: Decision| {
        let (run_id, interaction_id) = (RUN.into(), "a".into());
        Kind::Answer(AnswerRequest {
            run_id,
            interaction_id,
            idempotency_key: key.into(),
            decision: decision.into(),
            ..Default::default()
        })
    };

    let first = session.send(answer("one", Decision::Approved)).unwrap();
    assert_eq!(session.send(answer("one", Decision::Approved)), Ok(first));
    assert_eq!(session.send(answer("two", Decision::Rejected)), Err("interaction_already_resolved".into()));
    assert_eq!((session.run().status(), session.log.len()), (RunStatus::Running, 3));
}

#[test]
fn a_second_cancel_changes_nothing() {
    let mut session = Session::running();
    let cancel = |discard| Kind::Cancel(CancelRequest { run_id: RUN.into(), discard, ..Default::default() });

    let first = session.send(cancel(true)).unwrap();
    assert_eq!(session.send(cancel(false)), Ok(first));
    assert_eq!(
        (session.run().status(), session.run().discarded, session.log.len()),
        (RunStatus::Canceled, true, 2)
    );
}
