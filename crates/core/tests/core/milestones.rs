//! What an operator is told of a run.

use turnlog_core::Milestone::{self, *};
use turnlog_proto::v1::{InteractionKind, RunStatus, WaitKind};

use crate::bodies::*;
use crate::leases::{acquire, renew};
use crate::session::{RUN, Session};

fn milestones<T>(session: &mut Session, act: impl FnOnce(&mut Session) -> T) -> Vec<Milestone> {
    let (before, event_count) = (session.state.standings(), session.log.len());
    act(session);
    session.state.run(RUN).unwrap().milestones(&before, &session.log[event_count..])
}

fn waiting(kind: WaitKind, subject_id: &str, limit_ms: u32) -> Milestone {
    Waiting { kind, subject_id: subject_id.to_owned(), limit_ms }
}

#[test]
fn each_wait_is_told_once_as_it_begins_even_beside_another() {
    let session = &mut Session::default();
    let mut after = |bodies: Vec<_>| milestones(session, |session| session.store(bodies));
    let idle = waiting(WaitKind::Producer, "", 600_000);

    assert_eq!(after(vec![start()]), [Started, idle]);
    assert_eq!(after(vec![progress()]), []);
    assert_eq!(after(vec![run_tool("c1", 5)]), [waiting(WaitKind::Tool, "c1", 5)]);
    assert_eq!(after(vec![ask("i1")]), [waiting(WaitKind::Interaction, "i1", 86_400_000)]);
    assert_eq!(after(vec![ask("i2"), resolve("i2", InteractionKind::Approval)]), []);

    let awaited = WaitKind::Tool;
    let stopped = Stopped { status: RunStatus::Interrupted, error_code: String::new(), awaited };
    assert_eq!(after(vec![interrupt()]), [stopped]);
}

#[test]
fn a_claim_and_a_takeover_are_told_but_a_retry_and_a_renewal_are_not() {
    let session = &mut Session::running();

    assert_eq!(milestones(session, |session| acquire(session, "old")), [Claimed(String::new())]);
    assert_eq!(milestones(session, |session| (acquire(session, "old"), renew(session, 1))), []);

    session.pass_ms(1_000);
    assert_eq!(milestones(session, |session| acquire(session, "new")), [TakenOver(String::new())]);
}
