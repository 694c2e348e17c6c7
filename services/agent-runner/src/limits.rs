//! The limits of one run, with the defaults filled in.

use std::time::Duration;

use turnlog_proto::v1::{AgentLimits, AgentSpec, RunOptions};

/// The budgets of a run, and how long each thing in it may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub steps: u32,
    pub tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub time: Duration,
    pub window_tokens: u64,
    /// The agent states its window, and so nothing that is known or learned of the model changes it.
    pub is_window_stated: bool,
    /// The agent states its limit on output.
    pub is_output_stated: bool,
    pub retries: u32,
    pub parallel_calls: usize,
    pub stall_timeout: Duration,
    pub idle_timeout: Duration,
    /// Zero leaves it to the reducer.
    pub interaction_timeout_ms: u32,
    pub tools: turnlog_tools::Limits,
}

impl Limits {
    pub fn new(spec: &AgentSpec, run: &RunOptions) -> Limits {
        let limits: AgentLimits = spec.limits.unwrap_or_default();
        let duration = |ms: u32| stated(ms).map(|ms| Duration::from_millis(ms.into()));

        Limits {
            steps: stated(run.max_steps).or(stated(limits.max_steps)).unwrap_or(100),
            tokens: stated(limits.max_tokens),
            cost_usd: stated(limits.max_cost_usd),
            time: duration(limits.max_time_ms).unwrap_or(Duration::from_hours(2)),
            window_tokens: stated(limits.context_window).map_or(128_000, u64::from),
            is_window_stated: limits.context_window > 0,
            is_output_stated: limits.max_output_tokens > 0,
            parallel_calls: stated(limits.max_parallel_calls).unwrap_or(8) as usize,
            retries: limits.max_retries.unwrap_or(4),
            stall_timeout: duration(limits.stall_timeout_ms).unwrap_or(Duration::from_mins(5)),
            idle_timeout: duration(limits.idle_timeout_ms).unwrap_or(Duration::from_mins(10)),
            interaction_timeout_ms: limits.interaction_timeout_ms,
            tools: turnlog_tools::Limits::with_timeout_ms(limits.tool_timeout_ms),
        }
    }
}

/// In the contract, zero stands for the default.
pub fn stated<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
