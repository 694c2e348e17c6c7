//! Silence, and the waits that have limits of their own.

use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{CheckDeadline, EndInput};
use turnlog_proto::v1::RunStatus::{Completed, Failed, Interrupted, Running};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{InteractionKind, KeepAliveRequest, RunStarted, RunStatus, WaitKind};

use crate::bodies::*;
use crate::leases::{acquire, renew};
use crate::session::{RUN, Session, batch};

const MINUTE_MS: i64 = 60_000;

/// Lets time pass, and then looks at the run as the reducer would.
fn after(session: &mut Session, ms: i64) -> RunStatus {
    session.pass_ms(ms);
    session.send(Kind::CheckDeadline(CheckDeadline { run_id: RUN.into() })).unwrap();
    session.run().status()
}

fn imported() -> Session {
    let mut session = Session::default();
    let events = [session.event("", start()), session.event("", open("m", vec![text("Hel")]))];
    session.import(batch(events), "opencode").unwrap();
    session
}

#[test]
fn idle_means_ten_minutes_of_silence_and_not_of_work() {
    let mut session = Session::running();
    session.store([open("m", vec![])]);

    for _ in 0..3 {
        assert_eq!(after(&mut session, 9 * MINUTE_MS), Running);
        session.store([append("m", text("more"))]);
    }
    assert_eq!(after(&mut session, 10 * MINUTE_MS - 1), Running);
    assert_eq!(after(&mut session, 1), Failed);
    assert_eq!(session.error_code(), "idle_timeout");
}

#[test]
fn a_keep_alive_resets_the_idle_limit_and_a_heartbeat_does_not() {
    let mut session = Session::default();
    session.store([Body::RunStarted(RunStarted { idle_timeout_ms: 5_000, ..Default::default() })]);
    let lease_token = acquire(&mut session, "holder").unwrap();

    session.pass_ms(4_000);
    session
        .send(Kind::KeepAlive(KeepAliveRequest { run_id: RUN.into(), lease_token, ..Default::default() }))
        .unwrap();
    assert_eq!(after(&mut session, 4_000), Running);

    renew(&mut session, lease_token).unwrap();
    assert_eq!(after(&mut session, 1_000), Failed);
}

#[test]
fn the_idle_limit_rests_while_a_person_is_asked_but_not_for_ever() {
    let mut session = Session::running();
    session.store([ask("first")]);
    assert_eq!(session.run().wait.unwrap().kind(), WaitKind::Interaction);
    assert_eq!(after(&mut session, 23 * 60 * MINUTE_MS), Running);

    session.store([resolve("first", InteractionKind::Approval)]);
    assert_eq!(after(&mut session, 9 * MINUTE_MS), Running);

    session.store([ask("second")]);
    assert_eq!(after(&mut session, 24 * 60 * MINUTE_MS), Failed);
    assert_eq!(session.error_code(), "interaction_timeout");
}

#[test]
fn the_idle_limit_rests_while_a_tool_runs_within_its_own() {
    let mut session = Session::running();
    session.store([run_tool("c1", 0)]);
    assert_eq!(after(&mut session, 59 * MINUTE_MS), Running);

    session.store([open("result", vec![result("c1")])]);
    assert_eq!(session.run().wait.unwrap().kind(), WaitKind::Producer);

    session.store([run_tool("c2", 500)]);
    assert_eq!(after(&mut session, 500), Failed);
    assert_eq!(session.error_code(), "tool_timeout");
}

#[test]
fn after_an_outage_of_ours_a_producer_has_one_lease_period_to_speak() {
    let mut session = Session::running();
    session.pass_ms(60 * MINUTE_MS);
    session.moment.serving_since_us = session.moment.now_us;

    assert_eq!(after(&mut session, 29_999), Running);
    assert_eq!(after(&mut session, 1), Failed);
}

#[test]
fn a_silent_import_is_interrupted_and_later_input_resumes_it() {
    let mut session = imported();
    assert_eq!(after(&mut session, 10 * MINUTE_MS), Interrupted);
    assert_eq!(after(&mut session, 1_000_000 * MINUTE_MS), Interrupted);

    session.store([append("m", text("lo"))]);
    assert_eq!(after(&mut session, 0), Running);
    session.store([close("m", None), finish(&[])]);
    assert_eq!(session.run().status(), Completed);
}

#[test]
fn the_end_of_a_file_interrupts_at_once_and_is_no_first_interruption() {
    let mut session = imported();
    session.send(Kind::EndInput(EndInput { run_ids: vec![RUN.into()] })).unwrap();
    assert_eq!(session.run().status(), Interrupted);

    session.store([interrupt()]);
    assert_eq!(session.offer("", interrupt()).reason, "invalid_run_transition");
}

#[test]
fn the_end_of_a_file_leaves_a_live_producers_run_alone() {
    let mut session = Session::running();
    session.send(Kind::EndInput(EndInput { run_ids: vec![RUN.into()] })).unwrap();
    assert_eq!(session.run().status(), Running);
}
