//! What ends a run as blocked. Each reason names its limit, and is read by the model and by people.

use std::time::Duration;

use crate::agent::Agent;
use crate::turn::Turn;

pub(super) fn time_left(turn: &Turn, agent: &Agent, now_us: i64) -> Duration {
    agent.limits.time.saturating_sub(turn.clock.elapsed(now_us))
}

/// Why no more calls may run.
pub(super) fn bars_calls(turn: &Turn, agent: &Agent, now_us: i64) -> Option<String> {
    let (limits, usage) = (&agent.limits, &turn.usage);
    // Priced here, so that tokens which the server did not report cost something too.
    let cost_usd = agent.priced(*usage).cost_usd();

    if let Some(tool) = &turn.calls.looping_tool {
        Some(format!(
            "the run is in a loop: `{tool}` keeps being called in the same way, with the same result"
        ))
    } else if let Some(max) = limits.tokens.filter(|max| usage.total_tokens() >= *max) {
        Some(format!("the run has spent {} tokens, and max_tokens is {max}", usage.total_tokens()))
    } else if let Some(max) = limits.cost_usd.filter(|max| cost_usd >= *max) {
        Some(format!("the run has cost ${cost_usd:.4}, and max_cost_usd is {max}"))
    } else if time_left(turn, agent, now_us).is_zero() {
        Some(format!("the run is out of time: max_time_ms is {}", limits.time.as_millis()))
    } else {
        None
    }
}

/// Why the model may not be asked again. The calls of the last step still run, since they are part of it.
pub(super) fn bars_requests(turn: &Turn, agent: &Agent, now_us: i64) -> Option<String> {
    let max = agent.limits.steps;
    bars_calls(turn, agent, now_us)
        .or_else(|| (turn.step_count >= max).then(|| format!("the run is out of steps: max_steps is {max}")))
}
