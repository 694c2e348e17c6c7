//! `turnlog tasks`: a folder of tasks, one after another in one session.

mod attempt;
mod folder;
mod report;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use turnlog_command_line::display::table::align;
use turnlog_command_line::display::text::{LINE_COLUMNS, clip, counted};
use turnlog_command_line::output;

use self::attempt::attempt;
use self::folder::{Record, Task, TaskFolder};
use self::report::Report;
use crate::turn::{Conversation, Interrupted, Options};
use crate::verdict::Verdict;

const EXAMPLES: &str = "\
Examples:
  turnlog tasks examples/tasks --workspace scratch --yes --base-url http://127.0.0.1:8080/v1 --model qwen3
  turnlog tasks plan --agent coder --dry-run
  turnlog tasks plan --agent coder --rerun";

/// Have an agent do each *.md file of a folder, in name order
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Tasks {
    /// The folder
    dir: PathBuf,

    /// Also do the tasks that are DONE and unchanged
    #[arg(long)]
    rerun: bool,

    #[command(flatten)]
    options: Options,
}

/// What became of a task this time.
enum Progress {
    NotRun,
    Skipped(Report),
    Judged(Report),
    Canceled,
    Error(String),
}

impl Tasks {
    /// Runs the command.
    pub async fn run(self) -> Result<()> {
        let (mut folder, tasks) = TaskFolder::open(&self.dir)?;
        let earlier =
            |task| folder.done(task).filter(|_| !self.rerun).map_or(Progress::NotRun, Progress::Skipped);
        let mut rows: Vec<(&Task, Progress)> = tasks.iter().map(|task| (task, earlier(task))).collect();

        let mut worked = Ok(());
        if rows.iter().any(|(_, progress)| matches!(progress, Progress::NotRun)) {
            let mut conversation = Conversation::open(&self.options).await?;
            worked = work_through(&mut conversation, &mut folder, &mut rows).await;
        }
        let written = output::write(table(&rows));
        worked?;

        let is_done =
            |progress: &Progress| progress.report().is_some_and(|report| report.verdict == Verdict::Done);
        let undone = rows.iter().filter(|(_, progress)| !is_done(progress)).count();
        ensure!(undone == 0, "not DONE: {undone} of {}", counted(rows.len() as u64, "task"));
        written
    }
}

async fn work_through(
    conversation: &mut Conversation,
    folder: &mut TaskFolder,
    rows: &mut [(&Task, Progress)],
) -> Result<()> {
    // What was only rehearsed is still to do.
    let keeps_verdicts = conversation.has_effects();
    let mut keep = |task: &Task, record| if keeps_verdicts { folder.keep(task, record) } else { Ok(()) };

    let count = rows.len();
    for (number, (task, progress)) in (1..).zip(rows) {
        if !matches!(progress, Progress::NotRun) {
            continue;
        }
        // A task that is stopped halfway may have undone what an earlier DONE stood for.
        keep(task, None)?;

        output::note(format!("Task {number} of {count}: {}", task.name));
        let report = attempt(conversation, task).await.inspect_err(|error| {
            *progress = if error.is::<Interrupted>() {
                Progress::Canceled
            } else {
                Progress::Error(format!("{error:#}"))
            };
        })?;

        *progress = Progress::Judged(report.clone());
        let (sha256, session_id) = (task.sha256.clone(), conversation.session_id.clone());
        keep(task, Some(Record { sha256, session_id, report }))?;
    }
    Ok(())
}

impl Progress {
    fn report(&self) -> Option<&Report> {
        match self {
            Progress::Skipped(report) | Progress::Judged(report) => Some(report),
            Progress::NotRun | Progress::Canceled | Progress::Error(_) => None,
        }
    }
}

/// A line for each task, and one more for each further note on it.
fn table(rows: &[(&Task, Progress)]) -> String {
    let mut lines = vec![["TASK", "VERDICT", "NOTES"].map(str::to_owned)];

    for (task, progress) in rows {
        let (verdict, remark) = match progress {
            Progress::NotRun => ("NOT RUN", None),
            Progress::Canceled => ("CANCELED", None),
            Progress::Error(cause) => ("ERROR", Some(cause.clone())),
            Progress::Skipped(report) => (report.verdict.name(), Some("skipped: unchanged".to_owned())),
            Progress::Judged(report) => (report.verdict.name(), None),
        };
        let notes = remark.into_iter().chain(progress.report().into_iter().flat_map(Report::notes));
        let mut notes = notes.map(|note| clip(&note, 2 * LINE_COLUMNS));

        lines.push([task.name.clone(), verdict.to_owned(), notes.next().unwrap_or_default()]);
        lines.extend(notes.map(|note| [String::new(), String::new(), note]));
    }
    align("", lines)
}
