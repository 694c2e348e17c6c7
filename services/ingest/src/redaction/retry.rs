//! Knowing a retry whose first try was redacted with other secrets.
//!
//! The reducer compares content, and a secret that is set, changed or deleted between two tries changes the masks. So
//! after a conflict, the stored event is read, and the retry takes its masks if they are all that differs.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_core::{Fault, SessionKey, check_id};
use turnlog_journal::Artifacts;
use turnlog_proto::v1::Event;
use turnlog_store::StoredSession;

use super::{is_from_outside, texts};
use crate::Ingest;

/// The index of each event in its batch, by its run's id and its own.
type Indexes = BTreeMap<(String, String), usize>;

impl Ingest {
    /// Those of these unredacted events that are stored already, each with its index, and with the masks that it got.
    pub(super) async fn first_tries(
        &self,
        key: &SessionKey,
        events: &[Event],
    ) -> Result<Vec<(usize, Event)>, Fault> {
        let mut wanted = Indexes::new();
        for (index, event) in events.iter().enumerate().filter(|(_, event)| is_from_outside(event)) {
            wanted.entry(ids(event)).or_insert(index);
        }

        let session = self.journal.session(key).await?;
        // The request holds the memory for these events already, and may hold its tenant's whole share.
        let work = self.retries.work(key.tenant());
        let mut found = Vec::new();
        for (after_seq, last_seq) in self.stretches(&session, &wanted).await? {
            let mut replay = self.journal.replay(&work, session.session, after_seq, last_seq);

            while !wanted.is_empty()
                && let Some(mut stored) = replay.next().await?
            {
                let Some(index) = wanted.remove(&ids(&stored)) else { continue };
                let _payloads = self.journal.resolve(&work, &mut stored, Artifacts::Inline).await?;
                found.extend(texts::masked_like(events[index].clone(), stored).map(|event| (index, event)));
            }
        }
        Ok(found)
    }

    /// The stretches of the log, each after one seq and through another, that hold the wanted events. Only a
    /// session's own events can be looked up by id, so a run is read whole.
    async fn stretches(&self, session: &StoredSession, wanted: &Indexes) -> Result<Vec<(u64, u64)>, Fault> {
        let (mut event_ids, mut run_ids) = (Vec::new(), BTreeSet::new());
        for (run_id, event_id) in wanted.keys() {
            if run_id.is_empty() && check_id("event_id", event_id).is_ok() {
                event_ids.push(event_id.as_str());
            } else if check_id("run_id", run_id).is_ok() {
                run_ids.insert(run_id.as_str());
            }
        }

        let seqs = self.host.store.find_session_events(session.session, &event_ids).await?;
        let records = self.host.store.find_runs(session.session, &Vec::from_iter(run_ids)).await?;
        let runs =
            records.into_iter().filter_map(|record| record.run).map(|run| (run.first_seq, run.last_seq));

        let stretches = seqs.into_iter().map(|seq| (seq, seq)).chain(runs);
        Ok(stretches.map(|(first_seq, last_seq)| (first_seq.saturating_sub(1), last_seq)).collect())
    }
}

fn ids(event: &Event) -> (String, String) {
    (event.run_id.clone(), event.event_id.clone())
}
