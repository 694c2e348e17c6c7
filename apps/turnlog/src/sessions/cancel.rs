//! `turnlog sessions cancel`.

use anyhow::Result;
use clap::Args;
use turnlog_client::Client;
use turnlog_client::v1::{CancelRequest, RunStatus};
use turnlog_command_line::display::text::{one_line, word};
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions cancel SESSION
  turnlog sessions cancel SESSION --run RUN --discard --reason 'wrong customer'";

/// Stop a session's runs for good
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Cancel {
    /// The session's id
    session: String,

    /// The run to stop [default: all that are running]
    // An unset shell variable must not widen the cancel to every run.
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    run: Option<String>,

    /// Hide the partial answer, instead of keeping it as interrupted
    #[arg(long)]
    discard: bool,

    /// Why, for people
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Cancel {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let request = CancelRequest {
            session_id: self.session,
            run_id: self.run.unwrap_or_default(),
            discard: self.discard,
            reason: self.reason.unwrap_or_default(),
        };
        let response = client.control().cancel(request).await?.into_inner();

        if response.runs.is_empty() {
            output::note("No run is running.");
        }
        if json {
            return output::json(&response);
        }

        response.runs.iter().try_for_each(|run| {
            let already = if run.status() == RunStatus::Canceled { "" } else { "had already " };
            output::line(format!("{}: {already}{}", one_line(&run.run_id), word(run.status().as_str_name())))
        })
    }
}
