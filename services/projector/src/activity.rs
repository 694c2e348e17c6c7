//! What is searched and counted of a session's runs, and of their calls to tools and requests to models.

use std::collections::BTreeMap;
use std::mem;

use turnlog_history::History;
use turnlog_proto::internal::{OpenStep, RunTally};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Decision, Event, InteractionKind, Message, Role, RunStatus, UsageReported};
use turnlog_store::{RunSummary, Step};

/// Past this many calls with no result, a run's further ones are counted and not timed.
const MAX_OPEN_CALLS: usize = 1_000;
const NAME_BYTES: usize = 256;

#[derive(Default)]
pub(crate) struct Activity {
    /// The runs that have not ended.
    pub tallies: BTreeMap<String, RunTally>,
    runs: BTreeMap<u64, RunSummary>,
    steps: BTreeMap<(i64, i32), Step>,
}

/// One event's work on its run's steps.
struct Steps<'a> {
    tally: &'a mut RunTally,
    changed: &'a mut BTreeMap<(i64, i32), Step>,
    event: &'a Event,
    now_us: i64,
}

impl Activity {
    pub fn resume(tallies: BTreeMap<String, RunTally>) -> Activity {
        Activity { tallies, ..Activity::default() }
    }

    /// The runs and steps that have changed since the last call.
    pub fn take_changes(&mut self) -> (Vec<RunSummary>, Vec<Step>) {
        (
            mem::take(&mut self.runs).into_values().collect(),
            mem::take(&mut self.steps).into_values().collect(),
        )
    }

    /// Applies an event to `history`, and counts it.
    pub fn apply(&mut self, history: &mut History, event: &Event) {
        let closes = matches!(event.body, Some(Body::ItemCompleted(_) | Body::ItemFailed(_)));
        let closed_seq = closes.then(|| history.open_item(event)).flatten().map(|item| item.seq);
        let was_interrupted = history.is_interrupted(&event.run_id);
        history.apply(event);

        let (closed, is_interrupted) =
            (closed_seq.and_then(|seq| history.message(seq)), history.is_interrupted(&event.run_id));
        let (_, session_agent) = history.parties();
        let (Some(body), now_us) = (&event.body, event.happened_at().map_or(0, to_micros)) else { return };
        if let Body::RunStarted(started) = body {
            let agent = name(if started.agent.is_empty() { session_agent } else { &started.agent });
            let tally = RunTally { first_seq: event.seq, start_us: now_us, agent, ..RunTally::default() };
            self.tallies.insert(event.run_id.clone(), tally);
        }
        let Some(tally) = self.tallies.get_mut(&event.run_id) else { return };
        Steps { tally, changed: &mut self.steps, event, now_us }.apply(body, closed);

        let (status, error) = match body {
            Body::RunCompleted(_) => (RunStatus::Completed, None),
            Body::RunFailed(failed) => (RunStatus::Failed, failed.error.as_ref()),
            Body::RunCanceled(_) => (RunStatus::Canceled, None),
            _ if is_interrupted => (RunStatus::Interrupted, None),
            _ => (RunStatus::Running, None),
        };
        if !count(tally, event, body) && was_interrupted == is_interrupted {
            return;
        }

        let summary = RunSummary {
            first_seq: tally.first_seq as i64,
            start_us: tally.start_us,
            duration_us: elapsed(tally.start_us, now_us).filter(|_| status.is_terminal()),
            token_count: signed(tally.token_count),
            cost_usd: tally.cost_usd,
            status: status.into(),
            awaits_person: !tally.awaited.is_empty() && !status.is_terminal(),
            run_id: event.run_id.clone(),
            agent: tally.agent.clone(),
            error_code: error.map(|error| name(&error.code)).unwrap_or_default(),
        };
        self.runs.insert(tally.first_seq, summary);
        if status.is_terminal() {
            self.tallies.remove(&event.run_id);
        }
    }
}

/// Tells whether the event changes the run's summary.
fn count(tally: &mut RunTally, event: &Event, body: &Body) -> bool {
    match body {
        Body::UsageReported(report) => {
            let usage = report.usage.unwrap_or_default();
            tally.token_count = tally.token_count.saturating_add(usage.total_tokens());
            if let Some(cost_usd) = usage.cost_usd {
                tally.cost_usd = Some((tally.cost_usd() + cost_usd).min(1e308));
            }
        }
        Body::InteractionRequested(request) if request.kind() != InteractionKind::ClientTool => {
            tally.awaited.push(key(event, &request.interaction_id));
        }
        Body::InteractionResolved(answer) => {
            tally.awaited.retain(|open| *open != key(event, &answer.interaction_id))
        }
        Body::ScopeEnded(_) => tally.awaited.retain(|open| !open.starts_with(&key(event, ""))),
        _ => return event.starts_run() || event.ends_run(),
    }
    true
}

impl Steps<'_> {
    fn apply(&mut self, body: &Body, closed: Option<&Message>) {
        let (event, now_us) = (self.event, self.now_us);
        match body {
            Body::ModelRequested(request) => {
                let open = OpenStep { request_id: request.request_id.clone(), ..self.begin(&request.model) };
                self.note(self.step(&open, false));
                self.tally.requests.insert(event.scope_id.clone(), open);
            }
            Body::ItemStarted(item) if item.role() == Role::Assistant => {
                if let Some(open) = self.tally.requests.get_mut(&event.scope_id).filter(|open| !open.failed) {
                    open.first_token_us = open.first_token_us.or(elapsed(open.start_us, now_us));
                }
            }
            Body::ErrorNoted(_) | Body::RunFailed(_) => self.fail_request(),
            Body::UsageReported(report) => self.report(report),
            Body::ToolStarting(starting) => {
                if let Some(open) = self.tally.calls.get_mut(&key(event, &starting.call_id)) {
                    open.start_us = now_us;
                }
            }
            Body::InteractionRequested(request) if request.kind() == InteractionKind::Approval => {
                if let Some(open) = self.tally.calls.get_mut(&key(event, &request.call_id)) {
                    open.request_id = key(event, &request.interaction_id);
                }
            }
            // A person's wait is not the tool's, and a call that was refused neither runs nor fails.
            Body::InteractionResolved(answer) => {
                let approval = key(event, &answer.interaction_id);
                self.tally.calls.retain(|_, open| {
                    if open.request_id == approval {
                        open.start_us = now_us;
                    }
                    open.request_id != approval || answer.decision() == Decision::Approved
                });
            }
            Body::ScopeEnded(_) => drop(self.tally.requests.remove(&event.scope_id)),
            _ => closed.into_iter().for_each(|message| self.close(message)),
        }
    }

    /// It stays open, since its report may yet follow.
    fn fail_request(&mut self) {
        if let Some(open) = self.tally.requests.get_mut(&self.event.scope_id) {
            open.failed = true;
            let open = open.clone();
            self.note(self.step(&open, false));
        }
    }

    fn report(&mut self, report: &UsageReported) {
        let is_its_own =
            |open: &&OpenStep| [open.request_id.as_str(), ""].contains(&report.request_id.as_str());
        let step = match self.tally.requests.get(&self.event.scope_id).filter(is_its_own).cloned() {
            Some(open) => {
                self.tally.requests.remove(&self.event.scope_id);
                Step { duration_us: elapsed(open.start_us, self.now_us), ..self.step(&open, false) }
            }
            None => self.step(&self.begin(&report.model), false),
        };
        let output_tokens = signed(report.usage.unwrap_or_default().generated_tokens());
        self.note(Step { output_tokens, count: report.request_count.max(1).into(), ..step });
    }

    fn close(&mut self, message: &Message) {
        for (ordinal, part) in (0..).zip(&message.parts) {
            match &part.content {
                Some(Content::ToolCall(call)) => {
                    let start_us = message.start_time.map_or(self.now_us, to_micros);
                    let open = OpenStep { ordinal, start_us, ..self.begin(&call.name) };
                    self.note(self.step(&open, true));
                    if self.tally.calls.len() < MAX_OPEN_CALLS {
                        self.tally.calls.insert(key(self.event, &call.call_id), open);
                    }
                }
                Some(Content::ToolResult(result)) => {
                    let Some(open) = self.tally.calls.remove(&key(self.event, &result.call_id)) else {
                        continue;
                    };
                    let failed = result.is_error || message.error.is_some();
                    self.note(Step {
                        duration_us: elapsed(open.start_us, self.now_us),
                        failed,
                        ..self.step(&open, true)
                    });
                }
                _ => {}
            }
        }
    }

    fn begin(&self, subject: &str) -> OpenStep {
        OpenStep { seq: self.event.seq, name: name(subject), start_us: self.now_us, ..OpenStep::default() }
    }

    fn step(&self, open: &OpenStep, is_tool: bool) -> Step {
        Step {
            run_seq: self.tally.first_seq as i64,
            seq: open.seq as i64,
            ordinal: open.ordinal as i32,
            start_us: open.start_us,
            duration_us: None,
            first_token_us: open.first_token_us,
            output_tokens: 0,
            count: 1,
            is_tool,
            failed: open.failed,
            name: open.name.clone(),
            agent: self.tally.agent.clone(),
        }
    }

    fn note(&mut self, step: Step) {
        self.changed.insert(step.key(), step);
    }
}

/// Ids are their scope's own.
fn key(event: &Event, id: &str) -> String {
    format!("{}\n{id}", event.scope_id)
}

/// A model may call a tool by any name, and this one fits a column and a page token.
fn name(text: &str) -> String {
    text[..text.floor_char_boundary(NAME_BYTES)].replace(char::is_control, " ")
}

/// A producer's clock may go back.
fn elapsed(start_us: i64, end_us: i64) -> Option<i64> {
    end_us.checked_sub(start_us).filter(|elapsed| *elapsed >= 0)
}

fn signed(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
