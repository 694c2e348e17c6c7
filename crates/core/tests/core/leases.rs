//! Leases and the fence.

use turnlog_core::limits;
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::reply;
use turnlog_proto::v1::ReceiptStatus::{Refused, Stored};
use turnlog_proto::v1::*;

use crate::bodies::*;
use crate::session::{RUN, Session, batch, verdict};

const PERIOD_MS: i64 = 1_000;

pub fn acquire(session: &mut Session, key: &str) -> Result<u64, String> {
    let (run_id, idempotency_key, period_ms) = (RUN.into(), key.into(), PERIOD_MS as u32);
    match session.send(Kind::AcquireLease(AcquireLeaseRequest {
        run_id,
        idempotency_key,
        period_ms,
        ..Default::default()
    }))? {
        Some(reply::Kind::Lease(lease)) => Ok(lease.token),
        other => panic!("{other:?}"),
    }
}

pub fn renew(session: &mut Session, lease_token: u64) -> Result<(), String> {
    session
        .send(Kind::RenewLease(RenewLeaseRequest { run_id: RUN.into(), lease_token, ..Default::default() }))
        .map(drop)
}

fn write(session: &mut Session, lease_token: u64, event: &Event) -> Receipt {
    session.append_with(AppendRequest { lease_token, ..batch([event.clone()]) }).remove(0)
}

#[test]
fn a_takeover_waits_for_expiry_and_then_fences_even_a_retry_from_the_old_holder() {
    let mut session = Session::running();
    let event = session.event("", progress());
    assert_eq!(acquire(&mut session, "old"), Ok(1));
    assert_eq!(verdict(&write(&mut session, 0, &event)), (Refused, "stale_fence"));

    session.pass_ms(PERIOD_MS - 1);
    assert_eq!(acquire(&mut session, "new"), Err("lease_held".into()));

    // Expiry alone fences nobody.
    session.pass_ms(1);
    assert_eq!(write(&mut session, 1, &event).status(), Stored);

    assert_eq!(acquire(&mut session, "new"), Ok(2));
    assert_eq!(verdict(&write(&mut session, 1, &event)), (Refused, "stale_fence"));
    assert_eq!(renew(&mut session, 1), Err("stale_fence".into()));
}

#[test]
fn a_retried_claim_gets_the_same_token() {
    let mut session = Session::running();
    assert_eq!(acquire(&mut session, "k"), Ok(1));
    session.pass_ms(PERIOD_MS * 5);
    assert_eq!(acquire(&mut session, "k"), Ok(1));
}

#[test]
fn renewal_and_an_outage_of_ours_each_put_off_a_takeover() {
    let mut session = Session::running();
    acquire(&mut session, "old").unwrap();
    session.pass_ms(PERIOD_MS - 1);
    renew(&mut session, 1).unwrap();
    session.pass_ms(PERIOD_MS - 1);
    assert_eq!(acquire(&mut session, "new"), Err("lease_held".into()));

    session.pass_ms(PERIOD_MS * 60);
    session.moment.serving_since_us = session.moment.now_us;
    assert_eq!(acquire(&mut session, "new"), Err("lease_held".into()));
    session.pass_ms(PERIOD_MS);
    assert_eq!(acquire(&mut session, "new"), Ok(2));
}

#[test]
fn a_released_lease_is_free_at_once_and_any_number_of_times() {
    let mut session = Session::running();

    for token in 1..=limits::TAKEOVERS.max as u64 + 5 {
        assert_eq!(acquire(&mut session, &token.to_string()), Ok(token));
        let release = ReleaseLeaseRequest { run_id: RUN.into(), lease_token: token, ..Default::default() };
        session.send(Kind::ReleaseLease(release)).unwrap();
    }
}

#[test]
fn a_run_that_is_taken_over_too_often_fails_and_names_the_limit() {
    let mut session = Session::running();
    for holder in 0..=limits::TAKEOVERS.max {
        acquire(&mut session, &holder.to_string()).unwrap();
        session.pass_ms(PERIOD_MS);
    }

    assert_eq!(acquire(&mut session, "last"), Err("too_many_takeovers".into()));
    assert!(session.run().error.unwrap().message.contains("max_takeovers"));
}

#[test]
fn a_user_needs_no_token() {
    let mut session = Session::running();
    acquire(&mut session, "holder").unwrap();

    session.store([queue("a note from outside")]);
    session.send(Kind::Cancel(CancelRequest { run_id: RUN.into(), ..Default::default() })).unwrap();
    assert_eq!(session.run().status(), RunStatus::Canceled);
}
