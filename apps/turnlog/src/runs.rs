//! `turnlog runs`: runs across sessions.

use anyhow::Result;
use clap::Args;
use futures::{StreamExt, TryStreamExt};
use turnlog_client::v1::{FoundRun, SearchRunsRequest};
use turnlog_command_line::connection::Connection;
use turnlog_command_line::display::text::{decimal, word};
use turnlog_command_line::filter::Scope;
use turnlog_command_line::output::{self, Layout};
use turnlog_command_line::run_filter::RunChoice;
use turnlog_proto::time::to_micros;

const EXAMPLES: &str = "\
Examples:
  turnlog runs --waiting
  turnlog runs --status failed --agent support --since 1d
  turnlog runs --tool refund --tool-failed
  turnlog runs --feedback thumbs --score 0 --csv
  turnlog runs --cost 0.50.. --seconds 60..";

/// Find runs in all sessions, newest first
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("run_status", |option| option.long("status")))]
pub struct Runs {
    /// The most to list
    #[arg(long, value_name = "COUNT", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,

    #[command(flatten)]
    layout: Layout,

    #[command(flatten)]
    scope: Scope,

    #[command(flatten)]
    choice: RunChoice,

    #[command(flatten)]
    connection: Connection,
}

impl Runs {
    pub async fn run(self) -> Result<()> {
        let request = SearchRunsRequest {
            filter: Some(self.choice.runs(self.scope.sessions()?)),
            started: self.scope.period.times(),
            page_size: self.limit.saturating_add(1),
            ..Default::default()
        };
        let mut rest = self.connection.client()?.search_runs(request).fuse();
        let runs: Vec<FoundRun> = rest.by_ref().take(self.limit as usize).try_collect().await?;

        if runs.is_empty() && !self.layout.csv {
            output::note("No run meets the filters.");
            return Ok(());
        }
        let heading =
            ["SESSION", "RUN", "END USER", "AGENT", "STATUS", "STARTED", "SECONDS", "TOKENS", "USD", "ERROR"];
        self.layout.print(&runs, heading, row)?;

        if rest.try_next().await?.is_some() {
            output::note(format!("These are the newest {}. `--limit` lists more.", self.limit));
        }
        Ok(())
    }
}

fn row(found: &FoundRun) -> [String; 10] {
    let run = found.run.clone().unwrap_or_default();
    let (usage, status) = (run.usage.unwrap_or_default(), word(run.status().as_str_name()));
    let started = run.start_time.and_then(|time| jiff::Timestamp::from_second(time.seconds).ok());
    let elapsed_us =
        run.start_time.zip(run.end_time).map(|(start, end)| to_micros(end).saturating_sub(to_micros(start)));

    [
        found.session_id.clone(),
        run.run_id,
        found.end_user.clone(),
        run.agent,
        if run.rewind_seq > 0 { format!("{status}, rewound") } else { status },
        started.map(|time| time.to_string()).unwrap_or_default(),
        decimal(elapsed_us.map(|us| us as f64 / 1e6), 1),
        usage.total_tokens().to_string(),
        decimal(usage.cost_usd, 4),
        run.error.unwrap_or_default().code,
    ]
}
