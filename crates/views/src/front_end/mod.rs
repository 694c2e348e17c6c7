//! What AG-UI and the AI SDK have in common: one run at a time, text that only grows, and a run that stops
//! when it needs a person.
//!
//! A log promises none of that. So events are folded into blocks, each of which knows how much of it the
//! client has, and a [`Protocol`] sends the difference. One run is active until it ends, waits or goes idle. The
//! others are buffered, and are sent once they become active.

mod block;
mod blocks;
mod call_ids;
mod run;

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use serde_json::{Value, json};
use turnlog_history::error_text;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Rewound, Usage};

pub(crate) use self::block::{Answer, Block, Call, Kind, Shown};
pub(crate) use self::blocks::{SURFACE, is_prompt};
pub(crate) use self::call_ids::{ClientCallIds, looks_random};
pub(crate) use self::run::{BLOCKED, Run, Stop, describe};
use crate::hindsight::{Hindsight, Whole};
use crate::items::Items;
use crate::value::{present, stated};
use crate::view::{Bracket, View};
use crate::watch::Watch;

/// An active run that has been idle for this long is paused for one that has output pending.
const SILENCE_US: i64 = 5_000_000;

/// A front end's wire format. The methods are in the order in which they are called.
pub(crate) trait Protocol: Send + 'static {
    fn go_live(&mut self, _watch: &Watch) {}

    /// A run becomes the active one.
    fn begin(&mut self, run: &mut Run, frames: &mut Vec<String>);

    /// Takes back the run's retracted blocks, which have been closed.
    fn retract(&mut self, run: &mut Run, frames: &mut Vec<String>);

    /// Sends what the client lacks of a block.
    fn show(&mut self, block: &mut Block, frames: &mut Vec<String>);

    /// Ends a block that the client has open. If it is not closed, it may open again.
    fn close(&mut self, block: &Block, frames: &mut Vec<String>);

    /// The active run ends or pauses. Its blocks have been closed.
    fn stop(&mut self, run: &mut Run, stop: &Stop, frames: &mut Vec<String>);

    /// Tells of the rewind at `seq`, in the midst of a run or between two.
    fn rewind(&mut self, seq: u64, notice: Value, is_in_run: bool, frames: &mut Vec<String>);

    fn bracket(frame: &Value) -> Bracket;
}

pub(crate) fn view(protocol: impl Protocol) -> Box<dyn View> {
    let (items, call_ids, runs, queue) = Default::default();
    Hindsight::over(
        Multiplexer { protocol, items, call_ids, runs, queue, has_active_run: false, watch: None },
        Whole::Always,
    )
}

/// Serializes concurrent runs into a stream that has one active run at a time.
struct Multiplexer<P> {
    protocol: P,
    items: Items,
    call_ids: ClientCallIds,
    runs: BTreeMap<String, Run>,
    /// The runs that have output pending.
    queue: VecDeque<String>,
    /// The first run of the queue has been announced to the client.
    has_active_run: bool,
    /// Set if the view is live.
    watch: Option<Watch>,
}

impl<P: Protocol> Multiplexer<P> {
    /// Sends the pending output that can be sent. At the end of the log, an active run is paused for any that is queued.
    fn flush(&mut self, is_end_of_log: bool, frames: &mut Vec<String>) {
        let omits_prompts = self.watch.as_ref().is_some_and(|watch| watch.omits_prompts);

        loop {
            let gives_way = self.watch.is_some() && self.is_holding_back();
            let Some(run) = self.queue.front().and_then(|run_id| self.runs.get_mut(run_id)) else { return };
            if !mem::replace(&mut self.has_active_run, true) {
                run.activate();
                self.protocol.begin(run, frames);
            }
            catch_up(&mut self.protocol, run, omits_prompts, frames);

            let pauses = match is_end_of_log {
                true => run.is_waiting() || self.queue.len() > 1,
                false => gives_way || (run.is_waiting() && !run.is_streaming),
            };
            let Some(stop) = run.ending.clone().or(pauses.then_some(Stop::Paused)) else { return };

            for block in run.blocks.all.iter_mut().rev() {
                close(&mut self.protocol, block, frames);
            }
            self.protocol.stop(run, &stop, frames);

            self.has_active_run = false;
            if let Some(run_id) = self.queue.pop_front().filter(|_| stop != Stop::Paused) {
                self.runs.remove(&run_id);
            }
        }
    }

    /// Whether the first run keeps another waiting, although its producer may be dead. Only the log's own times are
    /// used, so that a viewer who resumes is sent the same frames.
    fn is_holding_back(&self) -> bool {
        let mut queued = self.queue.iter().filter_map(|run_id| self.runs.get(run_id));
        let Some((seq, time_us)) = queued.next().map(|first| first.last_event) else { return false };

        queued.filter(|other| other.last_event.0 > seq).any(|other| {
            let is_told_at_once = other.ending.is_some() || other.is_waiting();
            let has_begun_since = other.first_seq > seq && !other.blocks.all.is_empty();
            is_told_at_once || has_begun_since || other.last_event.1 - time_us >= SILENCE_US
        })
    }
}

fn catch_up(protocol: &mut impl Protocol, run: &mut Run, omits_prompts: bool, frames: &mut Vec<String>) {
    if !run.blocks.retracted.is_empty() {
        for &index in &run.blocks.retracted {
            close(protocol, &mut run.blocks.all[index], frames);
        }
        protocol.retract(run, frames);
    }

    let changed = mem::take(&mut run.blocks.changed);
    for &index in &changed {
        let block = &mut run.blocks.all[index];
        let is_hidden = block.is_withdrawn || (omits_prompts && block.is_prompt);
        if !is_hidden {
            protocol.show(block, frames);
        }
        match block.kind {
            Kind::NotedError(_) => block.is_withdrawn = true,
            Kind::SubAgent { .. } => {}
            _ if block.is_whole() => close(protocol, block, frames),
            _ => {}
        }
    }

    // A sub-agent ends after its content and its own sub-agents, which all began after it.
    for &index in changed.iter().rev() {
        let block = &mut run.blocks.all[index];
        if block.is_closed {
            close(protocol, block, frames);
        }
    }
}

fn close(protocol: &mut impl Protocol, block: &mut Block, frames: &mut Vec<String>) {
    if mem::take(&mut block.shown.is_open) {
        protocol.close(block, frames);
    }
}

impl<P: Protocol> View for Multiplexer<P> {
    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        let Some(body) = &event.body else { return };
        if let Body::Rewound(rewound) = body {
            return self.protocol.rewind(event.seq, notice(rewound), self.has_active_run, frames);
        }
        if let Body::RunStarted(_) = body {
            self.runs.entry(event.run_id.clone()).or_insert_with(|| Run::new(event));
        }
        let Some(run) = self.runs.get_mut(&event.run_id).filter(|run| run.ending.is_none()) else { return };

        let has_news = run.apply(event, body, self.items.apply(event).as_ref(), &mut self.call_ids);
        if has_news && !self.queue.contains(&event.run_id) {
            self.queue.push_back(event.run_id.clone());
        }
        self.flush(false, frames);
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        self.flush(true, frames);
    }

    fn go_live(&mut self, watch: &Watch) {
        self.protocol.go_live(watch);
        self.watch = Some(watch.clone());
    }

    fn bracket(&self, frame: &str) -> Bracket {
        // A frame that is too deep to parse holds a tool's arguments or output, and the call is then kept open.
        serde_json::from_str(frame).map_or(Bracket::None, |frame| P::bracket(&frame))
    }

    fn is_holding(&self) -> bool {
        false
    }

    fn depends_on_ended_runs(&self) -> bool {
        self.call_ids.may_repeat
    }
}

/// A rewind, as both protocols carry it in their extension points.
fn notice(rewound: &Rewound) -> Value {
    present(json!({
        "runId": stated(&rewound.run_id),
        "items": Some(&rewound.items).filter(|items| !items.is_empty()),
        "message": rewound.error.as_ref().map(error_text),
    }))
}

/// Tokens as both protocols count them: input includes the cache, and output includes reasoning.
pub(crate) fn tokens(usage: &Usage) -> Value {
    // A client refuses a count that JavaScript cannot hold exactly.
    let count = |tokens: u64| tokens.min((1 << 53) - 1);

    json!({
        "inputTokens": count(usage.prompt_tokens()),
        "outputTokens": count(usage.generated_tokens()),
        "totalTokens": count(usage.total_tokens()),
        "reasoningTokens": count(usage.reasoning_tokens),
        "cachedInputTokens": count(usage.cache_read_tokens),
        "cacheWriteInputTokens": count(usage.cache_write_tokens),
    })
}
