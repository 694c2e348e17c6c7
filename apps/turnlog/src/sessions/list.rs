//! `turnlog sessions list`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use futures::{StreamExt, TryStreamExt};
use turnlog_client::Client;
use turnlog_client::v1::{ListSessionsRequest, Session, SessionFilter, SessionOrder};
use turnlog_command_line::display::text::{clip, word};
use turnlog_command_line::display::time;
use turnlog_command_line::filter::Filter;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions list --limit 10
  turnlog sessions list --status waiting --label team=search --since 7d
  turnlog sessions list --end-user ada --by updated --since 1d
  turnlog sessions list --all --json | jq -r .sessionId";

const TITLE_COLUMNS: usize = 50;

/// List sessions, newest first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct List {
    /// The most to list
    #[arg(long, value_name = "COUNT", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,

    /// List them all
    #[arg(long, conflicts_with = "limit")]
    all: bool,

    /// The time that orders the list, and that --since and --before are about
    #[arg(long, value_name = "TIME", default_value = "created")]
    by: Order,

    #[command(flatten)]
    filter: Filter,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Created,
    Updated,
}

impl List {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let limit = if self.all { u32::MAX } else { self.limit };
        let (times, filter) = (self.filter.times(), self.filter.sessions()?);
        let (order, filter) = match self.by {
            Order::Created => (SessionOrder::Created, SessionFilter { created: times, ..filter }),
            Order::Updated => (SessionOrder::Updated, SessionFilter { updated: times, ..filter }),
        };
        let is_filtered = filter != SessionFilter::default();

        let request = ListSessionsRequest {
            page_size: limit.saturating_add(1),
            filter: Some(filter),
            order_by: order.into(),
            ..Default::default()
        };
        let mut rest = client.list_sessions(request).fuse();
        let sessions: Vec<Session> = rest.by_ref().take(limit as usize).try_collect().await?;

        if sessions.is_empty() && is_filtered {
            output::note("No session meets the filters.");
        } else if sessions.is_empty() {
            output::note("There are no sessions yet. `turnlog import FILE` makes one.");
        } else {
            let heading = ["SESSION", "STATUS", "LAST RUN", "RUNS", "TOKENS", "UPDATED", "TITLE"];
            output::list(&sessions, json, heading, row)?;
        }

        if rest.try_next().await?.is_some() {
            output::note(format!("These are the newest {limit}. `--all` lists the rest too."));
        }
        Ok(())
    }
}

fn row(session: &Session) -> [String; 7] {
    [
        session.session_id.clone(),
        word(session.status().as_str_name()),
        word(session.last_run_status().as_str_name()),
        session.run_count.to_string(),
        session.usage.unwrap_or_default().total_tokens().to_string(),
        time::relative(session.update_time),
        clip(&session.title, TITLE_COLUMNS),
    ]
}
