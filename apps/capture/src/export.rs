//! `turnlog export`: a session in one of the server's formats.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use bytes::Bytes;
use clap::Args;
use futures::TryStreamExt;
use tokio::io::AsyncBufReadExt;
use tokio_util::io::StreamReader;
use turnlog_client::Stream;
use turnlog_command_line::connection::Connection;
use turnlog_command_line::output;
use turnlog_core::printable;

use crate::data_set::Selection;
use crate::recording::{Layout, noting_no_actions};

const EXAMPLES: &str = "\
Examples:
  turnlog export SESSION --format markdown > session.md
  turnlog export SESSION --format messages | jq .parts
  turnlog export SESSION --format recording --out trace
  turnlog export SESSION --format events | turnlog import - --session COPY
  turnlog export --all --agent support --feedback thumbs --score 1 --format training > examples.jsonl";

/// Print a session, or many, in a format
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    /// The session's id
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new(), required_unless_present = "all")]
    session: Option<String>,

    /// Print every session that meets the filters, one after another
    #[arg(long, conflicts_with_all = ["session", "out", "at"])]
    all: bool,

    /// The format, such as events, messages or markdown. An unknown name lists them all
    #[arg(long, short, value_name = "NAME")]
    format: String,

    /// Write the `recording` format as a folder, and print the path of its summary
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Print the session as it stood just after this event
    #[arg(long, value_name = "SEQ", value_parser = clap::value_parser!(u64).range(1..))]
    at: Option<u64>,

    #[command(flatten)]
    selection: Selection,

    #[command(flatten)]
    connection: Connection,
}

impl Export {
    /// Runs the command.
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        let Some(session_id) = &self.session else {
            return self.selection.export(&client, &self.format).await;
        };
        ensure!(self.selection.is_everything()?, "filters are for --all, and a session is named");

        let mut chunks = client.export_at(session_id, &self.format, self.at.unwrap_or(0));
        if self.format == "recording" {
            chunks = noting_no_actions(chunks);
        }
        if let Some(layout) = self.out.map(Layout::at) {
            ensure!(self.format == "recording", "--out is for --format recording; other formats are printed");
            layout.unpack(chunks).await?;
            return output::line(layout.summary_path().to_string_lossy());
        }
        print(chunks).await
    }
}

pub(crate) async fn print(mut chunks: Stream<Bytes>) -> Result<()> {
    if io::stdout().is_terminal() {
        return show(chunks).await;
    }

    while let Some(chunk) = chunks.try_next().await? {
        output::write(chunk)?;
    }
    Ok(())
}

/// A file gets the exact bytes, but a terminal would obey the control sequences among them.
async fn show(chunks: Stream<Bytes>) -> Result<()> {
    let mut lines = StreamReader::new(chunks.map_err(io::Error::other)).lines();
    while let Some(line) = lines.next_line().await? {
        output::line(printable(&line))?;
    }
    Ok(())
}
