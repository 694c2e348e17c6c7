//! `turnlog users`: one person's data, to hand over or to erase.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use futures::{TryStreamExt, future};
use serde::Serialize;
use serde_json::json;
use turnlog_client::v1::artifact::Location;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    Artifact, DeleteEndUserRequest, ListBudgetsRequest, ListEventsRequest, ListMessagesRequest,
    ListNotesRequest, ListRunsRequest, ListSecretsRequest, ListUsageRequest, NoteFilter, SessionFilter,
    UsageDimension,
};
use turnlog_client::{Client, Stream};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::consent::Consent;
use turnlog_command_line::display::text::counted;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog users export ada > ada.jsonl
  turnlog users delete ada --yes";

/// Export or erase all of an end user's data
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Users {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// Print all that is stored of an end user, as JSON Lines
    ///
    /// Each line has one of these: a session, a run with its feedback, a message, an event, a file, a note, a budget, the name of a secret,
    /// or a sum of usage.
    Export {
        /// The end user
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        name: String,
    },
    /// Erase an end user for good
    ///
    /// Their sessions go, with the forks, files, notes and feedback of those, and their tokens end. Their usage stays in
    /// the totals, under no name.
    Delete {
        /// The end user
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        name: String,

        #[command(flatten)]
        consent: Consent,
    },
}

impl Users {
    pub async fn run(self) -> Result<()> {
        let client = self.remote.connection.client()?;

        match self.action {
            Action::Export { name } => export(&client, &name).await,
            Action::Delete { name, consent } => {
                consent
                    .require(&format!("erase the end user {name} and all their sessions for good"))
                    .await?;
                delete(&client, name, self.remote.json).await
            }
        }
    }
}

async fn delete(client: &Client, end_user: String, json: bool) -> Result<()> {
    let deleted = client.admin().delete_end_user(DeleteEndUserRequest { end_user }).await?.into_inner();

    output::note(match deleted.session_count {
        0 => "That end user has no session, so check the name. Anything else under it has been deleted."
            .to_owned(),
        count => format!("Deleted the end user, with {}.", counted(count, "session")),
    });
    if !deleted.erased {
        output::note("Their rows are still being erased. The same command tells when that is done.");
    }
    if json { output::json(&deleted) } else { Ok(()) }
}

async fn export(client: &Client, name: &str) -> Result<()> {
    let end_user = || name.to_owned();
    // This needs the widest scope, so a key that lacks it is refused before any line is printed.
    let secrets =
        client.admin().list_secrets(ListSecretsRequest { end_user: end_user() }).await?.into_inner().secrets;

    let session_ids: Vec<String> = client.list_end_user_sessions(name).try_collect().await?;
    for session_id in &session_ids {
        export_session(client, session_id, name).await?;
    }

    let notes = ListNotesRequest {
        filter: Some(NoteFilter { end_user: end_user(), ..Default::default() }),
        ..Default::default()
    };
    let usage = ListUsageRequest {
        filter: Some(SessionFilter { end_user: end_user(), ..Default::default() }),
        group_by: [UsageDimension::Day, UsageDimension::Model, UsageDimension::Session].map(i32::from).into(),
        ..Default::default()
    };
    let line_count = print_all("note", client.list_notes(notes)).await?
        + print_all("usage", client.list_usage(usage)).await?
        + print_all("secret", Box::pin(futures::stream::iter(secrets.into_iter().map(Ok)))).await?;

    let budgets = client.list_budgets(ListBudgetsRequest { page_size: u32::MAX, ..Default::default() });
    let name = end_user();
    let own = Box::pin(budgets.try_filter(move |budget| future::ready(budget.end_user == name)));
    let line_count = line_count + print_all("budget", own).await?;

    // A name that is misspelt must not give an empty file in silence.
    ensure!(line_count > 0 || !session_ids.is_empty(), "nothing is stored of the end user {:?}", end_user());

    output::note(format!("Exported {}.", counted(session_ids.len() as u64, "session")));
    Ok(())
}

async fn export_session(client: &Client, id: &str, name: &str) -> Result<()> {
    let Some(session) = client.find_session(id).await? else { return Ok(()) };
    let at_seq = last_own_seq(client, id, name).await?.unwrap_or(session.head_seq);
    output::json(&json!({ "session": client.get_session_at(id, at_seq).await? }))?;

    let mut runs = client.list_runs(ListRunsRequest { session_id: id.into(), ..Default::default() });
    while let Some(run) = runs.try_next().await?.filter(|run| run.first_seq <= at_seq) {
        output::json(&json!({ "sessionId": id, "run": run }))?;
    }

    let request =
        ListMessagesRequest { session_id: id.into(), at_seq, include_rewound: true, ..Default::default() };
    let mut messages = client.list_messages(request);
    while let Some(message) = messages.try_next().await? {
        output::json(&json!({ "sessionId": id, "message": message }))?;
    }

    let mut events = client.list_events(ListEventsRequest { session_id: id.into(), ..Default::default() });
    let mut blob_ids = BTreeSet::new();
    while let Some(event) = events.try_next().await?.filter(|event| event.seq <= at_seq) {
        let event = client.fill_event(event).await?;
        blob_ids.extend(event.blob_ids().map(str::to_owned));
        output::json(&json!({ "sessionId": id, "event": event }))?;
    }

    for blob_id in blob_ids {
        let location = Some(Location::Content(client.blob(&blob_id).await?));
        let file = Artifact { location, ..Artifact::default() };
        output::json(&json!({ "sessionId": id, "blobId": blob_id, "file": file }))?;
    }
    Ok(())
}

/// The seq before a session became somebody else's for good, if it did. What follows is that person's data.
async fn last_own_seq(client: &Client, id: &str, name: &str) -> Result<Option<u64>> {
    let mut events = client.list_events(ListEventsRequest { session_id: id.into(), ..Default::default() });
    let (mut was_theirs, mut last_seq) = (false, None);

    while let Some(event) = events.try_next().await? {
        match event.body {
            Some(Body::SessionUpdated(update)) if update.end_user() == name => {
                (was_theirs, last_seq) = (true, None)
            }
            Some(Body::SessionUpdated(update)) if was_theirs && !update.end_user().is_empty() => {
                last_seq.get_or_insert(event.seq - 1);
            }
            _ => {}
        }
    }
    Ok(last_seq)
}

/// Prints each value under a name, and counts them.
async fn print_all(name: &str, mut values: Stream<impl Serialize>) -> Result<u64> {
    let mut count = 0;
    while let Some(value) = values.try_next().await? {
        output::json(&json!({ name: value }))?;
        count += 1;
    }
    Ok(count)
}
