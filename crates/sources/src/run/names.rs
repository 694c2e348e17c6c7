//! Naming the runs of an input in which nothing names a turn.
//!
//! A run takes the first of `turn-1`, `turn-2` and so on that no other run of its input has, and that holds
//! nothing or the same events. Its events are duplicates for as long as it is like the stored run. At the first
//! that is not, it is sent again from its start under the next name. So two turns never share a run if they
//! differ or come in one input, and importing the same input again adds nothing.

use std::collections::BTreeSet;

use turnlog_core::Reason;
use turnlog_proto::v1::{Event, Receipt};

pub(super) const STEM: &str = "turn";

/// The names that one input has given to the runs of one session, which come one at a time.
///
/// Events are paired with their lines. Name those that are queued before each append, and note each receipt.
#[derive(Default)]
pub struct RunNames {
    taken: BTreeSet<u64>,
    /// The number of the run that is being sent.
    current: u64,
    /// The next run to start is known not to be any of the stored runs up to this number.
    ruled_out: u64,
    /// The events of the current run that have been sent.
    sent: Vec<(u64, Event)>,
}

impl RunNames {
    /// Gives each event that is yet to be sent the name that its run is to try.
    pub fn name(&self, queued: &mut [(u64, Event)]) {
        let is_free = |number: &u64| !self.taken.contains(number);
        let first = (self.ruled_out + 1..).find(is_free);
        let mut numbers =
            first.into_iter().chain((1..).filter(|number| is_free(number) && Some(*number) != first));

        let mut number = self.current;
        for (_, event) in queued.iter_mut().filter(|(_, event)| !event.run_id.is_empty()) {
            if event.starts_run() {
                number = numbers.next().unwrap_or_default();
            }
            event.run_id = format!("{STEM}-{number}");
        }
    }

    /// Notes what became of an event. If it shows its run to be another than the stored one, puts that run back
    /// at the front of `queued`, and gives the number of its events that had passed for duplicates.
    pub fn note(
        &mut self,
        line: u64,
        event: &Event,
        receipt: &Receipt,
        queued: &mut Vec<(u64, Event)>,
    ) -> Option<u64> {
        let number = event.run_id.strip_prefix(STEM)?.strip_prefix('-')?.parse().ok()?;
        if event.starts_run() {
            (self.current, self.ruled_out) = (number, 0);
            self.taken.insert(number);
            self.sent.clear();
        }
        self.sent.push((line, event.clone()));

        if !matches!(
            Reason::named(&receipt.reason),
            Some(Reason::ConflictingEventId | Reason::RunAlreadyTerminal)
        ) {
            return None;
        }
        self.taken.remove(&number);
        self.ruled_out = number;

        let duplicate_count = self.sent.len() as u64 - 1;
        queued.splice(..0, self.sent.drain(..));
        Some(duplicate_count)
    }
}
