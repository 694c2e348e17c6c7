//! A session's runs. The reducer keeps their records with the log, so these are never behind.

use turnlog_core::{Fault, Reason, SessionKey, check_id};
use turnlog_proto::v1::{ListRunsRequest, ListRunsResponse, Run};

use super::Paging;
use crate::Projector;

impl Projector {
    pub(crate) async fn run(&self, key: &SessionKey, run_id: &str) -> Result<Run, Fault> {
        check_id("run_id", run_id)?;
        let session = self.journal.session(key).await?.session;

        let run = self.host.store.find_runs(session, &[run_id]).await?.pop().and_then(|record| record.run);
        run.ok_or_else(|| Reason::NotFound.because(format!("session {:?} has no run {run_id:?}", key.id())))
    }

    pub(crate) async fn runs(
        &self,
        key: &SessionKey,
        request: &ListRunsRequest,
    ) -> Result<ListRunsResponse, Fault> {
        let paging = Paging::new("runs", request.page_size, &request.page_token, request.newest_first)?;
        let session = self.journal.session(key).await?.session;

        let page = self.host.store.list_runs(session, paging.page).await?;
        let runs: Vec<Run> = page.rows.into_iter().filter_map(|record| record.run).collect();
        let next_page_token =
            paging.next_token(runs.last().filter(|_| page.has_more).map(|run| run.first_seq));
        Ok(ListRunsResponse { runs, next_page_token })
    }
}
