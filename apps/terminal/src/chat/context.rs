//! `/new` and `/ctx`: what the model knows, and what it was sent.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use futures::TryStreamExt;
use serde_json::Value;
use turnlog_client::Code;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{ClearContextRequest, Event, ListEventsRequest, ListRunsRequest};
use turnlog_command_line::display::text::counted;
use turnlog_command_line::output;
use turnlog_model::{Conversation, EntryBody, ModelHistory};
use uuid::Uuid;

use super::Talk;
use crate::turn::with_retries;

impl Talk {
    pub(super) async fn clear(&self) -> Result<()> {
        self.tell_what_went(self.clear_context().await?).await
    }

    /// Clears the history, and gives the seq at which it did. A session that does not exist yet has none.
    pub(super) async fn clear_context(&self) -> Result<Option<u64>> {
        if self.session().await?.is_none() {
            return Ok(None);
        }

        let session_id = self.conversation.session_id.clone();
        let request = ClearContextRequest { session_id, idempotency_key: Uuid::new_v4().to_string() };
        let clear = || async { self.conversation.client.control().clear_context(request.clone()).await };
        Ok(Some(with_retries(clear).await?.seq))
    }

    pub(super) async fn tell_what_went(&self, cleared_seq: Option<u64>) -> Result<()> {
        let mut history = ModelHistory::default();
        if let Some(seq) = cleared_seq {
            let events = self.events_since_clear(seq - 1).await;
            let events = events.context("the history is cleared, but its turns cannot be counted")?;
            events.iter().for_each(|event| history.apply(event));
        }

        let gone = history.conversation();
        let summary = if gone.summary.is_some() { " and a summary of earlier ones" } else { "" };
        output::note(format!("Cleared {}{summary}.", counted(turn_count(&gone), "turn")));
        Ok(())
    }

    /// The events up to `last_seq` that no clearing follows, and those that describe the session.
    pub(super) async fn events_since_clear(&self, last_seq: u64) -> Result<Vec<Event>> {
        let mut log = self.conversation.client.list_events(self.log_after(0));
        let mut events: Vec<Event> = Vec::new();

        while let Some(event) = log.try_next().await?.filter(|event| event.seq <= last_seq) {
            match event.body {
                Some(Body::ContextCleared(_)) => {
                    events.retain(describes_session);
                }
                _ => events.push(self.conversation.client.fill_event(event).await?),
            }
        }
        Ok(events)
    }

    pub(super) async fn show_request(&self) -> Result<()> {
        if self.spec().provider.is_empty() {
            output::note("A bridge or a worker talks to this agent's model, so there is no request to show.");
            return Ok(());
        }

        let (client, session_id) = (&self.conversation.client, &self.conversation.session_id);
        let found = async { client.model_request(session_id, self.last_request_seq().await?).await }.await;
        let request = match found {
            Err(error) if error.code() == Code::NotFound => {
                output::note("Nothing has been sent to a model yet.");
                return Ok(());
            }
            found => found?,
        };

        let doubt = if request.exact { "" } else { ", rebuilt by another release and not exact" };
        let size = counted(request.size_bytes, "byte");
        output::note(format!("The {} request at seq {}, of {size}{doubt}:", request.provider, request.seq));

        let body = match serde_json::from_str::<Value>(&request.body) {
            Ok(value) if io::stdout().is_terminal() => format!("{value:#}"),
            _ => request.body,
        };
        body.lines().try_for_each(|line| output::line(output::escape_controls(line)))
    }

    /// The newest run's last request, which may have been for a summary. Zero leaves the choice to the server.
    async fn last_request_seq(&self) -> turnlog_client::Result<u64> {
        let (client, session_id) = (&self.conversation.client, self.conversation.session_id.clone());
        let request = ListRunsRequest { session_id, newest_first: true, page_size: 1, ..Default::default() };
        let Some(run) = client.list_runs(request).try_next().await? else { return Ok(0) };

        let last = |seq, event: Event| async move {
            Ok(if matches!(event.body, Some(Body::ModelRequested(_))) { event.seq } else { seq })
        };
        client.list_events(self.log_after(run.first_seq)).try_fold(0, last).await
    }

    fn log_after(&self, after_seq: u64) -> ListEventsRequest {
        let session_id = self.conversation.session_id.clone();
        ListEventsRequest { session_id, after_seq, page_size: 1_000, ..Default::default() }
    }
}

/// A question is one turn and its answer another, however many calls the answer took.
fn turn_count(conversation: &Conversation) -> u64 {
    let mut answered_runs = BTreeSet::new();
    let turns = conversation.entries.iter().filter(|entry| match entry.body {
        EntryBody::User(_) => true,
        EntryBody::Assistant(_) => answered_runs.insert(entry.run_id.clone()),
        EntryBody::Note(_) => false,
    });
    turns.count() as u64
}

/// A title made from the first message describes that message, so a clear drops it. Release 0.1.0 stored such titles
/// under this event id.
fn describes_session(event: &Event) -> bool {
    matches!(&event.body, Some(Body::SessionUpdated(update)) if update.suggested_title.is_empty())
        && event.event_id != "first-message-title"
}
