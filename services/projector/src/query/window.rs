//! One page of a history that is being replayed.

use std::collections::BTreeMap;
use std::ops::Range;

use prost::Message as _;
use turnlog_core::parts;
use turnlog_history::{Changes, is_discardable, mark_rewound};
use turnlog_proto::v1::Message;
use turnlog_quotas::Reservation;
use turnlog_store::{Page, SeqPage};

use super::PAGE_BYTES;
use super::messages::MessagePage;

/// Keeps one page of a history as its changes go by, so that a long history needs no more memory than a short one.
pub(super) struct Window {
    page: SeqPage,
    /// The seqs that may be on the page. The range narrows as messages are evicted from its far end.
    pub seqs: Range<u64>,
    messages: BTreeMap<u64, Message>,
    pub size_bytes: usize,
    has_more: bool,
    includes_rewound: bool,
}

impl Window {
    pub fn new(page: SeqPage, includes_rewound: bool) -> Window {
        let seqs = match page.beyond_seq {
            Some(seq) if page.descending => 0..seq,
            seq => seq.unwrap_or(0).saturating_add(1)..u64::MAX,
        };
        Window { page, seqs, messages: BTreeMap::new(), size_bytes: 0, has_more: false, includes_rewound }
    }

    /// Takes a page of the stored messages, as far as `kept_seq`.
    pub fn begin_with(&mut self, mut settled: Page<Message>, kept_seq: u64) {
        if let Some(last) = settled.last_before_more().filter(|last| last.seq <= kept_seq) {
            self.seqs =
                if self.page.descending { last.seq..self.seqs.end } else { self.seqs.start..last.seq + 1 };
            self.has_more = true;
        }
        settled.rows.retain(|message| message.seq <= kept_seq);
        for message in settled.rows.iter_mut().filter(|message| message.rewind_seq > kept_seq) {
            message.rewind_seq = 0;
        }
        self.apply(Changes { upserted: settled.rows, ..Changes::default() });
    }

    pub fn apply(&mut self, changes: Changes) {
        for message in changes.upserted {
            if self.seqs.contains(&message.seq) {
                self.remove(message.seq);
                self.insert(message);
            }
        }
        for (seq, rewound) in &changes.rewinds {
            mark_rewound(&mut self.messages, *seq, rewound);
        }

        let mut gone = changes.removed;
        let hidden = self.messages.values().filter(|message| !self.shows(message));
        gone.extend(hidden.map(|message| message.seq));
        for run_id in changes.discarded_runs {
            let of_run = self.messages.values().filter(|message| message.run_id == run_id);
            gone.extend(of_run.filter(|message| is_discardable(message)).map(|message| message.seq));
        }
        gone.into_iter().for_each(|seq| self.remove(seq));
    }

    fn shows(&self, message: &Message) -> bool {
        self.includes_rewound || message.rewind_seq == 0
    }

    fn insert(&mut self, message: Message) {
        if self.shows(&message) {
            self.size_bytes += weight(&message);
            self.messages.insert(message.seq, message);
            self.shed();
        }
    }

    fn remove(&mut self, seq: u64) {
        // A mark may have made it a few bytes larger since it was weighed.
        let freed_bytes = self.messages.remove(&seq).map_or(0, |message| weight(&message));
        self.size_bytes = self.size_bytes.saturating_sub(freed_bytes);
    }

    fn shed(&mut self) {
        while self.is_overfull() {
            let mut seqs = self.messages.keys().copied();
            let Some(seq) = (if self.page.descending { seqs.next() } else { seqs.next_back() }) else {
                return;
            };

            self.seqs = if self.page.descending { seq + 1..self.seqs.end } else { self.seqs.start..seq };
            self.has_more = true;
            self.remove(seq);
        }
    }

    fn is_overfull(&self) -> bool {
        self.messages.len() > self.page.max_rows || (self.messages.len() > 1 && self.size_bytes > PAGE_BYTES)
    }

    pub fn into_page(self, head_seq: u64, memory: Reservation) -> MessagePage {
        let mut messages: Vec<Message> = self.messages.into_values().collect();
        if self.page.descending {
            messages.reverse();
        }

        let far_seq = if self.page.descending { self.seqs.start } else { self.seqs.end - 1 };
        MessagePage { messages, more_beyond_seq: self.has_more.then_some(far_seq), head_seq, memory }
    }
}

fn weight(message: &Message) -> usize {
    message.encoded_len() + parts::overhead_bytes(&message.parts)
}
