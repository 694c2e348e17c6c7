//! A session as it stood at a seq. The read models know only the present, so this replays the log from a checkpoint.
//!
//! No run was open at a checkpoint, so the messages before it are still as the read models have them, but for
//! later rewinds.

use std::collections::BTreeMap;
use std::ops::Range;

use prost::Message as _;
use turnlog_access::Reader;
use turnlog_core::{Fault, parts};
use turnlog_history::{Changes, History, is_discardable, mark_rewound};
use turnlog_journal::Artifacts;
use turnlog_proto::internal::HistoryCheckpoint;
use turnlog_proto::v1::{Message, Session};
use turnlog_quotas::Reservation;
use turnlog_store::{Page, SeqPage, SessionRef};

use super::PAGE_BYTES;
use super::messages::{MessagePage, Standpoint};
use crate::Projector;
use crate::fetch::fetch;
use crate::projected::{Steps, VERSION, beginning};

/// A stretch of a log that begins at a checkpoint.
struct Past {
    session: SessionRef,
    start: HistoryCheckpoint,
    through_seq: u64,
}

impl Projector {
    /// The newest checkpoint of this version that was kept by `seq`.
    pub(crate) async fn kept_checkpoint(
        &self,
        session: SessionRef,
        seq: u64,
    ) -> Result<Option<HistoryCheckpoint>, Fault> {
        Ok(self.host.store.history_checkpoint(session, seq).await?.filter(|kept| kept.version == VERSION))
    }

    pub(crate) async fn past_session(&self, reader: &Reader, at_seq: u64) -> Result<Session, Fault> {
        self.replay_history(reader, self.past(reader, at_seq).await?, drop).await
    }

    pub(super) async fn past_messages(
        &self,
        reader: &Reader,
        standpoint: Standpoint,
        page: SeqPage,
    ) -> Result<MessagePage, Fault> {
        let past = self.past(reader, standpoint.at_seq).await?;
        let (mut window, mut memory) =
            (Window::new(page, standpoint.includes_rewound), reader.caller.work.charge(0));

        let (session, kept_seq) = (past.session, past.start.kept_seq);
        if window.seqs.start <= kept_seq && kept_seq > 0 {
            let beyond_seq =
                if page.descending { Some(window.seqs.end.min(kept_seq + 1)) } else { page.beyond_seq };
            let settled = SeqPage { beyond_seq, max_rows: page.max_rows + 1, ..page };
            let hidden_through_seq = standpoint.hidden_through(kept_seq);
            let list =
                |max_bytes| self.host.store.list_messages(session, settled, hidden_through_seq, max_bytes);
            let (settled, _) = fetch(&mut memory, list).await?;
            window.begin_with(settled, kept_seq);
        }

        let head_seq = self.replay_history(reader, past, |changes| window.apply(changes)).await?.head_seq;
        memory.set(window.size_bytes);
        Ok(window.into_page(head_seq, memory))
    }

    async fn past(&self, Reader { key, .. }: &Reader, at_seq: u64) -> Result<Past, Fault> {
        let stored = self.journal.session(key).await?;
        let through_seq = stored.seq_at(at_seq)?;
        let start =
            self.kept_checkpoint(stored.session, through_seq).await?.unwrap_or_else(|| beginning(key.id()));
        Ok(Past { session: stored.session, start, through_seq })
    }

    async fn replay_history(
        &self,
        reader: &Reader,
        past: Past,
        mut take: impl FnMut(Changes),
    ) -> Result<Session, Fault> {
        let work = &reader.caller.work;
        let mut replay = self.journal.replay(work, past.session, past.start.kept_seq, past.through_seq);
        let mut history = History::resume(past.start);
        let mut steps = Steps::new(work.charge(0), &history);

        while let Some(mut event) = replay.next().await? {
            let _payloads = self.journal.resolve(work, &mut event, Artifacts::Referenced).await?;
            steps.add(&event).await?;
            history.apply(&event);

            if steps.is_due() || event.seq == past.through_seq {
                take(history.take_changes());
                steps.begin_next(&history);
            }
        }
        Ok(history.session())
    }
}

/// Keeps one page of a history as its changes go by, so that a long history needs no more memory than a short one.
struct Window {
    page: SeqPage,
    /// The seqs that may be on the page. The far end draws in as messages are pushed off it.
    seqs: Range<u64>,
    messages: BTreeMap<u64, Message>,
    size_bytes: usize,
    has_more: bool,
    includes_rewound: bool,
}

impl Window {
    fn new(page: SeqPage, includes_rewound: bool) -> Window {
        let seqs = match page.beyond_seq {
            Some(seq) if page.descending => 0..seq,
            seq => seq.unwrap_or(0).saturating_add(1)..u64::MAX,
        };
        Window { page, seqs, messages: BTreeMap::new(), size_bytes: 0, has_more: false, includes_rewound }
    }

    /// Takes a page of the stored messages, as far as `kept_seq`.
    fn begin_with(&mut self, mut settled: Page<Message>, kept_seq: u64) {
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

    fn apply(&mut self, changes: Changes) {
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

    fn into_page(self, head_seq: u64, memory: Reservation) -> MessagePage {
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
