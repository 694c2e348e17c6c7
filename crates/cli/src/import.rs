//! `turnlog import`: agents' streams, from files or a pipe, into sessions.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::pin::Pin;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use futures::TryStreamExt;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::fs::File;
use tokio::io::AsyncRead;
use tokio_util::io::InspectReader;
use turnlog_client::v1::{ImportProblem, ImportSummary};
use turnlog_client::{Client, Code, ImportNews, ImportOptions};

use crate::connection::Connection;
use crate::display::text::{counted, one_line};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  turnlog import monday.sse tuesday.sse
  turnlog import trace.jsonl --source ksadk --session ticket-42
  opencode run --format json 'fix the build' | turnlog import -

Importing the same input again adds nothing, so an import that stopped can simply be repeated.";

/// Store an agent's stream, and print the id of each session in it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Import {
    /// The files to read, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// What wrote the input, such as opencode, ksadk or turnlog [default: detected]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,

    /// The session to write to [default: the input's own id]
    #[arg(long, value_name = "ID")]
    session: Option<String>,

    /// Store events at the pace at which they were recorded
    #[arg(long)]
    pace: bool,

    /// Print each file's summary as proto3 JSON, instead of ids
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

impl Import {
    pub async fn run(self) -> Result<()> {
        let options = ImportOptions::default()
            .source(self.source.unwrap_or_default())
            .session(self.session.unwrap_or_default())
            .pace(self.pace);
        let client = self.connection.client()?;
        let mut importer =
            Importer { client, options, pace: self.pace, json: self.json, printed: HashSet::new() };

        let mut problem_count = 0;
        for path in &self.files {
            match importer.import(path).await {
                Ok(summary) => problem_count += summary.problem_count,
                Err(error) if concerns_every_file(&error) => return Err(error),
                Err(error) if self.files.len() == 1 => return Err(error.context(name_of(path))),
                Err(error) => {
                    output::note(format!("{}: {error:#}", name_of(path)));
                    problem_count += 1;
                }
            }
        }

        ensure!(problem_count == 0, "the import had {}", counted(problem_count, "problem"));
        Ok(())
    }
}

struct Importer {
    client: Client,
    options: ImportOptions,
    pace: bool,
    json: bool,
    /// Several files may write to one session.
    printed: HashSet<String>,
}

impl Importer {
    async fn import(&mut self, path: &Path) -> Result<ImportSummary> {
        let name = name_of(path);
        let (input, size_bytes) = open(path).await?;

        // Reading runs far ahead of a paced import, so a bar would only ever show full.
        let bar = if self.pace { ProgressBar::hidden() } else { progress_bar(&name, size_bytes)? };
        let weak_bar = bar.downgrade();
        let input = InspectReader::new(input, move |bytes: &[u8]| {
            weak_bar.upgrade().inspect(|bar| bar.inc(bytes.len() as u64));
        });

        let mut news = self.client.import(input, self.options.clone());
        while let Some(news) = news.try_next().await? {
            match news {
                ImportNews::SessionId(id) => bar.suspend(|| self.print_id(id))?,
                ImportNews::Problem(problem) => bar.suspend(|| output::note(locate(&name, &problem))),
                ImportNews::Summary(summary) => {
                    bar.finish_and_clear();
                    output::note(format!("{name}: {}", summarise(&summary)));
                    if self.json {
                        unless_closed(output::json(&summary))?;
                    }
                    return Ok(summary);
                }
            }
        }
        bail!("the import ended with no summary")
    }

    fn print_id(&mut self, session_id: String) -> Result<()> {
        if self.json || !self.printed.insert(session_id.clone()) {
            return Ok(());
        }
        unless_closed(output::line(session_id))
    }
}

/// The input, and its size if it has one.
async fn open(path: &Path) -> Result<(Pin<Box<dyn AsyncRead + Send>>, Option<u64>)> {
    if path == "-" {
        return Ok((Box::pin(tokio::io::stdin()), None));
    }

    let file = File::open(path).await.context("cannot open it")?;
    let metadata = file.metadata().await?;
    ensure!(!metadata.is_dir(), "it is a folder: name the files in it");
    Ok((Box::pin(file), metadata.is_file().then_some(metadata.len())))
}

fn name_of(path: &Path) -> String {
    if path == "-" { "stdin".to_owned() } else { path.display().to_string() }
}

/// It is drawn only on a terminal.
fn progress_bar(name: &str, size_bytes: Option<u64>) -> Result<ProgressBar> {
    let (bar, template) = match size_bytes {
        Some(size_bytes) => (ProgressBar::new(size_bytes), "{msg} {wide_bar} {bytes} of {total_bytes} read"),
        None => (ProgressBar::no_length(), "{msg} {bytes} read"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template)?);
    Ok(bar.with_message(one_line(name)).with_finish(ProgressFinish::AndClear))
}

fn concerns_every_file(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref().map(turnlog_client::Error::code);
    matches!(code, Some(Code::Unauthenticated | Code::PermissionDenied | Code::Unavailable))
}

/// `turnlog import FILE | head -1` wants one id, and still the whole import.
fn unless_closed(written: Result<()>) -> Result<()> {
    written.or_else(|error| if error.is::<output::Closed>() { Ok(()) } else { Err(error) })
}

fn locate(name: &str, problem: &ImportProblem) -> String {
    let line = if problem.line == 0 { String::new() } else { format!(":{}", problem.line) };
    format!("{name}{line}: {}: {}", problem.reason, problem.message)
}

fn summarise(summary: &ImportSummary) -> String {
    let skipped_count: u64 = summary.skipped.values().sum();
    let mut line = format!(
        "{}, {} known, {skipped_count} skipped",
        counted(summary.stored_count, "new event"),
        summary.duplicate_count
    );
    if summary.problem_count > 0 {
        line += &format!(", {}", counted(summary.problem_count, "problem"));
    }
    if !summary.source.is_empty() {
        line += &format!(" ({}, {})", summary.source, counted(summary.session_ids.len() as u64, "session"));
    }
    line
}
