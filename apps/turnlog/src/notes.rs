//! `turnlog notes`: what a tenant's agents have saved with `remember`.

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, Subcommand};
use futures::TryStreamExt;
use turnlog_client::Client;
use turnlog_client::v1::{DeleteNotesRequest, ListNotesRequest, Note, NoteFilter, NoteScope};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::consent::Consent;
use turnlog_command_line::display::text::{clip, counted};
use turnlog_command_line::display::time;
use turnlog_command_line::output;

const TEXT_COLUMNS: usize = 80;

const EXAMPLES: &str = "\
Examples:
  turnlog notes list
  turnlog notes list --end-user ada --json
  turnlog notes delete NOTE_ID
  turnlog notes delete --end-user ada --yes";

/// List and delete the notes that agents have saved
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Notes {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// List notes, newest first. `--json` has their whole text
    List(Filter),
    /// Delete notes for good, by their ids or by a filter
    Delete(Delete),
}

#[derive(Args)]
struct Filter {
    /// Only those that this session made
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,

    /// Only those that this agent made
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    agent: Option<String>,

    /// Only those made in this end user's sessions
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    end_user: Option<String>,

    /// Only those that this workspace shares, by its name in the list
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    workspace: Option<String>,
}

const FILTER_ARGUMENTS: [&str; 5] = ["note_ids", "session", "agent", "end_user", "workspace"];

#[derive(Args)]
#[command(group(ArgGroup::new("which").args(FILTER_ARGUMENTS).arg("all").multiple(true).required(true)))]
struct Delete {
    /// The notes
    #[arg(value_name = "NOTE_ID")]
    note_ids: Vec<String>,

    #[command(flatten)]
    filter: Filter,

    /// Delete all of the tenant's notes
    #[arg(long, conflicts_with_all = FILTER_ARGUMENTS)]
    all: bool,

    #[command(flatten)]
    consent: Consent,
}

impl Notes {
    pub async fn run(self) -> Result<()> {
        let client = self.remote.connection.client()?;

        match self.action {
            Action::List(filter) => list(&client, filter.into(), self.remote.json).await,
            Action::Delete(delete) => delete.run(&client, self.remote.json).await,
        }
    }
}

impl From<Filter> for NoteFilter {
    fn from(filter: Filter) -> NoteFilter {
        NoteFilter {
            note_ids: Vec::new(),
            session_id: filter.session.unwrap_or_default(),
            agent: filter.agent.unwrap_or_default(),
            end_user: filter.end_user.unwrap_or_default(),
            workspace: filter.workspace.unwrap_or_default(),
        }
    }
}

impl Delete {
    /// Notes that are named one by one are deleted with no question, as a secret is.
    async fn run(self, client: &Client, json: bool) -> Result<()> {
        let is_by_id = !self.note_ids.is_empty();
        if !is_by_id {
            let which = if self.all { "all notes" } else { "every note that matches" };
            self.consent.require(&format!("delete {which} for good")).await?;
        }

        let filter = Some(NoteFilter { note_ids: self.note_ids, ..self.filter.into() });
        let deleted =
            client.admin().delete_notes(DeleteNotesRequest { filter, all: self.all }).await?.into_inner();
        ensure!(
            !is_by_id || deleted.deleted_count > 0,
            "there is no such note; `turnlog notes list` gives the ids"
        );

        output::note(format!("Deleted {}.", counted(deleted.deleted_count, "note")));
        if json { output::json(&deleted) } else { Ok(()) }
    }
}

async fn list(client: &Client, filter: NoteFilter, json: bool) -> Result<()> {
    let request = ListNotesRequest { filter: Some(filter), page_size: 1_000, ..Default::default() };
    let notes: Vec<Note> = client.list_notes(request).try_collect().await?;
    if notes.is_empty() {
        output::note("There are no such notes.");
        return Ok(());
    }

    output::list(&notes, json, ["NOTE", "SAVED", "SESSION", "AGENT", "SHARED WITH", "TEXT"], |note| {
        [
            note.note_id.clone(),
            time::relative(note.create_time),
            note.session_id.clone(),
            note.agent.clone(),
            shared_with(note),
            clip(&note.text, TEXT_COLUMNS),
        ]
    })
}

fn shared_with(note: &Note) -> String {
    match note.scope() {
        NoteScope::Session => "its session".to_owned(),
        NoteScope::EndUser if note.end_user.is_empty() => "an end user".to_owned(),
        NoteScope::EndUser => format!("end user {}", note.end_user),
        NoteScope::Workspace => format!("workspace {}", note.workspace),
        NoteScope::None => "nobody".to_owned(),
        NoteScope::Unspecified => String::new(),
    }
}
