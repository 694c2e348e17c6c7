//! The model requests of a session: what was last sent, what it taught, and what has gone wrong since.

use serde::{Deserialize, Serialize};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Error, Event, ModelRequested, UsageReported};

use super::estimate::{Calibration, MIN_CUT_WINDOW_TOKENS};
use super::refusal::{Cut, Refusal, Retry, Unexplained, is_server_fault};
use crate::fold::QUESTIONS_WITHHELD;
use crate::quirks::{Lesson, Quirks};
use crate::request::{Preamble, Recipe};
use crate::response::ErrorKind;

/// A request that the runner made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sent {
    /// The seq of its event.
    pub seq: u64,
    /// The model that was asked.
    pub model: String,
    /// How it was made, but for the preamble.
    pub recipe: Recipe,
}

/// A session's requests. A checkpoint holds all of this but what concerns the run that is being worked on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Requests {
    /// The run that is being worked on.
    #[serde(skip)]
    pub run_id: String,
    /// The last request of the session for a next step.
    pub last_step: Option<Sent>,
    /// The last such request that a server answered.
    pub accepted_step: Option<Sent>,
    /// Since then, a turn has been taken back for a refusal.
    pub has_taken_back: bool,
    /// Since then, a run has failed for an internal error of the model's server.
    pub has_had_server_fault: bool,
    /// The last step's preamble, and the seq of the request that holds it.
    pub preamble: (u64, Preamble),
    /// The start of the session's last run that had earlier tool output elided, or zero.
    pub elision_seq: u64,
    /// The seq of the last compaction or rewind that changed the history before its end, or zero.
    pub rewrite_seq: u64,
    /// The seq of the session's last compaction, or zero.
    pub summary_seq: u64,
    /// The requests of this run that have failed since it last made a step.
    #[serde(skip)]
    pub refusals: Vec<Refusal>,
    in_flight: Option<Sent>,
    #[serde(skip)]
    has_just_failed: bool,
    calibration: Option<(String, Calibration)>,
    model_without_tools: Option<String>,
    /// The server that last taught a lesson, and all that is known of it.
    learned: Option<(String, Quirks)>,
    /// The server that last cut a prompt, and its window.
    cut: Option<(String, u64)>,
}

impl Requests {
    /// The request that has had neither its response nor an error yet.
    pub fn in_flight(&self) -> Option<&Sent> {
        self.in_flight.as_ref()
    }

    /// Why this run's last request failed, if it did.
    pub fn last_refusal(&self) -> Option<&Refusal> {
        self.refusals.last().filter(|_| self.has_just_failed)
    }

    /// How many of the failures since the last response were of a kind that may pass.
    pub fn retry_count(&self) -> u32 {
        self.refusals.iter().filter(|refusal| refusal.retry_at_us.is_some()).count() as u32
    }

    /// How many summaries have been turned down since the last good response.
    pub fn unusable_summary_count(&self) -> u32 {
        self.refusals.iter().filter(|refusal| refusal.error.code == Refusal::UNUSABLE_SUMMARY).count() as u32
    }

    /// How the model's count of tokens has compared with the rough one.
    pub fn calibration(&self, model: &str) -> Calibration {
        self.calibration
            .as_ref()
            .filter(|(of, _)| of == model)
            .map(|(_, learned)| *learned)
            .unwrap_or_default()
    }

    /// Whether the model's server has refused tools in this session.
    pub fn refuses_tools(&self, model: &str) -> bool {
        self.model_without_tools.as_deref() == Some(model)
    }

    /// The quirks of a server, if it has taught any in this session.
    pub fn learned_quirks(&self, server: &str) -> Option<&Quirks> {
        self.learned.as_ref().filter(|(of, _)| of == server).map(|(_, quirks)| quirks)
    }

    /// The window of a server that has cut a prompt in this session.
    pub fn learned_window_tokens(&self, server: &str) -> Option<u64> {
        self.cut.as_ref().filter(|(of, _)| of == server).map(|(_, tokens)| *tokens)
    }

    pub(super) fn apply(&mut self, event: &Event) {
        let Some(body) = event.body.as_ref().filter(|_| event.scope_id.is_empty()) else { return };
        let is_own = event.run_id == self.run_id;

        match body {
            Body::RunStarted(started) => {
                self.in_flight.take_if(|_| is_own);
                let options = started.assignment.as_ref().and_then(|assignment| assignment.options.as_ref());
                if options.is_some_and(|options| options.elide_earlier_results) {
                    self.elision_seq = event.seq;
                }
            }
            Body::ModelRequested(request) => self.send(event.seq, request),
            Body::UsageReported(report) => self.succeed(report),
            Body::ErrorNoted(noted) => self.fail(event, noted.error.clone().unwrap_or_default(), is_own),
            Body::RunFailed(failed) => {
                self.has_had_server_fault |= failed.error.as_ref().is_some_and(is_server_fault)
            }
            Body::CompactionCompleted(_) => (self.rewrite_seq, self.summary_seq) = (event.seq, event.seq),
            Body::Rewound(rewound) => {
                self.has_taken_back |= rewound.error.is_some();
                if !rewound.items.is_empty() || rewound.takes_run(self.rewrite_seq) {
                    self.rewrite_seq = event.seq;
                }
            }
            _ => {}
        }
    }

    fn send(&mut self, seq: u64, request: &ModelRequested) {
        let Some(mut recipe) = Recipe::of(request) else { return };
        let preamble = recipe.preamble.take();

        let sent = Sent { seq, model: request.model.clone(), recipe };
        if sent.recipe.summary.is_none() {
            self.last_step = Some(sent.clone());
            if let Some(preamble) = preamble {
                self.preamble = (seq, preamble);
            }
        }
        (self.in_flight, self.has_just_failed) = (Some(sent), false);
    }

    fn succeed(&mut self, report: &UsageReported) {
        let Some(sent) = self.in_flight.take() else { return };
        let Sent { model, recipe, .. } = &sent;

        // What a refusal told of the window holds until a step has fitted into it.
        self.refusals.retain(|refusal| recipe.summary.is_some() && refusal.is_for_size());
        if let Some(usage) = &report.usage {
            self.calibration = Some((model.clone(), Calibration::new(recipe.rough_tokens, usage)));
        }
        if recipe.summary.is_none() {
            (self.accepted_step, self.has_taken_back, self.has_had_server_fault) = (Some(sent), false, false);
        }
    }

    fn fail(&mut self, event: &Event, error: Error, is_own: bool) {
        self.has_just_failed &= error.code != QUESTIONS_WITHHELD;
        if let (Ok(Cut { window_tokens }), Some(step)) =
            (serde_json::from_str(&error.detail), &self.accepted_step)
        {
            self.cut = Some((step.recipe.server.clone(), window_tokens.max(MIN_CUT_WINDOW_TOKENS)));
            // What the server counted was not the whole request.
            self.calibration = None;
        }
        let Some(sent) = self.in_flight.take() else { return };
        let retry_at_us = serde_json::from_str(&error.detail).ok().map(|Retry { retry_in_ms }| {
            event.commit_time.map_or(0, to_micros) + i64::from(retry_in_ms) * 1_000
        });

        let mut quirks = sent.recipe.quirks.clone();
        let lesson: Option<Lesson> = serde_json::from_str(&error.detail).ok();
        lesson.into_iter().for_each(|lesson| quirks.learn(lesson));
        let has_taught = quirks != sent.recipe.quirks;
        if has_taught {
            self.learned = Some((sent.recipe.server.clone(), quirks));
        }

        // A lesson that the request already allowed for explains nothing, nor does a 404 from an address that has answered.
        let has_answered =
            self.accepted_step.as_ref().is_some_and(|step| step.recipe.server == sent.recipe.server);
        let is_unexplained = serde_json::from_str::<Unexplained>(&error.detail).is_ok()
            || (lesson.is_some() && !has_taught)
            || (has_answered
                && error.code == ErrorKind::Other.code()
                && error.message.contains("(HTTP 404)"));
        let refusal = Refusal { sent, error, retry_at_us, has_taught, is_unexplained };
        if refusal.is(ErrorKind::ToolsRefused) {
            self.model_without_tools = Some(refusal.sent.model.clone());
        }
        if is_own {
            self.refusals.push(refusal);
            self.has_just_failed = true;
        }
    }
}
