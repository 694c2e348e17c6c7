//! Finding what others did to a producer's session: cancels, answers, steering, and failures of the reducer's making.
//!
//! A producer knows the seqs of its own events, so any other seq is somebody else's. Only those stretches
//! are read, from Postgres, which costs a lone producer nothing and cannot miss what NATS lost.

use std::collections::BTreeSet;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{AppendResponse, Event, ReceiptStatus};

pub(super) struct Notices {
    /// All events up to this seq are the stream's own or have been looked at. Unknown before the first reply.
    settled_seq: Option<u64>,
    /// The stream's own events beyond that.
    own_seqs: BTreeSet<u64>,
}

impl Notices {
    pub fn after(seq: Option<u64>) -> Notices {
        Notices { settled_seq: seq, own_seqs: BTreeSet::new() }
    }

    pub fn note_own(&mut self, response: &AppendResponse) {
        let with = |status| response.receipts.iter().filter(move |receipt| receipt.status() == status);
        let before_first =
            with(ReceiptStatus::Stored).next().map_or(response.head_seq, |first| first.seq - 1);
        let settled_seq = self.settled_seq.get_or_insert(before_first);

        for own in with(ReceiptStatus::Stored).chain(with(ReceiptStatus::Duplicate)) {
            if own.seq == *settled_seq + 1 {
                *settled_seq = own.seq;
            } else if own.seq > *settled_seq {
                self.own_seqs.insert(own.seq);
            }
        }
    }

    pub fn is_behind(&self, head_seq: u64) -> bool {
        self.settled_seq.is_some_and(|settled_seq| settled_seq < head_seq)
    }

    pub fn settled_seq(&self) -> u64 {
        self.settled_seq.unwrap_or(u64::MAX)
    }

    /// Looks at the event after that seq, and tells whether the producer should hear of it.
    pub fn settle(&mut self, event: &Event) -> bool {
        self.settled_seq = Some(event.seq);
        !self.own_seqs.remove(&event.seq) && is_notice(event)
    }
}

fn is_notice(event: &Event) -> bool {
    match &event.body {
        Some(Body::InteractionResolved(_)) => true,
        Some(Body::InputQueued(input)) => input.steered_run_id().is_some(),
        _ => event.ends_run(),
    }
}
