//! What the log says of one run. This fold is all that the loop knows, so a takeover knows as much.

mod calls;
mod clock;
mod spending;

use turnlog_history::History;
use turnlog_model::context::{Context, Scope};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Error, Event, ItemKind, ItemStarted, Part, QueuedMessage, Role, Usage, UsageReported,
};

pub use self::calls::{Call, Calls, Progress};
pub use self::clock::Clock;
pub use self::spending::Spending;

/// A run and the session before it, or else a sub-agent's part of a run.
#[derive(Default)]
pub struct Turn {
    pub scope: Scope,
    /// The last event that has been given to it, which a sub-agent may not have seen.
    pub read_seq: u64,
    pub spending: Spending,
    /// How often an answer has been sent back for not matching its schema.
    pub correction_count: usize,
    pub first_seq: u64,
    pub has_ended: bool,
    pub context: Context,
    pub calls: Calls,
    /// The last input that the runner has tried to take into the run, by its seq.
    pub steered_seq: u64,
    /// The model's last response, if it made no calls and nobody has spoken since.
    pub answer: Option<Response>,
    /// The responses that the model has finished, summaries aside.
    pub step_count: u32,
    pub usage: Usage,
    /// The last seq that a summary of this run covers, or zero.
    pub compacted_seq: u64,
    /// The texts that the user has sent to this run, each with its seq.
    pub user_texts: Vec<(u64, String)>,
    /// The model's last response, which the calls that are due came in.
    pub response: Response,
    pub clock: Clock,
}

/// What the log says of one response of the model.
#[derive(Clone, Default)]
pub struct Response {
    pub item_ids: Vec<String>,
    pub is_truncated: bool,
    pub stop: Option<Stop>,
}

/// Why a response ended, if it was neither done nor too long.
#[derive(Clone)]
pub struct Stop {
    pub reason: String,
    pub is_refusal: bool,
    /// The provider will refuse every request that holds this turn.
    pub bars_turn: bool,
}

impl Stop {
    /// The code of the error that notes a refusal, or a content filter.
    pub const REFUSED: &str = turnlog_core::agent::ANSWER_REFUSED;
    /// The code for a reason that only the provider knows.
    pub const OTHER: &str = "answer_stopped";

    fn of(error: &Error) -> Option<Stop> {
        let is_refusal = error.code == Stop::REFUSED;
        // Only such a refusal has a detail.
        let bars_turn = is_refusal && !error.detail.is_empty();
        (is_refusal || error.code == Stop::OTHER).then(|| Stop {
            reason: error.message.clone(),
            is_refusal,
            bars_turn,
        })
    }
}

impl Turn {
    /// A run that begins after the events that `context` has had.
    pub fn new(scope: Scope, mut context: Context) -> Turn {
        context.requests.run_id.clone_from(&scope.run_id);
        Turn { scope, read_seq: context.head_seq(), context, ..Turn::default() }
    }

    /// The last event that has been applied.
    pub fn head_seq(&self) -> u64 {
        self.context.head_seq()
    }

    /// The ids of the run's open items.
    pub fn open_item_ids(&self) -> impl Iterator<Item = &String> {
        let items = self.history().open_items(&self.scope.run_id);
        items.filter(|item| item.scope_id.is_empty()).map(|item| &item.item_id)
    }

    /// The next input that waits to steer the run.
    pub fn steering(&self) -> Option<&QueuedMessage> {
        let queue = self.history().queue();
        queue
            .iter()
            .find(|queued| queued.steered_run_id == self.scope.run_id && queued.seq > self.steered_seq)
    }

    /// Folds in the session's next event, whose payloads have been resolved.
    pub fn apply(&mut self, event: &Event) {
        self.read_seq = event.seq;
        if event.run_id == self.scope.run_id {
            self.spending.apply(event);
        }
        if let Some(seen) = self.scope.view(event) {
            self.apply_seen(&seen);
        }
    }

    /// What the model said in a response.
    pub fn words(&self, response: &Response) -> String {
        let items = self.history().messages_since(self.first_seq).filter(|item| {
            item.run_id == self.scope.run_id
                && item.scope_id.is_empty()
                && response.item_ids.contains(&item.item_id)
        });
        items.flat_map(|item| &item.parts).map(Part::payload).collect()
    }

    /// The ids of the items that the context has, of this run and earlier ones.
    pub fn item_ids(&self) -> impl Iterator<Item = &String> {
        self.history().messages().map(|item| &item.item_id)
    }

    fn apply_seen(&mut self, event: &Event) {
        let Some(body) = event.body.as_ref().filter(|_| event.run_id == self.scope.run_id) else {
            return self.context.apply(event);
        };
        let now_us = event.commit_time.map_or(0, to_micros);
        if !event.scope_id.is_empty() {
            self.clock.apply_of_sub_agent(body, now_us);
            self.calls.apply_of_sub_agent(body);
            return self.context.apply(event);
        }

        self.has_ended |= event.ends_run();
        self.clock.apply(body, now_us);
        self.note_progress(event, body);

        let item_seq = self.history().open_item(event).map(|item| item.seq);
        self.context.apply(event);
        self.calls.apply(body, item_seq.and_then(|seq| self.context.history.messages().message(seq)));
    }

    fn history(&self) -> &History {
        self.context.history.messages()
    }

    fn note_progress(&mut self, event: &Event, body: &Body) {
        match body {
            Body::RunStarted(_) => self.first_seq = event.seq,
            Body::ModelRequested(_) => self.response = Response::default(),
            Body::ItemStarted(item) => self.start_item(event.seq, item),
            Body::ItemCompleted(item) => self.response.is_truncated |= item.truncated,
            Body::UsageReported(report) => self.finish_response(report),
            Body::ErrorNoted(noted) => {
                self.response.stop = noted.error.as_ref().and_then(Stop::of);
                self.answer.iter_mut().for_each(|answer| answer.stop.clone_from(&self.response.stop));
            }
            Body::CompactionCompleted(compaction) => self.compacted_seq = compaction.covers_seq,
            _ => {}
        }
    }

    fn start_item(&mut self, seq: u64, item: &ItemStarted) {
        match (item.role(), item.kind()) {
            (Role::User, _) => {
                let texts = item
                    .parts
                    .iter()
                    .filter(|part| matches!(part.content, Some(Content::Text(_) | Content::Json(_))));
                self.user_texts.extend(texts.map(|part| (seq, part.payload().to_owned())));
                self.answer = None;
            }
            (Role::System, ItemKind::Message) => {
                self.correction_count += usize::from(self.answer.take().is_some());
            }
            (Role::Assistant, ItemKind::Message) => self.response.item_ids.push(item.item_id.clone()),
            _ => {}
        }
    }

    /// A report of usage is the mark that a response is whole, so there is one even if the server gave none.
    fn finish_response(&mut self, report: &UsageReported) {
        // A summary that was turned down has been paid for all the same.
        let Some(sent) = self.context.requests.in_flight() else {
            return self.usage += report.usage.unwrap_or_default();
        };
        let guess = Usage { input_tokens: sent.recipe.rough_tokens, ..Usage::default() };
        self.usage += report.usage.unwrap_or(guess);

        if sent.recipe.summary.is_none() {
            self.step_count += 1;
            self.answer = (!self.calls.are_announced()).then(|| self.response.clone());
        }
    }
}
