//! Sending an input to the server, and telling what it says.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail};
use futures::TryStreamExt;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::io::AsyncRead;
use turnlog_client::v1::{GetRunRequest, ImportProblem, ImportSummary};
use turnlog_client::{Client, Code, ImportNews, ImportOptions};
use turnlog_command_line::display::text::{counted, one_line};
use turnlog_command_line::output;

/// Clones share what has been told, since several files may write to one session.
#[derive(Clone)]
pub struct Importer {
    client: Client,
    options: ImportOptions,
    /// The session that the user has named, if any.
    session_id: Option<String>,
    json: bool,
    pub bar: ProgressBar,
    told: Arc<Mutex<Told>>,
}

#[derive(Default)]
struct Told {
    session_ids: HashSet<String>,
    outdated_ids: HashSet<String>,
    /// A followed file is read again when it wakes, and its problems are not reported twice.
    problems: HashSet<String>,
}

impl Importer {
    pub fn new(client: Client, options: ImportOptions, session_id: Option<String>, json: bool) -> Importer {
        let session_id = session_id.filter(|id| !id.is_empty());
        let options = options.session(session_id.clone().unwrap_or_default());
        Importer { client, options, session_id, json, bar: ProgressBar::hidden(), told: Arc::default() }
    }

    /// The same importer with a progress bar, which is drawn only on a terminal.
    pub fn with_bar(&self, name: &str, size_bytes: Option<u64>) -> Result<Importer> {
        let (bar, template) = match size_bytes {
            Some(size_bytes) => {
                (ProgressBar::new(size_bytes), "{msg} {wide_bar} {bytes} of {total_bytes} read")
            }
            None => (ProgressBar::no_length(), "{msg} {bytes} read"),
        };
        let bar = bar.with_style(ProgressStyle::with_template(template)?);
        let bar = bar.with_message(one_line(name)).with_finish(ProgressFinish::AndClear);
        Ok(Importer { bar, ..self.clone() })
    }

    /// Imports `input`. `place` says where a problem is, or nothing if the caller will mend it.
    pub async fn send(
        &self,
        input: impl AsyncRead + Send + 'static,
        mut place: impl FnMut(&ImportProblem) -> Option<String>,
    ) -> Result<ImportSummary> {
        let mut news = self.client.import(input, self.options.clone());
        while let Some(news) = news.try_next().await? {
            match news {
                ImportNews::SessionId(id) if !self.json && self.told().session_ids.insert(id.clone()) => {
                    self.print(|| output::line(id))?;
                }
                ImportNews::SessionId(_) => {}
                ImportNews::Problem(problem) => {
                    if let Some(place) = place(&problem) {
                        self.problem(format!("{place}: {}: {}", problem.reason, problem.message));
                    }
                }
                ImportNews::Summary(summary) => {
                    summary.outdated_session_ids.iter().for_each(|id| self.tell_of_outdated(id));
                    if self.json {
                        self.print(|| output::json(&summary))?;
                    }
                    return Ok(summary);
                }
            }
        }
        bail!("the import ended with no summary")
    }

    /// Whether an import has stored this run. Where the key or the address allows no reading, it is taken not to.
    pub async fn has_run(&self, native_session_id: &str, run_id: String) -> Result<bool> {
        let session_id = self.session_id.as_deref().unwrap_or(native_session_id).to_owned();
        let found = self.client.sessions().get_run(GetRunRequest { session_id, run_id }).await;

        match found.map_err(turnlog_client::Error::from) {
            Err(error) if error.is_unavailable() => Err(error.into()),
            found => Ok(found.is_ok()),
        }
    }

    fn tell_of_outdated(&self, session_id: &str) {
        if self.told().outdated_ids.insert(session_id.to_owned()) {
            let advice = "an earlier release imported this session, and --replace would give it more";
            self.bar.suspend(|| output::note(format!("{}: {advice}", one_line(session_id))));
        }
    }

    pub fn problem(&self, text: String) {
        if self.told().problems.insert(text.clone()) {
            self.bar.suspend(|| output::note(text));
        }
    }

    pub fn problem_count(&self) -> u64 {
        self.told().problems.len() as u64
    }

    /// `turnlog import FILE | head -1` wants one id, and still the whole import.
    fn print(&self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        self.bar
            .suspend(write)
            .or_else(|error| if error.is::<output::Closed>() { Ok(()) } else { Err(error) })
    }

    fn told(&self) -> MutexGuard<'_, Told> {
        self.told.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn concerns_every_file(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref().map(turnlog_client::Error::code);
    matches!(
        code,
        Some(Code::Unauthenticated | Code::PermissionDenied | Code::ResourceExhausted | Code::Unavailable)
    )
}

pub fn summarise(summary: &ImportSummary) -> String {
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
