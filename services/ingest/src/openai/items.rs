//! Reading a session's items, a run at a time.
//!
//! They come from the log and not from the read models, so a list has what was just added, with all that it came with.

use std::collections::{BTreeSet, VecDeque};

use serde::Deserialize;
use serde_json::{Value, json};
use turnlog_core::{Fault, Reason, SessionKey, index};
use turnlog_history::held_bytes;
use turnlog_journal::Artifacts;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, ItemStarted, Rewound, Run};
use turnlog_quotas::{Reservation, Work};
use turnlog_responses::{Item, RunItems, ids};
use turnlog_store::{SeqPage, StoredSession};

use crate::Ingest;

const DEFAULT_LIMIT: usize = 20;
const MAX_LIMIT: usize = 100;
/// A page ends once it holds this much.
const PAGE_BYTES: usize = 8 * 1_024 * 1_024;
const RUNS_AT_ONCE: usize = 32;
/// An item is folded, split, and written as JSON and as text.
const ITEM_COPIES: usize = 3;

/// The query of a list.
#[derive(Deserialize)]
pub(super) struct Paging {
    pub after: Option<String>,
    limit: Option<usize>,
    #[serde(default)]
    pub order: Order,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Order {
    Asc,
    #[default]
    Desc,
}

/// A session's items, less those that were taken back, from some point on.
pub(super) struct Items<'a> {
    ingest: &'a Ingest,
    key: &'a SessionKey,
    stored: &'a StoredSession,
    order: Order,
    /// The rewinds from some seq on, each with its own, and the seqs of the earlier ones.
    rewinds: Vec<(u64, Rewound)>,
    unread_rewinds: Vec<u64>,
    /// Where the runs go on, if they do.
    more_runs: Option<SeqPage>,
    runs: VecDeque<Run>,
    /// What is left of the run that was read last.
    items: VecDeque<Item>,
    memory: Reservation,
    /// For the items that have been written as JSON.
    written: Reservation,
    written_bytes: usize,
}

impl Ingest {
    /// The items from the beginning, or from the end.
    pub(super) async fn items<'a>(
        &'a self,
        work: &Work,
        key: &'a SessionKey,
        stored: &'a StoredSession,
        order: Order,
    ) -> Result<Items<'a>, Fault> {
        Ok(Items {
            ingest: self,
            key,
            stored,
            order,
            rewinds: Vec::new(),
            unread_rewinds: self.rewind_seqs(stored).await?,
            more_runs: Some(SeqPage {
                beyond_seq: None,
                descending: order == Order::Desc,
                max_rows: RUNS_AT_ONCE,
            }),
            runs: VecDeque::new(),
            items: VecDeque::new(),
            memory: work.charge(0),
            written: work.charge(0),
            written_bytes: 0,
        })
    }

    /// The seqs of a session's rewinds, in order.
    pub(super) async fn rewind_seqs(&self, stored: &StoredSession) -> Result<Vec<u64>, Fault> {
        if stored.header.rewind_seq == 0 {
            return Ok(Vec::new());
        }
        let entries = self.host.store.find_indexed(stored.session, index::REWINDS).await?;
        Ok(entries.into_iter().map(|(_, seq)| seq).filter(|seq| *seq <= stored.head_seq).collect())
    }

    pub(super) async fn find_run(&self, stored: &StoredSession, run_id: &str) -> Result<Option<Run>, Fault> {
        Ok(self.host.store.find_runs(stored.session, &[run_id]).await?.pop().and_then(|record| record.run))
    }
}

impl Items<'_> {
    pub async fn next(&mut self) -> Result<Option<Item>, Fault> {
        loop {
            while let Some(item) = self.items.pop_front() {
                if !self.is_taken_back(&item) {
                    return Ok(Some(item));
                }
            }
            let Some(run) = self.next_run().await? else { return Ok(None) };
            self.load(&run, u64::MAX).await?;
        }
    }

    /// Goes on from just past the item with this id, and gives that one, even if it was taken back.
    pub async fn seek(&mut self, id: &str) -> Result<Item, Fault> {
        let missing = || Reason::NotFound.because(format!("there is no item {id:.300?}"));
        let (store, session) = (&self.ingest.host.store, self.stored.session);

        let seq = match ids::read_item(id) {
            Some(position) => Some(position.seq).filter(|_| position.session_id == self.key.id()),
            None => store.find_indexed(session, &index::item_prefix(id)).await?.pop().map(|(_, seq)| seq),
        };
        let seq = seq.filter(|seq| *seq <= self.stored.head_seq).ok_or_else(missing)?;

        if self.items.iter().all(|item| item.message.seq != seq) {
            let run_id = store.read_event(session, seq).await?.run_id;
            let run = self.ingest.find_run(self.stored, &run_id).await?.ok_or_else(missing)?;
            self.runs.clear();
            self.more_runs = Some(self.runs_beyond(&run));
            self.load(&run, u64::MAX).await?;
        }
        let place = self.items.iter().position(|item| item.message.seq == seq && item.is_named(id));
        self.items.drain(..=place.ok_or_else(missing)?).next_back().ok_or_else(missing)
    }

    /// The item with this id, unless it was taken back.
    pub async fn find(&mut self, id: &str) -> Result<Item, Fault> {
        let item = self.seek(id).await?;
        if self.is_taken_back(&item) {
            return Err(Reason::NotFound.because(format!("the item {id:?} was deleted")));
        }
        Ok(item)
    }

    /// Gives only the items of one run, up to a seq.
    pub async fn only(&mut self, run_id: &str, through_seq: u64) -> Result<(), Fault> {
        self.more_runs = None;
        match self.ingest.find_run(self.stored, run_id).await? {
            Some(run) => self.load(&run, through_seq).await,
            None => Ok(()),
        }
    }

    /// Goes on from just past an item of the run that was read last.
    pub fn skip_past(&mut self, id: &str) -> Result<(), Fault> {
        let place = self.items.iter().position(|item| item.is_named(id));
        let place = place.ok_or_else(|| Reason::NotFound.because(format!("there is no item {id:.300?}")))?;
        self.items.drain(..=place);
        Ok(())
    }

    /// A page, in which each item has the id that it came with.
    pub async fn page(self, paging: &Paging) -> Result<Value, Fault> {
        let limit = paging.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Reason::InvalidRequest.because(format!("`limit` must be from 1 to {MAX_LIMIT}")));
        }
        self.list(limit, PAGE_BYTES).await
    }

    /// The next items, up to a number and about a size.
    pub async fn list(mut self, limit: usize, max_bytes: usize) -> Result<Value, Fault> {
        // The SDKs page by `last_id`, and a client's own ids may repeat.
        let (mut data, mut own_ids) = (Vec::new(), Vec::new());
        let mut next = self.next().await?;
        while let Some(item) = next.take_if(|_| data.len() < limit && self.written_bytes < max_bytes) {
            own_ids.push(item.own_id.clone());
            data.push(self.write(item).await?);
            next = self.next().await?;
        }
        Ok(json!({
            "object": "list", "data": data, "first_id": own_ids.first(), "last_id": own_ids.last(), "has_more": next.is_some(),
        }))
    }

    /// An item as JSON, with its files in it.
    pub async fn write(&mut self, mut item: Item) -> Result<Value, Fault> {
        let started =
            ItemStarted { parts: std::mem::take(&mut item.message.parts), ..ItemStarted::default() };
        let mut carrier = Event::new("", "", Body::ItemStarted(started));
        let _files = self.ingest.journal.resolve(self.memory.work(), &mut carrier, Artifacts::Inline).await?;

        self.written_bytes += held_bytes(&carrier);
        self.written.resize_within_limit("the items", ITEM_COPIES * self.written_bytes).await?;
        item.message.parts = carrier.parts().to_vec();
        Ok(item.into_json())
    }

    /// Those of these calls that no item from here on makes.
    pub async fn without_calls<'a>(
        &mut self,
        mut call_ids: BTreeSet<&'a str>,
    ) -> Result<BTreeSet<&'a str>, Fault> {
        while !call_ids.is_empty()
            && let Some(item) = self.next().await?
        {
            call_ids.remove(item.call_id().unwrap_or_default());
        }
        Ok(call_ids)
    }

    /// The memory that is held for what has been written.
    pub fn into_memory(self) -> Reservation {
        self.written
    }

    fn is_taken_back(&self, item: &Item) -> bool {
        let (seq, run_seq) = (item.message.seq, item.message.run_seq);
        self.rewinds.iter().any(|(rewind_seq, rewound)| {
            (run_seq < *rewind_seq && rewound.takes_run(run_seq))
                || rewound.item_seqs().any(|taken| taken == seq)
        })
    }

    async fn next_run(&mut self) -> Result<Option<Run>, Fault> {
        if self.runs.is_empty()
            && let Some(page) = self.more_runs.take()
        {
            let page = self.ingest.host.store.list_runs(self.stored.session, page).await?;
            self.runs = page.rows.into_iter().filter_map(|record| record.run).collect();
            self.more_runs = self.runs.back().filter(|_| page.has_more).map(|run| self.runs_beyond(run));
        }
        Ok(self.runs.pop_front())
    }

    fn runs_beyond(&self, run: &Run) -> SeqPage {
        SeqPage {
            beyond_seq: Some(run.first_seq),
            descending: self.order == Order::Desc,
            max_rows: RUNS_AT_ONCE,
        }
    }

    async fn load(&mut self, run: &Run, through_seq: u64) -> Result<(), Fault> {
        let (journal, session, head_seq) = (&self.ingest.journal, self.stored.session, self.stored.head_seq);
        while let Some(seq) = self.unread_rewinds.pop_if(|seq| *seq > run.first_seq) {
            if let Some(Body::Rewound(rewound)) = journal.store().read_event(session, seq).await?.body {
                self.rewinds.push((seq, Rewound { error: None, ..rewound }));
            }
        }

        let last_seq = if run.status().is_terminal() { run.last_seq.min(head_seq) } else { head_seq };
        let mut replay =
            journal.replay(self.memory.work(), session, run.first_seq - 1, last_seq.min(through_seq));
        let (mut items, mut size_bytes) = (RunItems::default(), 0);
        self.items.clear();

        while let Some(mut event) = replay.next().await? {
            if event.run_id == run.run_id && event.scope_id.is_empty() {
                let _payloads =
                    journal.resolve(self.memory.work(), &mut event, Artifacts::Referenced).await?;
                size_bytes += held_bytes(&event);
                self.memory.resize_within_limit("the items of one run", ITEM_COPIES * size_bytes).await?;
                items.push(&event);
            }
        }

        let mut items = items.finish(self.key.id());
        if self.order == Order::Desc {
            items.reverse();
        }
        self.items = items.into();
        Ok(())
    }
}
