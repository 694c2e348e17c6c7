//! `turnlog sessions fork`.

use anyhow::Result;
use clap::Args;
use turnlog_client::Client;
use turnlog_client::v1::ForkRequest;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions fork SESSION
  turnlog sessions fork SESSION second-try --at 42";

/// Copy a session up to a seq into a new one, and print its id
///
/// In the copy, open runs are canceled and queued input is withdrawn. At the last seq of a run, the copy has no later run.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fork {
    /// The session to copy
    session: String,

    /// An id that no session has [default: a random one]
    new_session: Option<String>,

    /// The last event to copy [default: the newest]
    #[arg(long, value_name = "SEQ", value_parser = clap::value_parser!(u64).range(1..))]
    at: Option<u64>,

    /// Makes the command safe to run again: with the same key, it gives the same fork
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
}

impl Fork {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let request = ForkRequest {
            session_id: self.session,
            at_seq: self.at.unwrap_or(0),
            new_session_id: self.new_session.unwrap_or_default(),
            idempotency_key: self.idempotency_key.unwrap_or_default(),
        };
        let forked = client.fork(request).await?;

        if let Some(origin) = &forked.forked_from {
            output::note(format!("Forked {} at seq {}.", origin.session_id, origin.seq));
        }
        if json { output::json(&forked) } else { output::line(&forked.session_id) }
    }
}
