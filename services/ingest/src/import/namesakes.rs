//! Parting runs that an input could only name after how they begin.
//!
//! A run's events are duplicates for as long as it is the same as its stored namesake. At the first that is
//! not, it is another run, and is sent again from its start under the next name. The same input takes the
//! same path each time, so importing it again still adds nothing.

use turnlog_core::Reason;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Receipt};

/// Such an input has one run at a time.
#[derive(Default)]
pub(super) struct Namesakes {
    /// The events of the current run that have been sent, each with its line.
    sent: Vec<(u64, Event)>,
    /// The current run's new name, for its events that are yet to be read.
    new_name: Option<String>,
}

impl Namesakes {
    /// Gives an event that was just read the name that its run now has.
    pub fn rename(&mut self, event: &mut Event) {
        if starts_run(event) {
            self.new_name = None;
        }
        if let Some(name) = self.new_name.as_ref().filter(|_| !event.run_id.is_empty()) {
            event.run_id.clone_from(name);
        }
    }

    /// Notes what became of an event. If it shows its run to be another, puts that run back at the front of
    /// `queued` under its next name, and says so.
    pub fn part(
        &mut self,
        line: u64,
        event: &Event,
        receipt: &Receipt,
        queued: &mut Vec<(u64, Event)>,
    ) -> bool {
        if event.run_id.is_empty() {
            return false;
        }
        if starts_run(event) {
            self.sent.clear();
        }
        self.sent.push((line, event.clone()));

        if !matches!(
            Reason::named(&receipt.reason),
            Some(Reason::ConflictingEventId | Reason::RunAlreadyTerminal)
        ) {
            return false;
        }

        let name = next_name(&event.run_id);
        let next_run = queued.iter().position(|(_, event)| starts_run(event));
        let length = self.sent.len() + next_run.unwrap_or(queued.len());

        queued.splice(..0, self.sent.drain(..));
        for (_, event) in queued[..length].iter_mut().filter(|(_, event)| !event.run_id.is_empty()) {
            event.run_id.clone_from(&name);
        }
        if next_run.is_none() {
            self.new_name = Some(name);
        }
        true
    }
}

fn starts_run(event: &Event) -> bool {
    matches!(event.body, Some(Body::RunStarted(_)))
}

fn next_name(run_id: &str) -> String {
    let numbered =
        run_id.rsplit_once('.').and_then(|(stem, number)| Some((stem, number.parse::<u32>().ok()?)));
    let (stem, number) = numbered.unwrap_or((run_id, 1));
    format!("{stem}.{}", number + 1)
}
