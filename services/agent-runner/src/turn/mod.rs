//! What the log says of one run. This fold is all that the loop knows, so a takeover knows as much.

mod calls;
mod clock;
mod requests;

use std::collections::BTreeSet;

use turnlog_proto::time::to_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Error, Event, ItemKind, ItemStarted, Role, RunStarted, Usage, UsageReported};
use turnlog_views::model::ModelHistory;

pub use self::calls::{Call, Calls, Progress};
pub use self::clock::Clock;
pub use self::requests::{Refusal, Requests, Retry};

/// A run, and the session before it.
#[derive(Default)]
pub struct Turn {
    pub run_id: String,
    pub first_seq: u64,
    /// The last event that has been applied.
    pub head_seq: u64,
    pub has_ended: bool,
    /// The person in the conversation, if the session names one.
    pub end_user: String,
    pub history: ModelHistory,
    pub requests: Requests,
    pub calls: Calls,
    pub open_items: BTreeSet<String>,
    /// The inputs that wait to steer the run, oldest first.
    pub steering: Vec<String>,
    /// The model's last response, if it made no calls and nobody has spoken since.
    pub answer: Option<Response>,
    /// The responses that the model has finished, summaries aside.
    pub step_count: u32,
    pub usage: Usage,
    /// The last seq that a summary of this run covers, or zero.
    pub compacted_seq: u64,
    /// The start of the session's last run that had earlier tool output elided, or zero.
    pub elision_seq: u64,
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
}

impl Stop {
    /// The code of the error that notes a refusal, or a content filter.
    pub const REFUSED: &str = "answer_refused";
    /// The code for a reason that only the provider knows.
    pub const OTHER: &str = "answer_stopped";

    fn of(error: &Error) -> Option<Stop> {
        let is_refusal = error.code == Stop::REFUSED;
        (is_refusal || error.code == Stop::OTHER).then(|| Stop { reason: error.message.clone(), is_refusal })
    }
}

impl Turn {
    pub fn new(run_id: &str) -> Turn {
        Turn { run_id: run_id.to_owned(), ..Turn::default() }
    }

    /// Folds in the session's next event, whose payloads have been resolved.
    pub fn apply(&mut self, event: &Event) {
        self.head_seq = event.seq;
        self.history.apply(event);
        let Some(body) = event.body.as_ref().filter(|_| event.scope_id.is_empty()) else { return };

        self.note_steering(body);
        if let Body::SessionUpdated(update) = body
            && let Some(end_user) = &update.end_user
        {
            self.end_user.clone_from(end_user);
        }
        if matches!(body, Body::RunStarted(started) if elides_earlier_results(started)) {
            self.elision_seq = event.seq;
        }
        if event.run_id == self.run_id {
            self.has_ended |= event.ends_run();
            self.clock.apply(body, event.commit_time.map_or(0, to_micros));
            self.note_progress(event, body);
            self.calls.apply(body);
        }
        self.requests.apply(event, body, event.run_id == self.run_id);
    }

    fn note_steering(&mut self, body: &Body) {
        let gone_id = match body {
            Body::InputQueued(input) => {
                let steers = input.steered_run_id() == Some(&self.run_id);
                return self.steering.extend(steers.then(|| input.input_id.clone()));
            }
            Body::InputWithdrawn(withdrawn) => &withdrawn.input_id,
            Body::ItemStarted(item) => &item.input_id,
            _ => return,
        };
        self.steering.retain(|input_id| input_id != gone_id);
    }

    fn note_progress(&mut self, event: &Event, body: &Body) {
        match body {
            Body::RunStarted(_) => self.first_seq = event.seq,
            Body::ModelRequested(_) => self.response = Response::default(),
            Body::ItemStarted(item) => self.start_item(event.seq, item),
            Body::ItemCompleted(item) => {
                self.open_items.remove(&item.item_id);
                self.response.is_truncated |= item.truncated;
            }
            Body::ItemFailed(item) => drop(self.open_items.remove(&item.item_id)),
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
        self.open_items.insert(item.item_id.clone());

        match (item.role(), item.kind()) {
            (Role::User, _) => {
                let texts = item
                    .parts
                    .iter()
                    .filter(|part| matches!(part.content, Some(Content::Text(_) | Content::Json(_))));
                self.user_texts.extend(texts.map(|part| (seq, part.payload().to_owned())));
                self.answer = None;
            }
            (Role::Assistant, ItemKind::Message) => self.response.item_ids.push(item.item_id.clone()),
            _ => {}
        }
    }

    /// A report of usage is the mark that a response is whole, so there is one even if the server gave none.
    fn finish_response(&mut self, report: &UsageReported) {
        // A summary that was turned down has been paid for all the same.
        let Some(sent) = self.requests.in_flight() else {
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

fn elides_earlier_results(started: &RunStarted) -> bool {
    let options = started.assignment.as_ref().and_then(|assignment| assignment.options.as_ref());
    options.is_some_and(|options| options.elide_earlier_results)
}
