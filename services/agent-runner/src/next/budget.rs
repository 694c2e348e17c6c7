//! What ends a run as blocked. Each reason names its limit, and is read by the model and by people.

use std::time::Duration;

use turnlog_model::context::Scope;
use turnlog_proto::v1::Usage;

use crate::agent::{Agent, ParentAgent};
use crate::limits::Limits;
use crate::turn::Turn;

pub(super) fn time_left(turn: &Turn, agent: &Agent, now_us: i64) -> Duration {
    let of_caller =
        |caller: &ParentAgent| Duration::from_micros((caller.deadline_us - now_us).try_into().unwrap_or(0));
    agent
        .callers
        .iter()
        .map(of_caller)
        .fold(agent.limits.time.saturating_sub(turn.clock.elapsed(now_us)), Duration::min)
}

/// Why no more calls may run.
pub(super) fn bars_calls(turn: &Turn, agent: &Agent, now_us: i64) -> Option<String> {
    if let Some(tool) = &turn.calls.looping_tool {
        return Some(format!(
            "the run is in a loop: `{tool}` keeps being called in the same way, with the same result"
        ));
    }

    // Priced here, so that tokens which the server did not report cost something too.
    let own = overspent(turn, &turn.scope, agent.priced(turn.usage), &agent.limits);
    let of_caller = |caller: &ParentAgent| {
        overspent(turn, &caller.scope, turn.spending.of(&caller.scope), &caller.limits)
    };
    let out_of_time = || {
        let late = agent.callers.iter().find(|caller| caller.deadline_us <= now_us);
        let max_ms = late.map_or(agent.limits.time, |caller| caller.limits.time).as_millis();
        time_left(turn, agent, now_us)
            .is_zero()
            .then(|| format!("the run is out of time: max_time_ms is {max_ms}"))
    };
    own.or_else(|| agent.callers.iter().find_map(of_caller)).or_else(out_of_time)
}

/// Which limit an agent has reached, with `usage` of its own and all that its sub-agents have spent.
fn overspent(turn: &Turn, scope: &Scope, mut usage: Usage, limits: &Limits) -> Option<String> {
    usage += turn.spending.below(scope);
    let (tokens, cost_usd) = (usage.total_tokens(), usage.cost_usd());

    if let Some(max) = limits.tokens.filter(|max| tokens >= *max) {
        return Some(format!("the run has spent {tokens} tokens, and max_tokens is {max}"));
    }
    let max = limits.cost_usd.filter(|max| cost_usd >= *max)?;
    Some(format!("the run has cost ${cost_usd:.4}, and max_cost_usd is {max}"))
}

/// Why the model may not be asked again. The calls of the last step still run, since they are part of it.
pub(super) fn bars_requests(turn: &Turn, agent: &Agent, now_us: i64) -> Option<String> {
    let max = agent.limits.steps;
    bars_calls(turn, agent, now_us)
        .or_else(|| (turn.step_count >= max).then(|| format!("the run is out of steps: max_steps is {max}")))
}
