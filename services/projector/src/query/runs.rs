//! A session's runs. The reducer keeps their records with the log, so these are never behind.

use turnlog_access::Reader;
use turnlog_core::{Fault, Reason, SessionKey, check_id};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{ListRunsRequest, ListRunsResponse, Run};
use turnlog_store::StoredSession;

use super::seq_page;
use crate::Projector;

impl Projector {
    pub(crate) async fn run(&self, key: &SessionKey, run_id: &str) -> Result<Run, Fault> {
        check_id("run_id", run_id)?;
        let session = self.journal.session(key).await?.session;

        let run = self.host.store.find_runs(session, &[run_id]).await?.pop().and_then(|record| record.run);
        run.ok_or_else(|| Reason::NotFound.because(format!("session {:?} has no run {run_id:?}", key.id())))
    }

    /// Like [`Projector::run`], with the mark of a rewind that took it back.
    pub(crate) async fn marked_run(&self, reader: &Reader, run_id: &str) -> Result<Run, Fault> {
        let mut runs = [self.run(&reader.key, run_id).await?];
        self.mark_rewound(reader, &self.journal.session(&reader.key).await?, &mut runs).await?;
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
        self.mark_rewound(reader, &stored, &mut runs).await?;
        let next_page_token = tokens.after(runs.last().filter(|_| page.has_more).map(|run| run.first_seq));
        Ok(ListRunsResponse { runs, next_page_token })
    }

    async fn mark_rewound(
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
