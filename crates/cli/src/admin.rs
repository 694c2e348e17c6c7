//! `turnlog admin`: the operator's upkeep.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use indicatif::ProgressBar;

use crate::connection::AdminConnection;
use crate::display::text::counted;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  turnlog admin rebuild
  turnlog admin rebuild --tenant acme";

/// Maintain the service, with the operator's key
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Admin {
    #[command(subcommand)]
    action: Action,

    /// Print proto3 JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,

    #[command(flatten)]
    connection: AdminConnection,
}

#[derive(Subcommand)]
enum Action {
    /// Remake the session list, history, search and usage from the log, while they are served
    ///
    /// The projectors do the work, and go on with it if this command is stopped.
    #[command(after_help = EXAMPLES)]
    Rebuild {
        /// The one tenant to rebuild [default: all]
        #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        tenant: Option<String>,
    },
}

impl Admin {
    pub async fn run(self) -> Result<()> {
        let Action::Rebuild { tenant } = self.action;
        let client = self.connection.client()?;

        let bar = ProgressBar::no_length();
        let rebuilding =
            client.rebuild(tenant.as_deref().unwrap_or_default(), |done, total| show(&bar, done, total));
        let rebuild = rebuilding.await;
        bar.finish_and_clear();
        let rebuild = rebuild?;

        for failure in &rebuild.failures {
            output::note(format!("{} of {}: {}", failure.session_id, failure.tenant, failure.message));
        }
        if self.json {
            output::json(&rebuild)?;
        } else {
            let rebuilt = bar.length().unwrap_or(0).saturating_sub(rebuild.failed_count);
            output::line(format!("Rebuilt {}.", counted(rebuilt, "session")))?;
        }

        ensure!(
            rebuild.failed_count == 0,
            "{} could not be rebuilt",
            counted(rebuild.failed_count, "session")
        );
        Ok(())
    }
}

/// A terminal gets a bar. A log gets a line at the start and for each tenth.
fn show(bar: &ProgressBar, done: u64, total: u64) {
    let tenth = |count: u64| count * 10 / total.max(1);
    if bar.is_hidden() && (bar.length().is_none() || tenth(done) > tenth(bar.position())) {
        output::note(format!("Rebuilding: {done} of {}", counted(total, "session")));
    }

    bar.set_length(total);
    bar.set_position(done);
}
