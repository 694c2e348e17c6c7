//! What an import tells its caller, as it goes and at the end.

use tokio::sync::mpsc;
use tonic::Status;
use turnlog_core::Fault;
use turnlog_proto::v1::import_response::News;
use turnlog_proto::v1::{ImportProblem, ImportSummary};
use turnlog_sources::Reader;

const LISTED_PROBLEMS: usize = 100;
/// A message may quote its input, and a hundred of them must fit in one response.
const PROBLEM_BYTES: usize = 2_048;
/// The kind under which the summary counts events that were left out because of a problem.
const AFTER_A_PROBLEM: &str = "after_a_problem";

/// And that under which it counts those that were left out because an earlier release stored others.
const OUTDATED: &str = "differs_from_earlier_import";

/// What became of some events of one session.
#[derive(Default)]
pub(super) struct Tally {
    pub session_id: String,
    /// These are the first that the session has taken from this import.
    pub is_first: bool,
    pub stored: u64,
    pub duplicates: u64,
    pub dropped: u64,
    /// Those that differ from what an earlier release stored.
    pub outdated: u64,
    /// A replacement would give the session more.
    pub lacks_content: bool,
    pub problems: Vec<(u64, Fault)>,
}

pub(super) struct Report {
    news: mpsc::Sender<Result<News, Status>>,
    summary: ImportSummary,
}

impl Report {
    pub fn new(news: mpsc::Sender<Result<News, Status>>) -> Report {
        Report { news, summary: ImportSummary::default() }
    }

    pub fn caller_gone(&self) -> impl Future<Output = ()> + use<> {
        let news = self.news.clone();
        async move { news.closed().await }
    }

    pub async fn add(&mut self, tally: Tally) {
        self.summary.stored_count += tally.stored;
        self.summary.duplicate_count += tally.duplicates;
        for (kind, count) in [(AFTER_A_PROBLEM, tally.dropped), (OUTDATED, tally.outdated)] {
            if count > 0 {
                *self.summary.skipped.entry(kind.to_owned()).or_default() += count;
            }
        }
        if tally.lacks_content && !self.summary.outdated_session_ids.contains(&tally.session_id) {
            self.summary.outdated_session_ids.push(tally.session_id.clone());
        }

        if tally.is_first {
            self.summary.session_ids.push(tally.session_id.clone());
            self.tell(Ok(News::SessionId(tally.session_id.clone()))).await;
        }
        for (line, fault) in tally.problems {
            self.problem(line, &tally.session_id, fault).await;
        }
    }

    pub async fn problem(&mut self, line: u64, session_id: &str, Fault { reason, mut message, .. }: Fault) {
        message.truncate(message.floor_char_boundary(PROBLEM_BYTES));
        let problem =
            ImportProblem { line, reason: reason.name().to_owned(), message, session_id: session_id.into() };

        self.summary.problem_count += 1;
        if self.summary.problems.len() < LISTED_PROBLEMS {
            self.summary.problems.push(problem.clone());
        }
        self.tell(Ok(News::Problem(problem))).await;
    }

    pub async fn finish(mut self, reader: Reader, ending: Result<(), Status>) {
        let mut summary = std::mem::take(&mut self.summary);
        summary.source = reader.source().unwrap_or_default().to_owned();
        summary.skipped.extend(reader.skipped().clone());
        summary.problems.sort_by_key(|problem| problem.line);

        self.tell(ending.map(|()| News::Summary(summary))).await;
    }

    async fn tell(&self, news: Result<News, Status>) {
        // The import notices by itself when its caller has gone.
        self.news.send(news).await.ok();
    }
}
