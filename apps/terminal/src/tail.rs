//! `turnlog tail`: a session as it happens.

use anyhow::Result;
use clap::Args;
use futures::TryStreamExt;
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, Session, SessionStatus};
use turnlog_command_line::connection::Connection;
use turnlog_command_line::output;

use crate::transcript::Printer;

const EXAMPLES: &str = "\
Examples:
  turnlog tail SESSION
  turnlog tail SESSION --until-idle
  turnlog tail SESSION --json --after 120 | jq .seq";

/// Show a session, and follow it until it ends or Ctrl-C
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Tail {
    /// The session's id. It need not exist yet
    session: String,

    /// Show only what follows the event with this seq
    #[arg(long, value_name = "SEQ", default_value_t = 0)]
    after: u64,

    /// Stop when no run is running
    #[arg(long)]
    until_idle: bool,

    /// Print each event as a line of proto3 JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

impl Tail {
    /// Runs the command.
    pub async fn run(self) -> Result<()> {
        let mut transcript = Printer::default();
        let result = self.follow(&mut transcript).await;
        result.and(output::write(transcript.end_line()))
    }

    async fn follow(&self, transcript: &mut Printer) -> Result<()> {
        let client = self.connection.client()?;
        let session = self.find(&client).await?;
        let head_seq = session.as_ref().map_or(0, |session| session.head_seq);
        let mut last_seq = session.and_then(|session| self.last_seq(&session));
        if last_seq == Some(self.after) {
            return Ok(());
        }

        // A transcript needs the events before the cursor too, to know whose text goes on after it.
        let from_seq = if self.json || self.after > head_seq { self.after } else { 0 };
        let mut events = client.subscribe(&self.session, from_seq);

        while let Some(event) = events.try_next().await? {
            let event = client.fill_event(event).await?;
            if self.json {
                output::json(&event)?;
            } else if event.seq <= self.after {
                transcript.skip(&event);
            } else {
                output::write(transcript.show(&event))?;
            }

            if self.until_idle && last_seq.is_none() && event.seq > head_seq && stops_run(&event) {
                last_seq = self.last_seq(&client.get_session(&self.session).await?);
            }
            if last_seq == Some(event.seq) {
                break;
            }
        }
        Ok(())
    }

    async fn find(&self, client: &Client) -> Result<Option<Session>> {
        if self.after > 0 {
            return Ok(Some(client.get_session(&self.session).await?));
        }

        let session = client.find_session(&self.session).await?;
        if session.is_none() {
            output::note(format!("Waiting for the session {}, which does not exist yet.", self.session));
        }
        Ok(session)
    }

    /// The seq at which to stop, if the session as it stands gives one.
    fn last_seq(&self, session: &Session) -> Option<u64> {
        let status = session.status();
        let stops = status == SessionStatus::Ended || (self.until_idle && status == SessionStatus::Idle);
        stops.then_some(session.head_seq)
    }
}

fn stops_run(event: &Event) -> bool {
    event.ends_run() || matches!(event.body, Some(Body::RunInterrupted(_)))
}
