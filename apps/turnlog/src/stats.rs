//! `turnlog stats`: figures of tools, models and agents.

use anyhow::Result;
use clap::{Args, ValueEnum};
use futures::TryStreamExt;
use turnlog_client::v1::{
    FeedbackSum, GetStatisticsRequest, Percentiles, SessionFilter, Statistic, StatisticsSubject,
};
use turnlog_command_line::connection::Connection;
use turnlog_command_line::display::text::decimal;
use turnlog_command_line::filter::Scope;
use turnlog_command_line::output::{self, Layout};

const EXAMPLES: &str = "\
Examples:
  turnlog stats tools --since 7d --total
  turnlog stats models --agent support
  turnlog stats agents --since 30d --csv";

/// Count calls to tools, requests to models, or agents' runs, by day in UTC
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Stats {
    /// What to count
    subject: Subject,

    /// One row for each name, over all of the days
    #[arg(long)]
    total: bool,

    #[command(flatten)]
    layout: Layout,

    #[command(flatten)]
    scope: Scope,

    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    Tools,
    Models,
    Agents,
}

impl Stats {
    pub async fn run(self) -> Result<()> {
        let SessionFilter { agent, end_user, labels, .. } = self.scope.sessions()?;
        let subject = match self.subject {
            Subject::Tools => StatisticsSubject::Tools,
            Subject::Models => StatisticsSubject::Models,
            Subject::Agents => StatisticsSubject::Agents,
        };
        let request = GetStatisticsRequest {
            subject: subject.into(),
            started: self.scope.period.times(),
            whole_period: self.total,
            agent,
            end_user,
            labels,
            page_size: u32::MAX,
            ..Default::default()
        };
        let rows: Vec<Statistic> = self.connection.client()?.statistics(request).try_collect().await?;

        match self.subject {
            _ if rows.is_empty() && !self.layout.csv => {
                output::note("There is nothing to count.");
                Ok(())
            }
            Subject::Tools => {
                self.layout.print(&rows, ["DAY", "TOOL", "CALLS", "FAILED", "P50 MS", "P95 MS"], tool)
            }
            Subject::Models => {
                let heading = [
                    "DAY",
                    "MODEL",
                    "REQUESTS",
                    "ERRORS",
                    "FIRST TOKEN P50 MS",
                    "FIRST TOKEN P95 MS",
                    "TOKENS A SECOND",
                ];
                self.layout.print(&rows, heading, model)
            }
            Subject::Agents => {
                let heading = [
                    "DAY",
                    "AGENT",
                    "RUNS",
                    "FAILED",
                    "COMPLETED",
                    "CANCELED",
                    "UNFINISHED",
                    "TOKENS",
                    "USD",
                    "FEEDBACK",
                ];
                self.layout.print(&rows, heading, agent_row)
            }
        }
    }
}

fn beginning(row: &Statistic) -> [String; 4] {
    let day = if row.day.is_empty() { "all" } else { &row.day };
    [day.to_owned(), row.name.clone(), row.count.to_string(), row.failed_count.to_string()]
}

fn tool(row: &Statistic) -> [String; 6] {
    let ([day, name, count, failed], [p50, p95]) = (beginning(row), milliseconds(row.duration));
    [day, name, count, failed, p50, p95]
}

fn model(row: &Statistic) -> [String; 7] {
    let ([day, name, count, failed], [p50, p95]) = (beginning(row), milliseconds(row.first_token));
    [day, name, count, failed, p50, p95, decimal(row.tokens_per_second, 1)]
}

fn agent_row(row: &Statistic) -> [String; 10] {
    let ([day, name, count, failed], outcomes) = (beginning(row), row.outcomes.unwrap_or_default());
    let counts = [
        outcomes.completed_count,
        outcomes.canceled_count,
        outcomes.running_count + outcomes.interrupted_count,
        row.token_count,
    ];
    let [completed, canceled, unfinished, tokens] = counts.map(|count| count.to_string());

    let score = |FeedbackSum { name, count, mean }: &FeedbackSum| match mean {
        Some(mean) => format!("{name} {mean:.2} ({count})"),
        None => format!("{name} ({count})"),
    };
    let feedback = row.feedback.iter().map(score).collect::<Vec<_>>().join(", ");
    [day, name, count, failed, completed, canceled, unfinished, tokens, decimal(row.cost_usd, 4), feedback]
}

fn milliseconds(times: Option<Percentiles>) -> [String; 2] {
    [times.map(|times| times.p50_ms), times.map(|times| times.p95_ms)].map(|time| decimal(time, 0))
}
