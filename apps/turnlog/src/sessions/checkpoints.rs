//! `turnlog sessions checkpoints`.

use anyhow::Result;
use clap::Args;
use futures::TryStreamExt;
use turnlog_client::Client;
use turnlog_client::v1::{Checkpoint, ListCheckpointsRequest};
use turnlog_command_line::display::text::{LINE_COLUMNS, clip};
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions checkpoints SESSION
  turnlog sessions checkpoints SESSION --json | jq 'select(.resumable).reference'";

/// List the checkpoints that a session's framework saved, and whether each can be resumed
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Checkpoints {
    /// The session's id
    session: String,
}

impl Checkpoints {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let request = ListCheckpointsRequest { session_id: self.session, ..Default::default() };
        let checkpoints: Vec<Checkpoint> = client.list_checkpoints(request).try_collect().await?;

        if checkpoints.is_empty() {
            output::note("The session has no checkpoints.");
            return Ok(());
        }
        output::list(
            &checkpoints,
            json,
            ["SEQ", "CHECKPOINT", "RUN", "FRAMEWORK", "NEXT NODE", "RESUMABLE"],
            row,
        )
    }
}

fn row(checkpoint: &Checkpoint) -> [String; 6] {
    let Checkpoint { seq, checkpoint_id, run_id, framework, next_node, resumable, obstacle, .. } =
        checkpoint.clone();
    let verdict = if resumable { "yes".to_owned() } else { format!("no: {obstacle}") };
    [seq.to_string(), checkpoint_id, run_id, framework, clip(&next_node, LINE_COLUMNS), verdict]
}
