//! What a batch of events asks of a tenant's `concurrent_runs`.

use std::collections::BTreeSet;

use turnlog_proto::v1::Event;

use crate::check_id;

/// What a write does to the running runs of its session.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct RunChanges {
    /// The most of its own runs that are running at once.
    pub starting: Vec<String>,
    /// The runs that it ends before it starts any.
    pub ending: Vec<String>,
    /// It is a message, which in a busy session starts nothing until another run has ended.
    pub waits_its_turn: bool,
}

impl RunChanges {
    /// What these events need, wherever their batch stops. An ending that comes later may never be reached.
    pub fn of(events: &[Event]) -> RunChanges {
        let Some(first_start) = events.iter().position(Event::starts_run) else {
            return RunChanges::default();
        };
        let (before, rest) = events.split_at(first_start);

        let mut running = BTreeSet::new();
        let counts = rest.iter().map(|event| note(&mut running, event));
        let (_, peak_length) = counts.zip(1..).max().unwrap_or_default();

        running.clear();
        for event in &rest[..peak_length] {
            note(&mut running, event);
        }

        let ended = before.iter().filter(|event| event.ends_run()).map(|event| event.run_id.as_str());
        RunChanges { starting: valid_ids(running), ending: valid_ids(ended), waits_its_turn: false }
    }
}

/// Applies an event to the set of running runs, and gives their number.
fn note<'a>(running: &mut BTreeSet<&'a str>, event: &'a Event) -> usize {
    if event.starts_run() {
        running.insert(&event.run_id);
    } else if event.ends_run() {
        running.remove(event.run_id.as_str());
    }
    running.len()
}

/// The rules refuse any other id, and the database could not even be asked about one with U+0000.
fn valid_ids<'a>(run_ids: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    run_ids.into_iter().filter(|run_id| check_id("run_id", run_id).is_ok()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use turnlog_proto::v1::event::Body;
    use turnlog_proto::v1::{RunCompleted, RunStarted};

    use super::*;

    #[test]
    fn a_batch_needs_places_for_the_most_runs_that_it_has_at_once() {
        let start = |run_id| Event::new("s", run_id, Body::RunStarted(RunStarted::default()));
        let end = |run_id| Event::new("e", run_id, Body::RunCompleted(RunCompleted::default()));
        let events =
            [end("old"), start("a"), end("a"), start("b"), start("c"), end("c"), end("b"), end("later")];

        assert_eq!(RunChanges::of(&events).starting, ["b", "c"]);
        assert_eq!(RunChanges::of(&events).ending, ["old"]);
        assert_eq!(RunChanges::of(&[start("\0")]), RunChanges::default());
    }
}
