//! `/undo`: taking back the last turn, and what its file tools did on this computer.

use std::future::ready;

use anyhow::{Context, Result};
use futures::TryStreamExt;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, ListEventsRequest, ListRunsRequest, RewindRequest, Run};
use turnlog_command_line::display::text::{counted, one_line};
use turnlog_command_line::output;
use uuid::Uuid;

use super::tools::change_list;
use super::{Conversation, with_retries};

impl Conversation {
    /// The turn goes first, since the server may refuse that, and then the files must stay as the model knows them.
    pub async fn undo(&self) -> Result<()> {
        let Some(Run { run_id, first_seq, last_seq, .. }) = self.last_standing_run().await? else {
            output::note("There is nothing to undo.");
            return Ok(());
        };

        let (session_id, list) = (self.session_id.clone(), change_list(&self.session_id, &run_id));
        if self.attendant.tools.workspace.has_changes_elsewhere(&list) {
            output::note("The last turn changed files in another folder. Use /undo there.");
            return Ok(());
        }
        if self
            .events_after(last_seq)
            .try_any(|event| ready(matches!(event.body, Some(Body::ContextCleared(_)))))
            .await?
        {
            output::note("There is nothing to undo since /new.");
            return Ok(());
        }
        let is_compaction = matches!(
            self.events_after(first_seq - 1).try_next().await?.and_then(|event| event.body),
            Some(Body::RunStarted(start)) if start.assignment.as_ref().is_some_and(|assignment| assignment.compact_only)
        );

        let request = RewindRequest {
            session_id,
            run_id,
            idempotency_key: Uuid::new_v4().to_string(),
            items: Vec::new(),
        };
        with_retries(|| async { self.client.control().rewind(request.clone()).await }).await?;
        output::note(if is_compaction {
            "The compaction is taken back."
        } else {
            "The last turn is taken back."
        });

        let undone =
            self.attendant.tools.workspace.undo(&list).context("its changes to files cannot be undone")?;
        for path in undone.restored {
            output::note(format!("Undid the change to {}.", one_line(&path)));
        }
        for (path, cause) in undone.left {
            output::note(format!("Left {} as it is: {cause}.", one_line(&path)));
        }
        if undone.command_count > 0 {
            output::note(format!(
                "It also ran {}, whose effects stand.",
                counted(undone.command_count, "command")
            ));
        }
        Ok(())
    }

    fn events_after(&self, after_seq: u64) -> turnlog_client::Stream<Event> {
        self.client.list_events(ListEventsRequest {
            session_id: self.session_id.clone(),
            after_seq,
            ..Default::default()
        })
    }

    async fn last_standing_run(&self) -> Result<Option<Run>> {
        if self.client.find_session(&self.session_id).await?.is_none() {
            return Ok(None);
        }
        let request =
            ListRunsRequest { session_id: self.session_id.clone(), newest_first: true, ..Default::default() };
        let mut standing = self.client.list_runs(request).try_filter(|run| ready(run.rewind_seq == 0));
        Ok(standing.try_next().await?)
    }
}
