//! What a rewind takes back: from messages that have been folded, or from events that are yet to be.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Message, Rewound};

/// Marks those of some messages, by seq, that the rewind at `seq` takes back and no earlier one did.
pub fn mark_rewound(messages: &mut BTreeMap<u64, Message>, seq: u64, rewound: &Rewound) {
    let mark = |message: &mut Message| {
        if message.rewind_seq == 0 {
            message.rewind_seq = seq;
        }
    };

    if (1..seq).contains(&rewound.from_seq) {
        let since = messages.range_mut(rewound.from_seq..seq).map(|(_, message)| message);
        since.filter(|message| rewound.takes_run(message.run_seq)).for_each(mark);
    }
    for item_seq in rewound.item_seqs() {
        messages.get_mut(&item_seq).map(mark);
    }
}

/// Leaves out of a log all that its rewinds take back, for a reader who cannot retract what it has written.
///
/// It is first shown the whole log, and then applied to each event in order.
#[derive(Debug, Default)]
pub struct RewindFilter {
    /// The stretches in which whatever begins is taken back, as first and end seqs. They do not overlap.
    stretches: BTreeMap<u64, u64>,
    item_seqs: BTreeSet<u64>,
    /// What has been left out and has not ended.
    open_runs: BTreeSet<String>,
    open_items: BTreeSet<(String, String, String)>,
}

impl RewindFilter {
    /// Takes note of an event, if it is a rewind.
    pub fn foresee(&mut self, event: &Event) {
        let Some(Body::Rewound(rewound)) = &event.body else { return };
        self.item_seqs.extend(rewound.item_seqs());

        if rewound.from_seq > 0 {
            let first_seq = self.stretch_at(rewound.from_seq).unwrap_or(rewound.from_seq);
            self.stretches.split_off(&first_seq);
            self.stretches.insert(first_seq, event.seq);
        }
    }

    /// About how much memory it holds of what it has foreseen.
    pub fn size_bytes(&self) -> usize {
        32 * (self.stretches.len() + self.item_seqs.len())
    }

    /// Takes away the body of an event that is left out. Views pass over such an event.
    pub fn apply(&mut self, event: &mut Event) {
        if self.leaves_out(event) {
            event.body = None;
        }
    }

    fn leaves_out(&mut self, event: &Event) -> bool {
        let Some(body) = &event.body else { return false };
        let is_in_stretch = self.stretch_at(event.seq).is_some();

        match body {
            Body::ContextCleared(_) | Body::Rewound(_) => is_in_stretch,
            Body::RunStarted(_) => is_in_stretch && self.open_runs.insert(event.run_id.clone()),
            _ if body.ends_run() => self.open_runs.remove(&event.run_id),
            _ => self.open_runs.contains(&event.run_id) || self.leaves_out_item(event, body),
        }
    }

    fn leaves_out_item(&mut self, event: &Event, body: &Body) -> bool {
        let Some((item_id, _)) = body.item().filter(|_| !self.item_seqs.is_empty()) else { return false };
        let item = (event.run_id.clone(), event.scope_id.clone(), item_id.to_owned());

        match body {
            Body::ItemStarted(_) => self.item_seqs.contains(&event.seq) && self.open_items.insert(item),
            Body::ItemCompleted(_) | Body::ItemFailed(_) => self.open_items.remove(&item),
            _ => self.open_items.contains(&item),
        }
    }

    /// The first seq of the stretch that `seq` lies in.
    fn stretch_at(&self, seq: u64) -> Option<u64> {
        let (first_seq, end_seq) = self.stretches.range(..=seq).next_back()?;
        (seq < *end_seq).then_some(*first_seq)
    }
}
