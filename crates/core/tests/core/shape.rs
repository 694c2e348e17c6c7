//! Malformed events, which are refused and harm no run.

use turnlog_core::limits;
use turnlog_proto::Timestamp;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    Event, ItemStarted, ItemUpdated, Part, ReceiptStatus, RunFailed, RunProgress, Source,
};

use crate::bodies::*;
use crate::session::{RUN, Session};

#[test]
fn a_malformed_event_is_refused_with_what_is_wrong() {
    let event = |body| Event::new("e", RUN, body);
    let of_kind =
        |kind| event(Body::ItemStarted(ItemStarted { item_id: "m".into(), kind, ..Default::default() }));
    let failure = |inner| {
        event(Body::RunFailed(RunFailed { error: None, offending_event: Some(Box::new(inner)) }.into()))
    };
    let metadata = Some(Box::new(Source { metadata: "{".into(), ..Default::default() }));

    let cases = [
        (Event::new("", RUN, progress()), "event_id is missing"),
        (Event::new("a\nb", RUN, progress()), "control character"),
        (Event::new("e".repeat(257), RUN, progress()), "max_id_bytes is 256"),
        (Event::new("e", "", progress()), "run_id is missing"),
        (Event { body: None, ..event(progress()) }, "no body"),
        (event(queue("i")), "run_id and scope_id must be empty"),
        (of_kind(0), "kind is missing"),
        (of_kind(99), "unknown value 99"),
        (
            event(Body::ItemUpdated(ItemUpdated { item_id: "m".into(), ..Default::default() })),
            "append or replace",
        ),
        (event(open("m", vec![Part::default()])), "no content"),
        (event(open("m", vec![data("{'a'}")])), "is not JSON"),
        (event(open("m", vec![text(&"a".repeat(limits::EVENT_BYTES.max))])), "max_event_bytes"),
        (event(Body::RunProgress(RunProgress { progress: Some(f64::NAN), ..Default::default() })), "finite"),
        (
            Event { time: Some(Timestamp { seconds: i64::MAX, nanos: 0 }), ..event(progress()) },
            "years 1 to 9999",
        ),
        (Event { source: metadata, ..event(progress()) }, "source.metadata is not JSON"),
        ((0..20).fold(event(progress()), |inner, _| failure(inner)), "nested too deeply"),
    ];

    let mut session = Session::running();
    for (event, complaint) in cases {
        let receipt = session.append(event);
        assert_eq!(receipt.status(), ReceiptStatus::Refused, "{complaint}");
        assert!(receipt.message.contains(complaint), "{complaint}: {}", receipt.message);
    }
    assert_eq!(session.log.len(), 1);
}

#[test]
fn json_of_any_depth_or_with_half_a_surrogate_pair_is_taken_as_it_is() {
    let deep = "[".repeat(10_000) + &"]".repeat(10_000);
    let mut session = Session::running();
    session.store([open("deep", vec![data(&deep)]), open("half", vec![data(r#""\ud83d""#)])]);

    assert_eq!(session.log[2].parts()[0].payload(), r#""\ud83d""#);
}
