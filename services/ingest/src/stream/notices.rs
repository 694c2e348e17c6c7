//! Finding what others did to a producer's session: cancels, answers, steering, and failures of the reducer's making.
//!
//! A producer knows the seqs of its own events, so any other seq is somebody else's. Only those stretches
//! are read, from Postgres, which costs a lone producer nothing and cannot miss what NATS lost.

use std::collections::BTreeSet;

use turnlog_core::{Fault, SessionKey};
use turnlog_journal::Journal;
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

    /// Looks at the next events up to `head_seq`, and gives those that the producer should hear of.
    pub async fn read(
        &mut self,
        journal: &Journal,
        key: &SessionKey,
        head_seq: u64,
    ) -> Result<Vec<Event>, Fault> {
        let session = journal.session(key).await?.session;
        let mut events =
            journal.store().read_log(session, self.settled_seq.unwrap_or(head_seq), head_seq).await?;
        self.settled_seq = Some(events.last().map_or(head_seq, |event| event.seq));

        events.retain(|event| {
            let is_own = self.own_seqs.remove(&event.seq);
            !is_own && is_notice(event)
        });
        Ok(events)
    }
}

fn is_notice(event: &Event) -> bool {
    match &event.body {
        Some(Body::InteractionResolved(_)) => true,
        Some(Body::InputQueued(input)) => input.steered_run_id().is_some(),
        _ => event.ends_run(),
    }
}
