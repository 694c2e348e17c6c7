//! A session as it stood at a seq. The read models know only the present, so this replays the log.

use std::collections::BTreeMap;
use std::ops::Range;

use prost::Message as _;
use turnlog_core::{Fault, SessionKey};
use turnlog_history::{Changes, History, is_discardable};
use turnlog_journal::Artifacts;
use turnlog_proto::v1::{Message, Session};
use turnlog_store::SeqPage;

use super::PAGE_BYTES;
use super::messages::MessagePage;
use crate::Projector;

impl Projector {
    pub(super) async fn past_session(&self, key: &SessionKey, at_seq: u64) -> Result<Session, Fault> {
        self.replay_history(key, at_seq, drop).await
    }

    pub(super) async fn past_messages(
        &self,
        key: &SessionKey,
        at_seq: u64,
        page: SeqPage,
    ) -> Result<MessagePage, Fault> {
        let mut window = Window::new(page);
        let session = self.replay_history(key, at_seq, |changes| window.apply(changes)).await?;
        Ok(window.into_page(session.head_seq))
    }

    async fn replay_history(
        &self,
        key: &SessionKey,
        at_seq: u64,
        mut take: impl FnMut(Changes),
    ) -> Result<Session, Fault> {
        let stored = self.journal.session(key).await?;
        let (mut seq, through_seq) = (0, stored.seq_at(at_seq)?);
        let mut history = History::new(key.id());

        while seq < through_seq {
            for mut event in self.host.store.read_log(stored.session, seq, through_seq).await? {
                self.journal.resolve(key.tenant(), &mut event, Artifacts::Referenced).await?;
                history.apply(&event);
                seq = event.seq;

                if !event.is_delta() || seq == through_seq {
                    take(history.take_changes());
                }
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
}

impl Window {
    fn new(page: SeqPage) -> Window {
        let seqs = match page.beyond_seq {
            Some(seq) if page.descending => 0..seq,
            seq => seq.unwrap_or(0).saturating_add(1)..u64::MAX,
        };
        Window { page, seqs, messages: BTreeMap::new(), size_bytes: 0, has_more: false }
    }

    fn apply(&mut self, changes: Changes) {
        for message in changes.upserted {
            if self.seqs.contains(&message.seq) {
                self.remove(message.seq);
                self.size_bytes += message.encoded_len();
                self.messages.insert(message.seq, message);
                self.shed();
            }
        }

        let mut gone = changes.removed;
        for run_id in changes.discarded_runs {
            let of_run = self.messages.values().filter(|message| message.run_id == run_id);
            gone.extend(of_run.filter(|message| is_discardable(message)).map(|message| message.seq));
        }
        gone.into_iter().for_each(|seq| self.remove(seq));
    }

    fn remove(&mut self, seq: u64) {
        self.size_bytes -= self.messages.remove(&seq).map_or(0, |message| message.encoded_len());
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

    fn into_page(self, head_seq: u64) -> MessagePage {
        let mut messages: Vec<Message> = self.messages.into_values().collect();
        if self.page.descending {
            messages.reverse();
        }

        let far_seq = if self.page.descending { self.seqs.start } else { self.seqs.end - 1 };
        MessagePage { messages, more_beyond_seq: self.has_more.then_some(far_seq), head_seq }
    }
}
