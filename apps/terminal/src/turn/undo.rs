//! `/undo`: taking back the last turn, and what its file tools did on this computer.

use anyhow::{Context, Result};
use futures::TryStreamExt;
use turnlog_client::v1::{ListRunsRequest, RewindRequest, Run};
use turnlog_command_line::display::text::{counted, one_line};
use turnlog_command_line::output;
use uuid::Uuid;

use super::tools::change_list;
use super::{Conversation, insist};

impl Conversation {
    /// The turn goes first, since the server may refuse that, and then the files must stay as the model knows them.
    pub async fn undo(&self) -> Result<()> {
        let Some(Run { run_id, .. }) = self.last_standing_run().await? else {
            output::note("There is nothing to undo.");
            return Ok(());
        };

        let (session_id, list) = (self.session_id.clone(), change_list(&self.session_id, &run_id));
        let request = RewindRequest {
            session_id,
            run_id,
            idempotency_key: Uuid::new_v4().to_string(),
            items: Vec::new(),
        };
        insist(|| async { self.client.control().rewind(request.clone()).await }).await?;
        output::note("The last turn is taken back.");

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

    async fn last_standing_run(&self) -> Result<Option<Run>> {
        if self.client.find_session(&self.session_id).await?.is_none() {
            return Ok(None);
        }
        let request =
            ListRunsRequest { session_id: self.session_id.clone(), newest_first: true, ..Default::default() };
        let mut standing =
            self.client.list_runs(request).try_filter(|run| std::future::ready(run.rewind_seq == 0));
        Ok(standing.try_next().await?)
    }
}
