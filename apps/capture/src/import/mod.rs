//! `turnlog import`: agents' streams, from files, folders or a pipe, into sessions.

mod feed;
mod folder;
mod follow;
mod importer;
mod input;
mod origins;

use std::path::{Path, PathBuf};
use std::pin::Pin;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tokio::fs::File;
use tokio::io::AsyncRead;
use tokio_util::io::InspectReader;
use turnlog_client::ImportOptions;
use turnlog_client::v1::ImportProblem;
use turnlog_command_line::connection::Connection;
use turnlog_command_line::display::text::counted;
use turnlog_command_line::output;
use turnlog_sources::Reader;

use self::folder::FolderImport;
use self::follow::FileWatcher;
use self::importer::{Importer, concerns_every_file, summarise};
use self::input::Unit;

const EXAMPLES: &str = "\
Examples:
  turnlog import monday.sse tuesday.sse
  turnlog import trace.jsonl --source ksadk --session ticket-42
  turnlog import ~/.claude/projects ~/.codex/sessions --follow
  opencode run --format json 'fix the build' | turnlog import -

Importing the same input again adds nothing, so an import that stopped can simply be repeated.";

/// Store an agent's stream, and print the id of each session in it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Import {
    /// The files or folders to read, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What wrote the input, such as opencode, ksadk or turnlog [default: detected]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,

    /// The session to write to [default: the input's own id]
    #[arg(long, value_name = "ID")]
    session: Option<String>,

    /// Keep up as files grow and appear, until Ctrl-C
    #[arg(long)]
    follow: bool,

    /// Delete each session that the input has, and make it anew from the input
    #[arg(long)]
    replace: bool,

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
    /// Runs the command.
    pub async fn run(self) -> Result<()> {
        let options = ImportOptions::default()
            .source(self.source.clone().unwrap_or_default())
            .pace(self.pace)
            .replace(self.replace);
        let importer = Importer::new(self.connection.client()?, options, self.session.clone(), self.json);

        if self.follow {
            FileWatcher::new(self.folder(&importer, &self.paths)?, self.paths).run().await?;
        } else {
            self.import_each(&importer).await?;
        }

        let problem_count = importer.problem_count();
        ensure!(problem_count == 0, "the import had {}", counted(problem_count, "problem"));
        Ok(())
    }

    async fn import_each(&self, importer: &Importer) -> Result<()> {
        for path in &self.paths {
            let imported = if path != "-" && input::has_company(path) {
                let mut folder = self.folder(importer, std::slice::from_ref(path))?;
                folder.import(&name_of(path), &folder.find(path)).await
            } else if input::is_compressed(path) && path.is_file() {
                self.import_compressed(importer, path).await
            } else {
                self.import_stream(importer, path).await
            };

            match imported {
                Ok(()) => {}
                Err(error) if concerns_every_file(&error) => return Err(error),
                Err(error) if self.paths.len() == 1 => return Err(error.context(name_of(path))),
                Err(error) => importer.problem(format!("{}: {error:#}", name_of(path))),
            }
        }
        Ok(())
    }

    /// It was named, so it is not passed over as one in a folder would be.
    async fn import_compressed(&self, importer: &Importer, path: &Path) -> Result<()> {
        let unit = Unit::File(path.to_owned());
        let source = unit.source(false)?.context("no source recognises what it holds")?;
        let named = self.source.as_deref().filter(|named| !named.is_empty()).unwrap_or(source);
        ensure!(named == source, "it is from the source {source}, not {named}");

        self.folder(importer, &[])?.import(&name_of(path), &[unit]).await
    }

    /// Imports a file or a pipe as it is, and leaves it to the server to say what it is.
    async fn import_stream(&self, importer: &Importer, path: &Path) -> Result<()> {
        let name = name_of(path);
        let (input, size_bytes) = open(path).await?;

        // Reading runs far ahead of a paced import, so a bar would only ever show full.
        let importer = if self.pace { importer.clone() } else { importer.with_bar(&name, size_bytes)? };
        let weak_bar = importer.bar.downgrade();
        let input = InspectReader::new(input, move |bytes: &[u8]| {
            weak_bar.upgrade().inspect(|bar| bar.inc(bytes.len() as u64));
        });

        let place = |problem: &ImportProblem| match problem.line {
            0 => Some(name.clone()),
            line => Some(format!("{name}:{line}")),
        };
        let summary = importer.send(input, place).await?;
        importer.bar.finish_and_clear();
        output::note(format!("{name}: {}", summarise(&summary)));
        Ok(())
    }

    /// Checks what would otherwise pass in silence, as files that were skipped or sessions that ran together.
    fn folder(&self, importer: &Importer, roots: &[PathBuf]) -> Result<FolderImport> {
        let source = self.source.clone().filter(|source| !source.is_empty());
        Reader::new(source.as_deref())?;

        for root in roots {
            let name = name_of(root);
            ensure!(root.is_dir() || root.is_file(), "{name} is no file or folder, so it cannot be followed");
            ensure!(
                self.session.is_none() || !root.is_dir() || input::is_recording(root),
                "{name} may hold many sessions: with --session, name the files"
            );
        }
        Ok(FolderImport::new(importer.clone(), source, self.follow))
    }
}

/// The input, and its size if it has one.
async fn open(path: &Path) -> Result<(Pin<Box<dyn AsyncRead + Send>>, Option<u64>)> {
    if path == "-" {
        return Ok((Box::pin(tokio::io::stdin()), None));
    }

    let file = File::open(path).await.context("cannot open it")?;
    let metadata = file.metadata().await?;
    Ok((Box::pin(file), metadata.is_file().then_some(metadata.len())))
}

fn name_of(path: &Path) -> String {
    if path == "-" { "stdin".to_owned() } else { path.display().to_string() }
}
