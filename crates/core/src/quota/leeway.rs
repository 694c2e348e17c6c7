//! What a tenant that has filled its `stored_bytes` may still write, so that it can end what it began.

use prost::Message;
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Artifact, Event, Part};

/// The largest event that a full tenant may still close something with.
const CLOSING_BYTES: usize = 64 * 1_024;
/// What a closing takes that brings nothing of its own, beside the ids of its run and scope.
const BARE_BYTES: usize = 256;
/// The least by which closings that bring content may take a tenant past its quota.
const MIN_GRACE_BYTES: u64 = 1 << 20;

/// How far past `stored_bytes` a write may take a tenant, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leeway {
    /// Not at all.
    #[default]
    None,
    /// By a tenth. Without a bound, each small thing that was opened would buy a large closing.
    Grace,
    /// However far, so that whatever is open can always be ended.
    Any,
}

impl Leeway {
    /// The leeway for an event. Only one that closes what is already open has any.
    pub fn of(event: &Event) -> Leeway {
        if !only_closes(event) {
            return Leeway::None;
        }
        Leeway::of_closing(event.encoded_len() - event.run_id.len() - event.scope_id.len())
    }

    /// The leeway for a closing of this size, beside the ids that say where it goes.
    pub fn of_closing(size_bytes: usize) -> Leeway {
        if size_bytes <= BARE_BYTES { Leeway::Any } else { Leeway::Grace }
    }

    /// The most that a tenant with this limit may store after the write.
    pub fn ceiling(self, limit: u64) -> u64 {
        match self {
            Leeway::None => limit,
            Leeway::Grace => limit.saturating_add(MIN_GRACE_BYTES.max(limit / 10)),
            Leeway::Any => u64::MAX,
        }
    }
}

/// Whether an event ends something that is open.
pub(crate) fn closes(event: &Event) -> bool {
    event.ends_run()
        || matches!(
            event.body,
            Some(
                Body::ItemCompleted(_)
                    | Body::ItemFailed(_)
                    | Body::ScopeEnded(_)
                    | Body::InteractionResolved(_)
                    | Body::RunInterrupted(_)
                    | Body::InputWithdrawn(_)
                    | Body::SessionEnded(_)
            )
        )
}

fn only_closes(event: &Event) -> bool {
    // Such an artifact becomes a blob even if its event is then refused.
    let brings_blob = |part: &Part| {
        matches!(part.content, Some(Content::Artifact(Artifact { location: Some(Location::Content(_)), .. })))
    };
    closes(event) && event.encoded_len() <= CLOSING_BYTES && !event.parts().iter().any(brings_blob)
}

#[cfg(test)]
mod tests {
    use turnlog_proto::v1::{ItemCompleted, Snapshot};

    use super::*;

    #[test]
    fn a_closing_event_is_no_way_to_store_much() {
        let completed = |part: Part| {
            let snapshot = Some(Snapshot { parts: vec![part] });
            Event::new("e", "r", Body::ItemCompleted(ItemCompleted { snapshot, ..Default::default() }))
        };
        let artifact = Artifact { location: Some(Location::Content("PNG".into())), ..Artifact::default() };

        let text = |size_bytes| Part::text("", "x".repeat(size_bytes));
        let file = Part { content: Some(Content::Artifact(artifact)), ..Part::default() };

        assert_eq!(
            [text(5), text(BARE_BYTES), text(CLOSING_BYTES), file].map(|part| Leeway::of(&completed(part))),
            [Leeway::Any, Leeway::Grace, Leeway::None, Leeway::None]
        );
        assert_eq!([1, 100 << 20].map(|limit| Leeway::Grace.ceiling(limit)), [1 + (1 << 20), 110 << 20]);
    }
}
