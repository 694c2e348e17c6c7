//! Usage that a producer gives as the session's running total.
//!
//! Only the session knows what came before, so the increment is worked out as the event is stored. Every
//! reader of the log then sees increments alone.

use turnlog_proto::internal::SessionHeader;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, UsageReported};

/// Gives a running total that is about to be stored its increment.
pub(crate) fn settle(header: &SessionHeader, event: &mut Event) {
    if let Some(Body::UsageReported(UsageReported { session_total: Some(total), usage, .. })) =
        &mut event.body
    {
        *usage = Some(total.since(header.reported_total.unwrap_or_default()));
    }
}

pub(crate) fn fold(header: &mut SessionHeader, event: &Event) {
    if let Some(Body::UsageReported(UsageReported { session_total: Some(_), usage: Some(gain), .. })) =
        event.body
    {
        *header.reported_total.get_or_insert_default() += gain;
    }
}

/// The body as its producer gave it, if [`settle`] would change it.
pub(crate) fn unsettled(body: &Body) -> Option<Body> {
    match body {
        Body::UsageReported(report) if report.session_total.is_some() => {
            Some(Body::UsageReported(UsageReported { usage: None, ..report.clone() }))
        }
        _ => None,
    }
}
