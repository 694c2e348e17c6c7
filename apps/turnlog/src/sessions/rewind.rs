//! `turnlog sessions rewind`.

use std::future::ready;

use anyhow::{Context, Result};
use clap::Args;
use futures::TryStreamExt;
use turnlog_client::Client;
use turnlog_client::v1::{ListRunsRequest, RewindRequest};
use turnlog_command_line::display::text::one_line;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions rewind SESSION
  turnlog sessions rewind SESSION RUN
  turnlog sessions show SESSION --rewound";

/// Take back a run and all later ones
///
/// They leave the history, search and the model's context. The log keeps them, their usage still counts, and what
/// their tools did is not undone.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Rewind {
    /// The session's id
    session: String,

    /// The first run to take back [default: the newest that has not been]
    run: Option<String>,

    /// Makes the command safe to run again: with the same key, it takes back nothing more
    #[arg(long, value_name = "KEY", requires = "run")]
    idempotency_key: Option<String>,
}

impl Rewind {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let run_id = match self.run {
            Some(run_id) => run_id,
            None => newest_run_id(client, &self.session).await?,
        };
        let request = RewindRequest {
            session_id: self.session,
            run_id: run_id.clone(),
            idempotency_key: self.idempotency_key.unwrap_or_default(),
            ..RewindRequest::default()
        };

        let rewound = client.rewind(request).await?;
        if json {
            return output::json(&rewound);
        }
        output::line(format!(
            "Took back run {} and all later ones, at seq {}.",
            one_line(&run_id),
            rewound.seq
        ))
    }
}

async fn newest_run_id(client: &Client, session_id: &str) -> Result<String> {
    let request =
        ListRunsRequest { session_id: session_id.to_owned(), newest_first: true, ..Default::default() };
    let mut runs = client.list_runs(request).try_filter(|run| ready(run.rewind_seq == 0));
    Ok(runs.try_next().await?.context("the session has no run to take back")?.run_id)
}
