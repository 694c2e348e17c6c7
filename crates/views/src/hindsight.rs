//! Exports of the live formats, which need not show what was later taken back.
//!
//! Each event waits until its run has ended, and is then rewritten by what history says of its item.

use std::collections::{BTreeMap, VecDeque};

use turnlog_history::History;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Message, MessageKind};

use crate::view::{Bracket, View};
use crate::watch::Watch;

/// Which items are exported whole, in place of the deltas and snapshots that built them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Whole {
    /// Only those from which a discard may have taken a part.
    WhereDiscarded,
    /// All words and calls, for a protocol that cannot replace what it has streamed.
    Always,
}

pub(crate) struct Hindsight<V> {
    view: V,
    whole: Whole,
    is_live: bool,
    held: VecDeque<Event>,
    runs: BTreeMap<String, HeldRun>,
}

enum HeldRun {
    Open(Box<History>),
    Settled { items: BTreeMap<(String, String), Message>, discarded: bool },
}

impl<V: View + 'static> Hindsight<V> {
    pub fn over(view: V, whole: Whole) -> Box<dyn View> {
        Box::new(Hindsight { view, whole, is_live: false, held: VecDeque::new(), runs: BTreeMap::new() })
    }

    fn hold(&mut self, event: &Event) {
        if let Some(Body::RunStarted(_)) = event.body {
            self.runs.entry(event.run_id.clone()).or_insert_with(|| HeldRun::Open(History::new("").into()));
        }
        if let Some(run) = self.runs.get_mut(&event.run_id) {
            run.apply(event);
        }
        self.held.push_back(event.clone());
    }

    fn release(&mut self, frames: &mut Vec<String>) {
        while let Some(event) = self.held.pop_front() {
            let event = match self.runs.get(&event.run_id) {
                Some(HeldRun::Open(_)) => return self.held.push_front(event),
                Some(HeldRun::Settled { items, discarded }) => self.rewrite(event, items, *discarded),
                None => Some(event),
            };
            let Some(event) = event else { continue };

            self.view.push(&event, frames);
            if event.ends_run() {
                self.runs.remove(&event.run_id);
            }
        }
    }

    fn rewrite(
        &self,
        mut event: Event,
        items: &BTreeMap<(String, String), Message>,
        discarded: bool,
    ) -> Option<Event> {
        let Some((item_id, _)) = event.body.as_ref().and_then(Body::item) else { return Some(event) };
        let message = items.get(&(event.scope_id.clone(), item_id.to_owned()))?;

        let is_whole = match message.kind() {
            MessageKind::Message | MessageKind::Reasoning => discarded || self.whole == Whole::Always,
            MessageKind::ToolCall => self.whole == Whole::Always,
            _ => false,
        };
        match event.body.as_mut().filter(|_| is_whole) {
            Some(Body::ItemStarted(started)) => started.parts.clone_from(&message.parts),
            Some(Body::ItemCompleted(completed)) => completed.snapshot = None,
            Some(Body::ItemUpdated(_) | Body::ItemSnapshotReplaced(_)) => return None,
            _ => {}
        }
        Some(event)
    }
}

impl HeldRun {
    fn apply(&mut self, event: &Event) {
        if let HeldRun::Open(history) = self {
            history.apply(event);
        }
        if event.ends_run() {
            self.settle(matches!(&event.body, Some(Body::RunCanceled(canceled)) if canceled.discard));
        }
    }

    fn settle(&mut self, discarded: bool) {
        let HeldRun::Open(history) = self else { return };
        let keyed = |message: Message| ((message.scope_id.clone(), message.item_id.clone()), message);

        let items = history.take_changes().upserted.into_iter().map(keyed).collect();
        *self = HeldRun::Settled { items, discarded };
    }
}

impl<V: View + 'static> View for Hindsight<V> {
    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        if self.is_live {
            return self.view.push(event, frames);
        }
        // What it took back has been left out, so there is nothing to tell.
        if matches!(event.body, Some(Body::Rewound(_))) {
            return;
        }
        self.hold(event);
        self.release(frames);
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        self.runs.values_mut().for_each(|run| run.settle(false));
        self.release(frames);
        self.view.finish(frames);
    }

    fn go_live(&mut self, watch: &Watch) {
        self.is_live = true;
        self.view.go_live(watch);
    }

    fn bracket(&self, frame: &str) -> Bracket {
        self.view.bracket(frame)
    }

    fn is_holding(&self) -> bool {
        !self.held.is_empty() || self.view.is_holding()
    }

    fn depends_on_ended_runs(&self) -> bool {
        self.view.depends_on_ended_runs()
    }
}
