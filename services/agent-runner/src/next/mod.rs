//! The next step of a run, as a pure function of its log.
//!
//! Every step either changes the log or waits for it to change. So a runner that dies at any point leaves a
//! log from which this gives the right step to its successor.

mod answer;
mod budget;
mod call;
mod draft;
pub mod ending;
mod files;
mod plainer;
mod request;
mod summary;
#[cfg(test)]
mod tests;

use std::time::Duration;

use turnlog_model::context::Refusal;
use turnlog_model::request::Edits;
use turnlog_model::response::ErrorKind;
use turnlog_model::{Conversation, FailureKind};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{QueuedMessage, ToolCalling};

pub use self::call::Execution;
use self::draft::Drafting;
pub use self::request::PreparedRequest;
use crate::agent::Agent;
use crate::failure::Failure;
use crate::title::Naming;
use crate::turn::Turn;

/// Each refusal halves the request, so this many refusals reach a thirty-second of the first.
const MAX_SIZE_REFUSALS: usize = 5;
/// The most quirks to learn from refusals in a row. A server's errors could turn one on and off for ever.
const MAX_LESSONS: usize = 6;
/// A server that asks for a longer wait is out of quota, and its user should hear of it.
const MAX_RETRY_DELAY: Duration = Duration::from_mins(10);

/// What to do next.
pub enum Step {
    /// Append these events.
    Write(Vec<Body>),
    /// Move this input from the queue into the run.
    TakeSteering(QueuedMessage),
    /// Let time pass before a retry.
    Pause(Duration),
    /// Load what a request needs, and take the step that [`draft`] gives.
    Draft,
    /// Send a request to the model.
    Ask(Box<PreparedRequest>),
    /// Ask the model for a title, and end the run.
    Name(Box<Naming>),
    /// Carry out these calls, side by side.
    Execute(Vec<Execution>),
    /// Wait for a client's program, which is usually quick.
    AwaitClient,
    /// There is nothing to do: the run has ended, or waits for a person.
    Leave,
}

/// `now_us` is by the database's clock, as the log's times are.
pub fn step(turn: &Turn, agent: &Agent, now_us: i64) -> Result<Step, Failure> {
    if turn.has_ended {
        return Ok(Step::Leave);
    }
    if let Some(stop) = turn.response.stop.as_ref().filter(|stop| stop.bars_turn) {
        return Ok(Step::Write(ending::barred(turn, stop)));
    }
    if let Some(step) = call::step(turn, agent, now_us) {
        return Ok(step);
    }

    let blocked = budget::bars_requests(turn, agent, now_us);
    if let Some(answer) = turn.answer.as_ref().filter(|_| turn.steering().is_none() || blocked.is_some()) {
        return answer::step(answer, turn, agent, blocked.is_none());
    }
    if let Some(reason) = blocked {
        return Ok(Step::Write(ending::blocked(turn, reason)));
    }

    let delay =
        match turn.context.requests.last_refusal().map(|refusal| retry_delay(refusal, turn, agent, now_us)) {
            Some(Err(_)) if may_withhold_questions(turn) => {
                return Ok(Step::Write(ending::withheld_questions()));
            }
            Some(Err(_))
                if plainer::refusals(turn, agent).last().is_some_and(|refusal| refusal.is_server_fault()) =>
            {
                None
            }
            delay => delay.transpose()?,
        };
    if turn.open_item_ids().next().is_some() {
        return Ok(Step::Write(ending::withdrawn_attempt(turn)));
    }
    if let Some(delay) = delay.filter(|delay| !delay.is_zero()) {
        return Ok(Step::Pause(delay));
    }

    Ok(turn.steering().filter(|_| !agent.compacts_only).cloned().map_or(Step::Draft, Step::TakeSteering))
}

/// The request that [`Step::Draft`] calls for. `edits` are those of the last step, and name the files that
/// `conversation` has not loaded.
pub fn draft(
    turn: &Turn,
    agent: &Agent,
    conversation: Conversation,
    edits: Edits,
    now_us: i64,
) -> Result<Step, Failure> {
    let mut drafting = Drafting::new(turn, agent, conversation, edits);
    let time_left = budget::time_left(turn, agent, now_us);

    let refusals = plainer::refusals(turn, agent);
    let Some(&refusal) = refusals.first() else { return request(&drafting, time_left) };
    if refusal.is_unexplained
        && !plainer::has_had_answer(turn, &drafting.conversation)
        && !plainer::has_document(&drafting.conversation)
    {
        return Err(refusal.into());
    }

    for attempt in plainer::attempts(turn, agent, &drafting.conversation) {
        drafting.attempt = Some(attempt);
        let step = request(&drafting, time_left)?;

        let digest = if let Step::Ask(question) = &step { question.body.digest() } else { String::new() };
        if refusals.iter().all(|refusal| refusal.sent.recipe.digest != digest) {
            return Ok(step);
        }
    }
    Err(failure(refusal, turn, agent))
}

/// A turn that the server will never take is taken back, or it would fail every later one.
fn failure(refusal: &Refusal, turn: &Turn, agent: &Agent) -> Failure {
    // A question alone that is too large leaves model history by itself.
    let is_lasting = refusal.is_unexplained || (refusal.is_for_size() && turn.step_count > 0);
    if is_lasting && !agent.compacts_only { Failure::taking_back(&refusal.error) } else { refusal.into() }
}

fn request(drafting: &Drafting, time_left: Duration) -> Result<Step, Failure> {
    let question = match drafting.agent.compacts_only {
        true => request::for_compaction(drafting, time_left)?,
        false => Some(request::for_step(drafting, time_left)?),
    };
    Ok(question
        .map_or_else(|| Step::Write(ending::compacted(drafting.turn)), |question| Step::Ask(question.into())))
}

/// How long to wait before the next attempt. The refusal fails the run if no attempt would fare better.
fn retry_delay(refusal: &Refusal, turn: &Turn, agent: &Agent, now_us: i64) -> Result<Duration, Failure> {
    let wait_us = refusal.retry_at_us.map_or(0, |retry_at_us| retry_at_us.saturating_sub(now_us));
    let delay = Duration::from_micros(wait_us.try_into().unwrap_or(0));

    let count = |is_such: fn(&Refusal) -> bool| {
        turn.context.requests.refusals.iter().filter(|other| is_such(other)).count()
    };

    let is_worth_it = if refusal.retry_at_us.is_some() {
        turn.context.requests.retry_count() <= agent.limits.retries
            && delay <= MAX_RETRY_DELAY.min(budget::time_left(turn, agent, now_us))
    } else if refusal.error.code == Refusal::UNUSABLE_SUMMARY {
        // A step can do without one.
        !agent.compacts_only || summary::may_be_asked_for(turn)
    } else if refusal.is(ErrorKind::ToolsRefused) {
        agent.tool_calling == ToolCalling::Auto && !refusal.sent.recipe.edits.calls_as_text
    } else if refusal.has_taught {
        count(|refusal| refusal.has_taught) <= MAX_LESSONS
    } else if refusal.is(ErrorKind::ReasoningRefused) {
        count(|refusal| refusal.is(ErrorKind::ReasoningRefused)) == 1
    } else if refusal.is_unexplained {
        // Only the draft can tell whether there is a plainer request.
        true
    } else {
        refusal.is_for_size() && count(Refusal::is_for_size) <= MAX_SIZE_REFUSALS
    };
    if is_worth_it { Ok(delay) } else { Err(failure(refusal, turn, agent)) }
}

/// Some servers answer 500 to a message that they can never take. If a request without the suspects fails too, it is
/// an outage, and model history keeps them.
fn may_withhold_questions(turn: &Turn) -> bool {
    let failure = turn.context.requests.last_refusal().map(|refusal| FailureKind::of(&refusal.error));
    failure == Some(FailureKind::ServerError)
        && turn.step_count == 0
        && turn.context.history.has_suspect_questions()
}

impl From<&Refusal> for Failure {
    fn from(refusal: &Refusal) -> Failure {
        Failure::new(&refusal.error.code, &refusal.error.message)
    }
}
