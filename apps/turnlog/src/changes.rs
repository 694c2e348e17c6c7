//! `turnlog changes`: the tenant's change feed.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use futures::{StreamExt, TryStreamExt};
use turnlog_client::v1::{Change, ChangeFilter, ListChangesRequest, SubscribeChangesRequest};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::display::text::{joined, one_line};
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog changes
  turnlog changes --follow --from-now --type interaction.requested
  turnlog changes --json --cursor-file feed.cursor";

/// Print what has happened in all sessions, oldest first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Changes {
    /// Go on printing changes as they happen
    #[arg(long)]
    follow: bool,

    /// With no cursor yet, leave out all that has already happened
    #[arg(long)]
    from_now: bool,

    /// Go on from the cursor in this file, and keep it there after each batch that is printed
    #[arg(long, value_name = "FILE")]
    cursor_file: Option<PathBuf>,

    /// Only changes of this type, such as run.failed. Repeat it for several
    #[arg(long = "type", value_name = "TYPE")]
    types: Vec<String>,

    /// Only sessions of this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,

    /// Only sessions of this end user
    #[arg(long, value_name = "ID")]
    end_user: Option<String>,

    #[command(flatten)]
    remote: Remote,
}

impl Changes {
    pub async fn run(self) -> Result<()> {
        let (client, from_now) = (self.remote.connection.client()?, self.from_now);
        let (agent, end_user) = (self.agent.unwrap_or_default(), self.end_user.unwrap_or_default());
        let filter = Some(ChangeFilter { types: self.types, agent, end_user });
        let cursor = self.cursor_file.as_deref().map(read_cursor).transpose()?.unwrap_or_default();

        let mut batches = if self.follow {
            let batches = client.subscribe_changes(SubscribeChangesRequest { cursor, filter, from_now });
            batches.map_ok(|batch| (batch.changes, batch.cursor)).boxed()
        } else {
            let pages =
                client.list_changes(ListChangesRequest { cursor, filter, from_now, page_size: u32::MAX });
            pages.map_ok(|page| (page.changes, page.cursor)).boxed()
        };

        while let Some((changes, cursor)) = batches.try_next().await? {
            for change in &changes {
                if self.remote.json { output::json(change) } else { output::line(describe(change)) }?;
            }
            if let Some(path) = &self.cursor_file {
                write_cursor(path, &cursor).with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(())
    }
}

fn describe(change: &Change) -> String {
    let time =
        change.time.and_then(|time| jiff::Timestamp::from_second(time.seconds).ok()).unwrap_or_default();
    let cells = [
        time.to_string(),
        format!("{:21}", change.r#type),
        one_line(&change.session_id),
        one_line(&change.run_id),
    ];
    joined("  ", cells)
}

fn read_cursor(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => Ok(read.with_context(|| format!("cannot read {}", path.display()))?.trim().to_owned()),
    }
}

/// The file is replaced in one step, so that a crash never leaves it empty.
fn write_cursor(path: &Path, cursor: &str) -> Result<()> {
    let file = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
    std::fs::write(&file, format!("{cursor}\n"))?;
    Ok(file.persist(path).map(drop)?)
}
