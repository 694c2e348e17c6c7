//! A session's runs. The reducer keeps their records with the log, so these are never behind.

use prost::Message;
use turnlog_access::Reader;
use turnlog_core::{Fault, Reason, SessionKey, check_id};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{ListRunsRequest, ListRunsResponse, Run};
use turnlog_store::StoredSession;

use super::{PAGE_BYTES, seq_page, trim_to_fit};
use crate::Projector;

/// Their feedback takes 10 MiB at most.
const RUNS_PER_FEEDBACK_QUERY: usize = 20;

impl Projector {
    pub(crate) async fn run(&self, key: &SessionKey, run_id: &str) -> Result<Run, Fault> {
        check_id("run_id", run_id)?;
        let session = self.journal.session(key).await?.session;

        let run = self.host.store.find_runs(session, &[run_id]).await?.pop().and_then(|record| record.run);
        run.ok_or_else(|| Reason::NotFound.because(format!("session {:?} has no run {run_id:?}", key.id())))
    }

    /// Like [`Projector::run`], with its feedback, and the mark of a rewind that took it back.
    pub(crate) async fn marked_run(&self, reader: &Reader, run_id: &str) -> Result<Run, Fault> {
        let mut runs = [self.run(&reader.key, run_id).await?];
        self.annotate(reader, &self.journal.session(&reader.key).await?, &mut runs).await?;
        let [run] = runs;
        Ok(run)
    }

    pub(crate) async fn runs(
        &self,
        reader: &Reader,
        request: &ListRunsRequest,
    ) -> Result<ListRunsResponse, Fault> {
        let question = ListRunsRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let tokens = PageTokens::new("runs", &question);
        let page = seq_page(&tokens, request.page_size, &request.page_token, request.newest_first)?;
        let stored = self.journal.session(&reader.key).await?;

        let page = self.host.store.list_runs(stored.session, page).await?;
        let mut runs: Vec<Run> = page.rows.into_iter().filter_map(|record| record.run).collect();
        self.annotate(reader, &stored, &mut runs).await?;
        let has_more = trim_to_fit(&mut runs) || page.has_more;
        let next_page_token = tokens.after(runs.last().filter(|_| has_more).map(|run| run.first_seq));
        Ok(ListRunsResponse { runs, next_page_token })
    }

    /// Adds what only the read models know of runs. It stops at a page's worth, since the rest is trimmed off.
    async fn annotate(&self, reader: &Reader, stored: &StoredSession, runs: &mut [Run]) -> Result<(), Fault> {
        if stored.header.has_feedback {
            self.freshen(&reader.caller.work, &reader.key).await?;
            let mut size_bytes = 0;

            for runs in runs.chunks_mut(RUNS_PER_FEEDBACK_QUERY) {
                let run_ids: Vec<&str> = runs.iter().map(|run| run.run_id.as_str()).collect();
                for feedback in self.host.store.feedback(stored.session, &run_ids).await? {
                    size_bytes += feedback.encoded_len();
                    runs.iter_mut()
                        .filter(|run| run.run_id == feedback.run_id)
                        .for_each(|run| run.feedback.push(feedback.clone()));
                }
                if size_bytes > PAGE_BYTES {
                    break;
                }
            }
        }
        self.mark_rewound(reader, stored, runs).await
    }

    pub(crate) async fn mark_rewound(
        &self,
        reader: &Reader,
        stored: &StoredSession,
        runs: &mut [Run],
    ) -> Result<(), Fault> {
        if runs.iter().any(|run| run.first_seq < stored.header.rewind_seq) {
            self.freshen(&reader.caller.work, &reader.key).await?;
            self.host.store.mark_rewound_runs(stored.session, runs).await?;
        }
        Ok(())
    }
}
