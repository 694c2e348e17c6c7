//! `turnlog sessions show`: where a session stands, and what each of its runs waits for.

use anyhow::Result;
use clap::Args;
use futures::{StreamExt, TryStreamExt};
use serde_json::json;
use turnlog_client::v1::{
    ListMessagesRequest, ListRunsRequest, Message, Run, RunStatus, Session, SessionStatus, Wait, WaitKind,
};
use turnlog_client::{Client, Stream};
use turnlog_command_line::display::entry::{self, describe_error};
use turnlog_command_line::display::text::{LINE_COLUMNS, clip, counted, joined, one_line, word};
use turnlog_command_line::display::usage::describe_usage;
use turnlog_command_line::display::{table, time};
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions show SESSION
  turnlog sessions show SESSION --messages 100
  turnlog sessions show SESSION --json | jq '.runs[].status'";

/// Show a session, its runs and its recent history
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Show {
    /// The session's id
    session: String,

    /// How many of the newest runs to show. Older ones that are running show too
    #[arg(long, value_name = "COUNT", default_value_t = 5)]
    runs: usize,

    /// How many of the newest messages to show
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    messages: u32,

    /// Show the session and its history as they stood just after this event, without the runs
    #[arg(long, value_name = "SEQ", conflicts_with = "runs", value_parser = clap::value_parser!(u64).range(1..))]
    at: Option<u64>,

    /// Also show the messages that a rewind took back
    #[arg(long)]
    rewound: bool,
}

impl Show {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let session = client.get_session_at(&self.session, self.at.unwrap_or(0)).await?;
        let (runs, messages) = tokio::try_join!(self.runs(client, &session), self.messages(client))?;
        if json {
            return output::json(&json!({ "session": session, "runs": runs, "messages": messages }));
        }

        let mut page = fields("", session_fields(&session));
        for run in &runs {
            page += &format!("\nRun {}\n{}", one_line(&run.run_id), fields("  ", run_fields(run)));
        }
        if let hidden @ 1.. = session.run_count.saturating_sub(runs.len() as u64)
            && self.at.is_none()
        {
            page +=
                &format!("\n`--runs {}` shows {} too.\n", session.run_count, counted(hidden, "older run"));
        }

        if !messages.is_empty() {
            page += &format!("\nRecent history\n{}", table::align("  ", messages.iter().map(history_row)));
        } else if self.messages > 0 {
            page += "\nThere are no messages yet.\n";
        }
        output::write(page)
    }

    async fn runs(&self, client: &Client, session: &Session) -> Result<Vec<Run>> {
        if self.at.is_some() {
            return Ok(Vec::new());
        }

        let request =
            ListRunsRequest { session_id: self.session.clone(), newest_first: true, ..Default::default() };
        // A stuck run may be of any age, so all the runs of a busy session are looked at.
        let depth = if is_running(session) { usize::MAX } else { self.runs };

        let shown = client.list_runs(request).take(depth).enumerate().filter_map({
            let newest = self.runs;
            move |(age, run)| async move {
                run.map(|run| (age < newest || run.status() == RunStatus::Running).then_some(run)).transpose()
            }
        });
        oldest_first(shown.boxed()).await
    }

    async fn messages(&self, client: &Client) -> Result<Vec<Message>> {
        let request = ListMessagesRequest {
            session_id: self.session.clone(),
            page_size: self.messages,
            at_seq: self.at.unwrap_or(0),
            newest_first: true,
            include_rewound: self.rewound,
            ..Default::default()
        };
        oldest_first(client.list_messages(request).take(self.messages as usize).boxed()).await
    }
}

fn is_running(session: &Session) -> bool {
    matches!(session.status(), SessionStatus::Busy | SessionStatus::Waiting)
}

async fn oldest_first<T>(newest_first: Stream<T>) -> Result<Vec<T>> {
    let mut entries: Vec<T> = newest_first.try_collect().await?;
    entries.reverse();
    Ok(entries)
}

type Field = (&'static str, String);

/// Names and their values, less those that have none.
fn fields(indent: &str, fields: Vec<Field>) -> String {
    let stated = fields.into_iter().filter(|(_, value)| !value.is_empty());
    table::align(indent, stated.map(|(name, value)| [name.to_owned(), value]))
}

fn session_fields(session: &Session) -> Vec<Field> {
    let labels = session.labels.iter().map(|(name, value)| format!("{name}={value}"));
    let origin =
        session.forked_from.as_ref().map(|origin| format!("{} at seq {}", origin.session_id, origin.seq));
    vec![
        ("Session", session.session_id.clone()),
        ("Title", session.title.clone()),
        ("Status", word(session.status().as_str_name())),
        ("Agent", session.agent.clone()),
        ("Framework", session.framework.clone()),
        ("End user", session.end_user.clone()),
        ("Labels", joined(", ", labels)),
        ("Forked from", origin.unwrap_or_default()),
        ("Created", time::moment(session.create_time)),
        ("Updated", time::moment(session.update_time)),
        ("Log", format!("{}, {}", counted(session.head_seq, "event"), counted(session.run_count, "run"))),
        ("Usage", describe_usage(session.usage.unwrap_or_default())),
    ]
}

fn run_fields(run: &Run) -> Vec<Field> {
    let status = word(run.status().as_str_name());
    let lease = format!("{}, until {}", run.lease_holder, time::moment(run.lease_expire_time));

    let mut fields = vec![
        ("Status", if run.discarded { format!("{status}, its answer discarded") } else { status }),
        ("Taken back", if run.rewind_seq > 0 { format!("at seq {}", run.rewind_seq) } else { String::new() }),
        ("Task", word(run.task_status().as_str_name())),
        ("Reason", run.reason.clone()),
        ("Error", clip(&run.error.as_ref().map(describe_error).unwrap_or_default(), 4 * LINE_COLUMNS)),
        ("Agent", run.agent.clone()),
        ("Started", time::moment(run.start_time)),
        ("Took", time::between(run.start_time, run.end_time)),
        ("Waits for", run.wait.as_ref().map(describe_wait).unwrap_or_default()),
        ("Deadline", time::moment(run.wait.and_then(|wait| wait.deadline_time))),
        ("Lease", if run.lease_holder.is_empty() { String::new() } else { lease }),
        ("Usage", describe_usage(run.usage.unwrap_or_default())),
        ("Trace", run.trace_id.clone()),
    ];
    fields.extend(run.pending_interactions.iter().map(|pending| {
        let name = format!("{} {}", word(pending.kind().as_str_name()), pending.interaction_id);
        let label = if pending.staff_only { "For staff" } else { "Pending" };
        (label, joined(": ", [name, clip(&pending.prompt, LINE_COLUMNS)]))
    }));
    let described = run.feedback.iter().map(entry::describe_feedback);
    fields.extend(described.map(|feedback| ("Feedback", clip(&feedback, 4 * LINE_COLUMNS))));
    fields
}

fn describe_wait(wait: &Wait) -> String {
    let awaited = match wait.kind() {
        WaitKind::Producer => "its producer's next event",
        WaitKind::Interaction => "an answer (`turnlog sessions answer`)",
        WaitKind::Tool => "a tool's result",
        WaitKind::Worker => "a worker to claim it",
        WaitKind::Unspecified => "something",
    };
    format!("{awaited}, since {}", time::moment(wait.since_time))
}

fn history_row(message: &Message) -> [String; 3] {
    let nesting = if message.scope_id.is_empty() || message.scope.is_some() { "" } else { "> " };
    let mark = if message.rewind_seq > 0 { " (taken back)" } else { "" };
    [message.seq.to_string(), format!("{nesting}{}{mark}", entry::label(message)), entry::summary(message)]
}
