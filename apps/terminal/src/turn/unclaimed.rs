//! Telling the person that nobody has taken up their run, which would otherwise look like a slow model.

use std::time::Duration;

use turnlog_client::Client;
use turnlog_client::v1::{GetRunRequest, WaitKind};
use turnlog_command_line::output;

/// A runner that is there claims a run in far less.
const PATIENCE: Duration = Duration::from_secs(3);

/// Ends once the run has been seen to wait for a worker, and the person has been told.
pub async fn report(client: &Client, session_id: &str, run_id: &str) {
    loop {
        tokio::time::sleep(PATIENCE).await;

        let request = GetRunRequest { session_id: session_id.to_owned(), run_id: run_id.to_owned() };
        // A queued message has no run yet, and an outage is not this module's to tell.
        let run = client.sessions().get_run(request).await.ok().and_then(|found| found.into_inner().run);

        let unhindered = run.filter(|run| run.pending_interactions.is_empty());
        if unhindered.and_then(|run| run.wait).is_some_and(|wait| wait.kind() == WaitKind::Worker) {
            return output::note(
                "Nothing has claimed the run yet. Is `turnlog serve agent-runner` running, or the agent's own worker?",
            );
        }
    }
}
