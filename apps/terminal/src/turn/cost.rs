//! What a conversation has cost.

use std::time::Duration;

use anyhow::Result;
use futures::TryStreamExt;
use turnlog_client::v1::{ListRunsRequest, Usage};
use turnlog_command_line::display::usage::summarize_usage;
use turnlog_command_line::output;

use super::Conversation;

/// The line after a turn is not worth a wait for the server.
const PATIENCE: Duration = Duration::from_secs(2);

impl Conversation {
    /// The tokens and the cost of the last turn and of the session, unless none were reported.
    pub async fn cost(&self) -> Result<Option<String>> {
        let session = self.client.find_session(&self.session_id).await?;
        let Some(whole) =
            session.and_then(|session| session.usage).filter(|usage| *usage != Usage::default())
        else {
            return Ok(None);
        };

        let session_id = self.session_id.clone();
        let request = ListRunsRequest { session_id, newest_first: true, page_size: 1, ..Default::default() };
        let last =
            self.client.list_runs(request).try_next().await?.and_then(|run| run.usage).unwrap_or_default();
        Ok(Some(format!("Last turn: {}. Session: {}.", summarize_usage(last), summarize_usage(whole))))
    }

    pub(super) async fn tell_cost(&self) {
        if let Ok(Ok(Some(cost))) = tokio::time::timeout(PATIENCE, self.cost()).await {
            output::note(cost);
        }
    }
}
