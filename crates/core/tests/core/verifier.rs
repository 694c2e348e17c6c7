//! Checking what is stored beside a log.

use turnlog_core::{Findings, Verifier};
use turnlog_proto::internal::SessionHeader;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{SessionUpdated, Usage};

use crate::bodies::queue;
use crate::session::Session;

fn finding_count(session: &Session, header: &SessionHeader) -> usize {
    let own_events = session.log.iter().map(|event| (event.event_id.clone(), event.seq));
    let (mut replay, mut findings) = (Verifier::new([].into(), own_events.collect()), Findings::default());

    session.log.iter().for_each(|event| replay.apply(event, &mut findings));
    replay.finish(header, &mut findings);
    findings.0.len()
}

#[test]
fn damage_to_each_field_of_the_header_that_follows_from_the_log_is_found() {
    let mut session = Session::default();
    let update = SessionUpdated { end_user: Some("ada".into()), ..Default::default() };
    session.store([Body::SessionUpdated(update), queue("i")]);
    let sound = || session.state.header().clone();
    assert_eq!(finding_count(&session, &sound()), 0);

    for damaged in [
        SessionHeader { ended: true, ..sound() },
        SessionHeader { queue: Vec::new(), ..sound() },
        SessionHeader { reported_total: Some(Usage::default()), ..sound() },
        SessionHeader { agent: "another".into(), ..sound() },
        SessionHeader { end_user: "another".into(), ..sound() },
        SessionHeader { open_bytes: 1, ..sound() },
    ] {
        assert_eq!(finding_count(&session, &damaged), 1, "{damaged:?}");
    }
}
