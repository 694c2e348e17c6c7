//! The options that choose runs.

use clap::{Args, ValueEnum};
use turnlog_client::v1::{NumberRange, RunFilter, RunStatus, SessionFilter};

/// What a run must be like.
#[derive(Args)]
#[command(next_help_heading = "Filters of runs")]
pub struct RunChoice {
    /// Only runs with this status
    #[arg(long, value_name = "STATUS")]
    run_status: Option<Status>,

    /// Only runs that wait for an approval or an answer now
    #[arg(long)]
    waiting: bool,

    /// Only runs that asked this model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,

    /// Only runs that called this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,

    /// Only runs in which that tool failed, or without --tool, any
    #[arg(long)]
    tool_failed: bool,

    /// Only runs that failed with this code
    #[arg(long, value_name = "CODE")]
    error: Option<String>,

    /// Only runs with feedback of this name
    #[arg(long, value_name = "NAME")]
    feedback: Option<String>,

    /// Only runs with feedback of such a value: 1, 0.5.., ..0.5 or 2..4
    #[arg(long, value_name = "RANGE", value_parser = range, allow_hyphen_values = true)]
    score: Option<NumberRange>,

    /// Only runs that cost so many US dollars
    #[arg(long, value_name = "RANGE", value_parser = range)]
    cost: Option<NumberRange>,

    /// Only runs that took so many seconds
    #[arg(long, value_name = "RANGE", value_parser = range)]
    seconds: Option<NumberRange>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Status {
    Running,
    Interrupted,
    Completed,
    Failed,
    Canceled,
}

impl RunChoice {
    /// The filter, within sessions that have the agent, the end user and the labels of `sessions`.
    pub fn runs(&self, sessions: SessionFilter) -> RunFilter {
        let status = match self.run_status {
            None => RunStatus::Unspecified,
            Some(Status::Running) => RunStatus::Running,
            Some(Status::Interrupted) => RunStatus::Interrupted,
            Some(Status::Completed) => RunStatus::Completed,
            Some(Status::Failed) => RunStatus::Failed,
            Some(Status::Canceled) => RunStatus::Canceled,
        };
        let in_ms = |seconds: Option<f64>| seconds.map(|seconds| seconds * 1e3);

        RunFilter {
            status: status.into(),
            agent: sessions.agent,
            end_user: sessions.end_user,
            labels: sessions.labels,
            model: self.model.clone().unwrap_or_default(),
            tool: self.tool.clone().unwrap_or_default(),
            tool_failed: self.tool_failed,
            error_code: self.error.clone().unwrap_or_default(),
            feedback: self.feedback.clone().unwrap_or_default(),
            feedback_value: self.score,
            cost_usd: self.cost,
            duration_ms: self
                .seconds
                .map(|range| NumberRange { min: in_ms(range.min), max: in_ms(range.max) }),
            awaits_person: self.waiting,
        }
    }
}

fn range(text: &str) -> Result<NumberRange, &'static str> {
    let (min, max) = text.split_once("..").unwrap_or((text, text));
    let bound = |text: &str| Some(text).filter(|text| !text.is_empty()).map(str::parse).transpose();
    match (bound(min), bound(max)) {
        (Ok(min), Ok(max)) if min.or(max).is_some() => Ok(NumberRange { min, max }),
        _ => Err("write a number (1), or a range with either end open (0.5.., ..0.5, 2..4)"),
    }
}
