//! `turnlog admin`: the operator's upkeep.

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use futures::TryStreamExt;
use indicatif::{HumanBytes, ProgressBar};
use turnlog_client::Client;
use turnlog_client::v1::{
    Difference, MoveBlobsRequest, MoveBlobsResponse, StartRebuildRequest, VerifyRequest, VerifyResponse,
};
use turnlog_command_line::connection::{AdminConnection, Remote};
use turnlog_command_line::display::text::{counted, one_line, word};
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog admin rebuild
  turnlog admin rebuild --tenant acme
  turnlog admin rebuild --set-aside
  turnlog admin move-blobs
  turnlog admin verify
  turnlog admin verify --tenant acme --session SESSION";

/// Maintain the service, with the operator's key
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Admin {
    #[command(subcommand)]
    action: Action,

    /// The one tenant to act on [default: all]
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    tenant: Option<String>,

    #[command(flatten)]
    remote: Remote<AdminConnection>,
}

#[derive(Subcommand)]
enum Action {
    /// Remake the session list, history, search and usage from the log, while they are served
    ///
    /// The projectors do the work, and go on with it if this command is stopped.
    Rebuild {
        /// Only the sessions that are set aside as unreadable. Those that can be read again come back
        #[arg(long)]
        set_aside: bool,
    },
    /// Move the files that Postgres holds into TURNLOG_BLOB_STORE, while they are served
    ///
    /// It can be stopped at any time, and run again.
    MoveBlobs,
    /// Replay the logs, and compare them with the stored state, the blobs and the read models
    ///
    /// It prints each difference, and fails if there is any. It changes nothing, and writes may go on meanwhile.
    Verify {
        /// Only the sessions with this id
        #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
        session: Option<String>,
    },
}

impl Admin {
    pub async fn run(self) -> Result<()> {
        let (client, tenant) = (self.remote.connection.client()?, self.tenant.unwrap_or_default());

        match self.action {
            Action::Rebuild { set_aside } => {
                let request = StartRebuildRequest { tenant, only_set_aside: set_aside };
                rebuild(&client, request, self.remote.json).await
            }
            Action::MoveBlobs => move_blobs(&client, tenant, self.remote.json).await,
            Action::Verify { session } => {
                let request =
                    VerifyRequest { tenant, session_id: session.unwrap_or_default(), ..Default::default() };
                verify(&client, request, self.remote.json).await
            }
        }
    }
}

async fn rebuild(client: &Client, request: StartRebuildRequest, json: bool) -> Result<()> {
    let bar = ProgressBar::no_length();
    let rebuild = client.rebuild_with(request, |done, total| show(&bar, done, total)).await;
    bar.finish_and_clear();
    let rebuild = rebuild?;

    for failure in &rebuild.failures {
        output::note(format!("{} of {}: {}", failure.session_id, failure.tenant, failure.message));
    }
    if json {
        output::json(&rebuild)?;
    } else {
        let rebuilt = bar.length().unwrap_or(0).saturating_sub(rebuild.failed_count);
        output::line(format!("Rebuilt {}.", counted(rebuilt, "session")))?;
    }

    ensure!(rebuild.failed_count == 0, "{} could not be rebuilt", counted(rebuild.failed_count, "session"));
    Ok(())
}

async fn move_blobs(client: &Client, tenant: String, json: bool) -> Result<()> {
    let (mut request, mut total) =
        (MoveBlobsRequest { tenant, ..Default::default() }, MoveBlobsResponse::default());
    loop {
        let page = client
            .admin()
            .move_blobs(request.clone())
            .await
            .map_err(turnlog_client::Error::from)?
            .into_inner();
        total.blob_count += page.blob_count;
        total.size_bytes += page.size_bytes;

        let moved = format!("Moved {} ({})", counted(total.blob_count, "file"), HumanBytes(total.size_bytes));
        if page.next_page_token.is_empty() {
            return if json { output::json(&total) } else { output::line(format!("{moved}.")) };
        }
        output::note(format!("{moved} so far"));
        request.page_token = page.next_page_token;
    }
}

async fn verify(client: &Client, request: VerifyRequest, json: bool) -> Result<()> {
    let (mut pages, mut total) = (client.verify(request), VerifyResponse::default());

    while let Some(page) = pages.try_next().await? {
        for found in page.differences.iter().filter(|_| !json) {
            let Difference { tenant, session_id, message, .. } = found;
            let kind = word(found.kind().as_str_name());
            output::line(one_line(&format!("{session_id} of {tenant}: {kind}: {message}")))?;
        }
        total.session_count += page.session_count;
        total.event_count += page.event_count;
        total.differences.extend(page.differences);
    }

    if json {
        output::json(&total)?;
    }
    let checked =
        format!("{} and {}", counted(total.session_count, "session"), counted(total.event_count, "event"));
    let count = total.differences.len() as u64;
    ensure!(count == 0, "found {} in {checked}", counted(count, "difference"));

    output::note(format!("Verified {checked}."));
    Ok(())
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
