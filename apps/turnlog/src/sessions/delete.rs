//! `turnlog sessions delete`.

use anyhow::Result;
use clap::Args;
use turnlog_client::Client;
use turnlog_command_line::consent::Consent;
use turnlog_command_line::output;

/// Delete a session with its files and its workspace, for good
///
/// Its runs stop and its viewers are told. Its forks stay.
#[derive(Args)]
pub struct DeleteSession {
    /// The session's id
    session: String,

    #[command(flatten)]
    consent: Consent,
}

impl DeleteSession {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let session = self.session;
        self.consent.require(&format!("delete the session {session} for good")).await?;
        let deleted = client.delete_session(&session).await?;

        output::note(match deleted.already_deleted {
            true => format!("The session {session} had already been deleted."),
            false => format!("Deleted the session {session}."),
        });
        if json { output::json(&deleted) } else { Ok(()) }
    }
}
