//! One session within an import.

use std::collections::BTreeSet;

use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_journal::Journal;
use turnlog_proto::internal::EndInput;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{AppendRequest, Event, Receipt, ReceiptStatus, Run, RunStatus};
use turnlog_sources::{Edition, Reader, RunNames};
use turnlog_store::SeqPage;

use super::outdated::Outdated;
use super::replace::Replacement;
use super::report::Tally;

/// The most events in one append. After a failure in one run, the others' events are sent again.
const BATCH_EVENTS: usize = 2_000;

pub(super) struct Target {
    key: SessionKey,
    /// Events that wait to be stored, each with its line.
    queued: Vec<(u64, Event)>,
    /// The runs that have had events, and no ending.
    open_runs: BTreeSet<String>,
    /// The runs that can take no more. The rest of the session can still be stored in order.
    dead_runs: BTreeSet<String>,
    /// Set if the input has no names for its runs.
    run_names: Option<RunNames>,
    edition: Edition,
    /// Set until the session has been deleted, if it is to be replaced.
    replacement: Option<Replacement>,
    /// Set if an earlier edition made the session.
    outdated: Option<Outdated>,
    /// An event was refused, so whatever followed would be out of order.
    is_stopped: bool,
    has_appended: bool,
    has_events: bool,
}

impl Target {
    pub fn new(key: SessionKey, reader: &Reader, replacement: Option<Replacement>) -> Target {
        let run_names = reader.lacks_run_names().then(RunNames::default);
        let (open_runs, dead_runs) = Default::default();
        Target {
            key,
            queued: Vec::new(),
            open_runs,
            dead_runs,
            run_names,
            edition: reader.edition(),
            replacement,
            outdated: None,
            is_stopped: false,
            has_appended: false,
            has_events: false,
        }
    }

    pub fn queue(&mut self, line: u64, event: Event) {
        self.queued.push((line, event));
    }

    /// Queues a [`turnlog_sources::Output::Answer`] for the run that waits for it, if one does.
    ///
    /// Interactions' ids may come again in later runs, so only the run before the answer's own is asked.
    pub async fn queue_answer(&mut self, journal: &Journal, line: u64, answer: Event) -> Result<(), Fault> {
        let (store, Some(Body::InteractionResolved(resolved))) = (journal.store(), &answer.body) else {
            return Ok(());
        };
        let Some(session) = store.session(&self.key).await?.map(|stored| stored.session) else {
            return Ok(());
        };
        let own = store.find_runs(session, &[&answer.run_id]).await?.pop().and_then(|record| record.run);
        let Some(own) = own else { return Ok(()) };

        let page = SeqPage { beyond_seq: Some(own.first_seq), descending: true, max_rows: 1 };
        let previous = store.list_runs(session, page).await?.rows.pop().and_then(|record| record.run);
        let is_waiting = |run: &Run| {
            let mut pending = run.pending_interactions.iter().filter(|pending| pending.scope_id.is_empty());
            run.status() == RunStatus::Interrupted
                && pending.any(|pending| pending.interaction_id == resolved.interaction_id)
        };

        if let Some(Run { run_id, .. }) = previous.filter(is_waiting) {
            self.queue(line, Event { run_id, ..answer });
        }
        Ok(())
    }

    pub fn has_queued(&self) -> bool {
        !self.queued.is_empty()
    }

    pub async fn store(&mut self, journal: &Journal, dialect: &str) -> Result<Tally, Fault> {
        let mut tally = Tally { session_id: self.key.id().to_owned(), ..Tally::default() };
        if !self.has_appended {
            match self.prepare(journal, dialect).await {
                Err(fault) if !fault.is_outage() => {
                    tally.problems.push((self.queued.first().map_or(0, |(line, _)| *line), fault));
                    (self.is_stopped, self.has_appended) = (true, true);
                }
                prepared => prepared?,
            }
        }
        let mut queued = std::mem::take(&mut self.queued);
        let mut expected_seq = None;

        // A batch larger than a second's rate limit would overdraw it, and throttle the tenant's live sessions meanwhile.
        let per_second = journal.quotas().limits(self.key.tenant()).await?.events_per_second;
        let batch_events = per_second.map_or(BATCH_EVENTS, |limit| BATCH_EVENTS.min(limit as usize));

        loop {
            self.run_names.as_ref().inspect(|names| names.name(&mut queued));
            let count_before = queued.len();
            queued.retain(|(_, event)| !self.is_stopped && !self.dead_runs.contains(&event.run_id));
            tally.dropped += (count_before - queued.len()) as u64;
            if let Some(outdated) = &self.outdated {
                tally.outdated +=
                    queued.extract_if(.., |(_, event)| outdated.leaves_out(event)).count() as u64;
            }
            if queued.is_empty() {
                break;
            }

            let mut request = self.request(&queued[..queued.len().min(batch_events)]);
            request.expected_seq = request.expected_seq.or(expected_seq.take());
            let is_first = !std::mem::replace(&mut self.has_appended, true);

            let receipts = match journal.append(&self.key, request, dialect).await {
                Ok(response) => response.receipts,
                // An import takes a deleted session's name as it begins, and never in mid-stream.
                Err(fault) if fault.reason == Reason::SessionDeleted && is_first => {
                    expected_seq = Some(0);
                    continue;
                }
                Err(fault) if fault.is_outage() || fault.excess.is_some() => {
                    return Err(fault);
                }
                Err(fault) => vec![fault.into()],
            };

            let attempted =
                receipts.iter().take_while(|receipt| receipt.status() != ReceiptStatus::NotAttempted);
            let unattempted = queued.split_off(attempted.count());

            for ((line, event), receipt) in
                std::mem::replace(&mut queued, unattempted).into_iter().zip(&receipts)
            {
                let names = self.run_names.as_mut();
                if let Some(mistaken_count) =
                    names.and_then(|names| names.note(line, &event, receipt, &mut queued))
                {
                    tally.duplicates = tally.duplicates.saturating_sub(mistaken_count);
                    self.open_runs.remove(&event.run_id);
                } else {
                    self.note(line, event, receipt, &mut tally);
                }
            }
        }

        tally.is_first = !self.has_events && tally.stored + tally.duplicates > 0;
        self.has_events |= tally.is_first;
        tally.lacks_content = self.outdated.as_ref().is_some_and(|outdated| outdated.lacks_content);
        Ok(tally)
    }

    /// Looks at what the session holds, before its first events are sent.
    async fn prepare(&mut self, journal: &Journal, dialect: &str) -> Result<(), Fault> {
        if let Some(replacement) = self.replacement.take() {
            let first = replacement.clear(journal, &self.key, dialect).await?;
            self.queued.splice(..0, first.map(|event| (0, event)));
        } else if self.edition.number > 0
            && let Some(stored) = journal.store().session(&self.key).await?
            && stored.header.dialect == dialect
        {
            self.outdated = Outdated::of(journal.store(), &stored, self.edition).await?;
        }
        Ok(())
    }

    /// An append of the first of these events, and of as many more as can go with it.
    fn request(&self, queued: &[(u64, Event)]) -> AppendRequest {
        let events = queued.iter().map(|(_, event)| event);
        let Some(outdated) = &self.outdated else {
            return AppendRequest { events: events.cloned().collect(), ..AppendRequest::default() };
        };

        let is_past = queued.first().is_some_and(|(_, first)| outdated.is_past(first));
        AppendRequest {
            events: events.take_while(|event| outdated.is_past(event) == is_past).cloned().collect(),
            // No log has this head, so a known event passes as a duplicate, and any other is refused.
            expected_seq: is_past.then_some(u64::MAX),
            refuse_violations: true,
            ..AppendRequest::default()
        }
    }

    /// Interrupts the runs that the input left running. Later input resumes them.
    pub async fn end_input(&mut self, journal: &Journal) -> Result<(), Fault> {
        if !self.open_runs.is_empty() {
            let run_ids = std::mem::take(&mut self.open_runs).into_iter().collect();
            journal.send(&self.key, EndInput { run_ids }).await?;
        }
        Ok(())
    }

    fn note(&mut self, line: u64, event: Event, receipt: &Receipt, tally: &mut Tally) {
        if receipt.is_failure()
            && self.outdated.as_mut().is_some_and(|outdated| outdated.excuses(&event, receipt))
        {
            return tally.outdated += 1;
        }
        if receipt.is_failure() {
            let mut fault = Fault::from_wire(&receipt.reason, &receipt.message);

            if receipt.status() == ReceiptStatus::Violated || fault.reason == Reason::RunAlreadyTerminal {
                fault.message += "; the rest of this run was left out";
                self.dead_runs.insert(event.run_id);
            } else {
                fault.message += "; the session's events from this line on were left out";
                self.is_stopped = true;
            }
            return tally.problems.push((line, fault));
        }

        match receipt.status() {
            ReceiptStatus::Stored => tally.stored += 1,
            _ => tally.duplicates += 1,
        }
        if event.ends_run() {
            self.open_runs.remove(&event.run_id);
        } else if !event.run_id.is_empty() {
            self.open_runs.insert(event.run_id);
        }
    }
}
