//! Each rule, and what follows from breaking one.

use turnlog_core::{AnomalyKind, limits};
use turnlog_proto::v1::ReceiptStatus::{Refused, Stored, Violated};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    AppendRequest, ContinuationKind, Event, InteractionKind, ItemKind, Overflow, Part, RunStatus,
};

use crate::bodies::*;
use crate::session::{Session, batch, verdict};

type Step = (&'static str, Body);

/// For each code, the steps after a run's start of which the last breaks that rule.
fn violations() -> Vec<(&'static str, Vec<Step>)> {
    let root = |bodies: Vec<Body>| bodies.into_iter().map(|body| ("", body)).collect::<Vec<Step>>();
    let opened = |parts, last| root(vec![open("m", parts), last]);
    let approved = || resolve("a", InteractionKind::Approval);

    vec![
        ("invalid_run_transition", root(vec![start()])),
        ("invalid_run_transition", root(vec![interrupt(), interrupt()])),
        ("child_run_lifecycle", vec![("kid", enter("")), ("kid", finish(&[]))]),
        ("child_run_lifecycle", vec![("kid", start())]),
        ("invalid_execution_scope", vec![("kid", progress())]),
        ("invalid_execution_scope", vec![("kid", enter("nobody"))]),
        ("invalid_execution_scope", vec![("kid", enter("")), ("kid", enter(""))]),
        ("invalid_execution_scope", vec![("kid", enter("")), ("kid", leave()), ("kid", open("m", vec![]))]),
        ("invalid_execution_scope", root(vec![leave()])),
        ("item_already_started", opened(vec![], open("m", vec![]))),
        ("item_not_started", root(vec![close("m", None)])),
        (
            "item_not_started",
            vec![("", open("m", vec![])), ("kid", enter("")), ("kid", append("m", text("a")))],
        ),
        (
            "incompatible_item_kind",
            root(vec![open("m", vec![]), close("m", None), fail("m", ItemKind::Data)]),
        ),
        ("item_already_closed", root(vec![open("m", vec![]), close("m", None), append("m", text("a"))])),
        ("duplicate_part_id", root(vec![open("m", vec![text("a"), text("b")])])),
        ("duplicate_part_id", opened(vec![], replace_all("m", vec![text("a"), text("b")]))),
        ("duplicate_part_id", opened(vec![], close("m", Some(vec![text("a"), text("b")])))),
        ("incompatible_part_kind", opened(vec![text("a")], append("m", data("[]")))),
        ("unsupported_part_append", opened(vec![data("{}")], append("m", data("[]")))),
        ("unsupported_part_append", opened(vec![result("c")], append("m", result("c")))),
        ("unsupported_part_append", opened(vec![call("c", "{}", true)], append("m", call("c", "}", false)))),
        ("unsupported_part_append", opened(vec![call("c", "{", false)], append("m", call("d", "}", false)))),
        (
            "run_completed_with_open_items",
            vec![("kid", enter("")), ("kid", open("m", vec![])), ("", finish(&[]))],
        ),
        ("invalid_output_ref", root(vec![finish(&[("m", "")])])),
        (
            "invalid_output_ref",
            root(vec![open("m", vec![]), fail("m", ItemKind::Message), finish(&[("m", "")])]),
        ),
        (
            "invalid_output_ref",
            root(vec![open("m", vec![text("a")]), close("m", Some(vec![])), finish(&[("m", "p")])]),
        ),
        ("interaction_already_requested", root(vec![ask("a"), ask("a")])),
        ("interaction_not_requested", root(vec![approved()])),
        ("interaction_already_resolved", root(vec![ask("a"), approved(), approved()])),
        ("incompatible_interaction_kind", root(vec![ask("a"), resolve("a", InteractionKind::Question)])),
        ("continuation_already_created", root(vec![checkpoint("k"), checkpoint("k")])),
        ("continuation_not_created", root(vec![resume("k", ContinuationKind::GraphCheckpoint)])),
        (
            "incompatible_continuation_kind",
            root(vec![checkpoint("k"), resume("k", ContinuationKind::TaskResume)]),
        ),
    ]
}

/// A session that has taken all steps but the last, and the event for that one.
fn up_to_last(mut steps: Vec<Step>) -> (Session, Event) {
    let (last_scope, last_body) = steps.pop().unwrap();
    let mut session = Session::running();
    steps.into_iter().for_each(|(scope, body)| session.store_in(scope, [body]));

    let last = session.event(last_scope, last_body);
    (session, last)
}

#[test]
fn each_violation_fails_the_run_with_its_code_and_keeps_the_offending_event() {
    for (code, steps) in violations() {
        let (mut session, offending) = up_to_last(steps);
        let receipt = session.append(offending.clone());

        assert_eq!(verdict(&receipt), (Violated, code));
        assert_eq!((session.run().status(), session.error_code().as_str()), (RunStatus::Failed, code));
        let failure = &session.log[receipt.seq as usize - 1];
        assert!(
            matches!(&failure.body, Some(Body::RunFailed(failed)) if failed.offending_event == Some(offending.into()))
        );
        let counted = session.anomalies.last().unwrap();
        assert_eq!((counted.kind, counted.reason), (AnomalyKind::Violation, code));
    }
}

#[test]
fn each_violation_can_be_a_plain_refusal_that_changes_nothing() {
    for (code, steps) in violations() {
        let (mut session, offending) = up_to_last(steps);
        let before = session.state.clone();
        let receipts = session.append_with(AppendRequest { refuse_violations: true, ..batch([offending]) });

        assert_eq!(verdict(&receipts[0]), (Refused, code));
        assert_eq!(session.state, before);
    }
}

#[test]
fn recovery_fails_open_items_by_scope_and_id_even_in_an_ended_scope() {
    let mut session = Session::running();
    session.store_in("kid", [enter(""), open("a", vec![]), leave()]);
    session.store([open("z", vec![]), open("done", vec![]), close("done", None), open("b", vec![])]);

    let stored = session.log.len();
    session.offer("", start());

    let recovery: Vec<_> = session.log[stored..]
        .iter()
        .map(|event| {
            (event.scope_id.as_str(), event.body.as_ref().unwrap().item().map(|(item_id, _)| item_id))
        })
        .collect();
    assert_eq!(recovery, [("", Some("b")), ("", Some("z")), ("kid", Some("a")), ("", None)]);
}

#[test]
fn events_for_an_unknown_or_ended_run_are_refused_and_store_nothing() {
    let mut session = Session::default();
    assert_eq!(verdict(&session.offer("", progress())), (Refused, "run_not_started"));
    assert_eq!(verdict(&session.offer("kid", start())), (Refused, "child_run_lifecycle"));

    session.store([start(), finish(&[])]);
    assert_eq!(verdict(&session.offer("", start())), (Refused, "run_already_terminal"));
    assert_eq!(session.log.len(), 2);
}

#[test]
fn what_the_rules_allow_is_stored() {
    let mut session = Session::running();
    session.store([interrupt(), progress(), interrupt(), progress()]);
    session.store([
        open("c", vec![call("c1", "{\"a\"", false)]),
        append("c", call("", ":1}", false)),
        close("c", None),
    ]);
    session.store([open("l", vec![]), append("l", data("[1]")), append("l", data("[2]")), close("l", None)]);
    session.store_in("kid", [enter(""), progress(), open("c", vec![]), close("c", None), leave()]);
    session.store([finish(&[("c", "p"), ("l", "")])]);

    assert_eq!(session.run().status(), RunStatus::Completed);
    assert_eq!(session.anomalies, []);
}

#[test]
fn a_snapshot_that_differs_from_its_deltas_is_counted() {
    let mut session = Session::running();
    session.store([
        open("same", vec![data("[1]")]),
        append("same", data("[2]")),
        close("same", Some(vec![data("[1, 2]")])),
    ]);
    session.store([open("unstreamed", vec![text("")]), close("unstreamed", Some(vec![text("Whole")]))]);
    session.store([
        open("m", vec![text("a")]),
        replace_all("m", vec![text("b")]),
        close("m", Some(vec![text("c")])),
    ]);

    let reasons: Vec<_> = session.anomalies.iter().map(|anomaly| anomaly.reason).collect();
    assert_eq!(reasons, ["authoritative_snapshot_replace", "completed_snapshot_mismatch"]);
}

#[test]
fn only_a_waiting_input_can_be_withdrawn() {
    let mut session = Session::running();
    session.store([queue("i")]);

    assert_eq!(verdict(&session.offer("", queue("i"))), (Refused, "input_already_queued"));
    session.store([withdraw("i")]);
    assert_eq!(verdict(&session.offer("", withdraw("i"))), (Refused, "input_not_queued"));
}

#[test]
fn growth_past_a_limit_is_refused_and_the_run_goes_on() {
    let mut session = Session::running();
    let parts = (0..limits::PARTS.max).map(|number| Part::text(number.to_string(), "")).collect();
    session.store([open("m", parts)]);

    let receipt = session.offer("", append("m", text("one more")));
    assert_eq!(verdict(&receipt), (Refused, "limit_exceeded"));
    assert!(receipt.message.contains("max_parts"), "{receipt:?}");
    assert_eq!(session.offer("", append("m", Part::text("0", "more"))).status(), Stored);

    let starts = (0..limits::RUNNING_RUNS.max).map(|number| Event::new("e", number.to_string(), start()));
    let receipts = session.append_with(batch(starts));
    assert!(receipts.last().unwrap().message.contains("max_running_runs"));
    assert_eq!(receipts.iter().filter(|receipt| receipt.is_failure()).count(), 1);
}

#[test]
fn open_items_share_a_limit_across_runs_until_they_close_or_their_run_ends() {
    let overflow = Some(Overflow { size_bytes: limits::OPEN_BYTES.max as u64 * 2 / 3, ..Default::default() });
    let large = || vec![Part { overflow: overflow.clone(), ..text("") }];
    let mut session = Session::running();
    session.store([
        open("closed", large()),
        close("closed", None),
        open("m", large()),
        replace_all("m", large()),
    ]);
    session.store([interrupt()]);

    let next_run = batch([Event::new("a", "next", start()), Event::new("b", "next", open("m", large()))]);
    assert!(session.append_with(next_run.clone())[1].message.contains("max_open_bytes"));

    session.store([Body::RunCanceled(Default::default())]);
    assert_eq!(session.append_with(next_run)[1].status(), Stored);
}

#[test]
fn a_run_waits_for_only_so_many_things() {
    let mut session = Session::running();
    session.store((0..limits::WAITS.max).map(|number| run_tool(&number.to_string(), 0)));
    assert!(session.offer("", ask("a")).message.contains("max_waits"));

    session.store([open("result", vec![result("0")]), ask("a")]);
}
