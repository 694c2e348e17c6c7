//! `turnlog export --all`: many sessions, one after another.

use std::collections::HashSet;

use anyhow::{Context, Result};
use clap::Args;
use futures::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use turnlog_client::v1::{ListSessionsRequest, RunFilter, SearchRunsRequest, SessionFilter};
use turnlog_client::{Client, Code};
use turnlog_command_line::display::text::counted;
use turnlog_command_line::filter::Filter;
use turnlog_command_line::output;
use turnlog_command_line::run_filter::RunChoice;

use crate::export::print;

/// How many exports are begun ahead of the one that is being printed.
const AHEAD: usize = 4;

/// Which sessions: those that meet their own filters, and have a run that meets the others.
#[derive(Args)]
pub(crate) struct Selection {
    #[command(flatten)]
    filter: Filter,

    #[command(flatten)]
    choice: RunChoice,
}

impl Selection {
    pub fn is_everything(&self) -> Result<bool> {
        Ok(self.sessions()? == SessionFilter::default() && !self.chooses_runs())
    }

    pub async fn export(&self, client: &Client, format: &str) -> Result<()> {
        turnlog_views::format(format).map_err(|fault| anyhow::anyhow!(fault.message))?;
        let with_runs = self.sessions_with_runs(client).await?;
        let request =
            ListSessionsRequest { filter: Some(self.sessions()?), page_size: u32::MAX, ..Default::default() };
        let is_chosen = |session_id: &String| with_runs.as_ref().is_none_or(|ids| ids.contains(session_id));

        let begin = async |session_id: String| {
            let mut chunks =
                client.export(&session_id, format).try_filter(|chunk| std::future::ready(!chunk.is_empty()));
            Ok((session_id, chunks.try_next().await, chunks))
        };
        let session_ids = client.list_sessions(request).map_ok(|session| session.session_id);
        let mut exports =
            session_ids.try_filter(|id| std::future::ready(is_chosen(id))).map_ok(begin).try_buffered(AHEAD);

        let progress =
            ProgressBar::no_length().with_style(ProgressStyle::with_template("{pos} sessions, {elapsed}")?);
        let mut empty_count = 0;
        while let Some((session_id, first, rest)) = exports.try_next().await? {
            let failed = || format!("cannot export {session_id:?}");
            match first {
                // It has been deleted since it was listed.
                Err(error) if error.code() == Code::NotFound => continue,
                Err(error) => return Err(error).with_context(failed),
                Ok(None) => empty_count += 1,
                Ok(Some(first)) => {
                    print(stream::iter([Ok(first)]).chain(rest).boxed()).await.with_context(failed)?;
                    progress.inc(1);
                }
            }
        }

        progress.finish_and_clear();
        output::note(format!("Exported {}.", counted(progress.position(), "session")));
        if empty_count > 0 {
            output::note(format!(
                "Left out {} with nothing in this format.",
                counted(empty_count, "session")
            ));
        }
        Ok(())
    }

    fn sessions(&self) -> Result<SessionFilter> {
        Ok(SessionFilter { created: self.filter.times(), ..self.filter.sessions()? })
    }

    fn chooses_runs(&self) -> bool {
        self.choice.runs(SessionFilter::default()) != RunFilter::default()
    }

    async fn sessions_with_runs(&self, client: &Client) -> Result<Option<HashSet<String>>> {
        if !self.chooses_runs() {
            return Ok(None);
        }
        let filter = Some(self.choice.runs(SessionFilter { agent: String::new(), ..self.sessions()? }));
        let runs =
            client.search_runs(SearchRunsRequest { filter, page_size: u32::MAX, ..Default::default() });
        let runs = runs.try_filter(|found| {
            std::future::ready(found.run.as_ref().is_some_and(|run| run.rewind_seq == 0))
        });
        Ok(Some(runs.map_ok(|found| found.session_id).try_collect().await?))
    }
}
