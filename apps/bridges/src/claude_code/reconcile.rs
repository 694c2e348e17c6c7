//! Reconciling a run's log with Claude Code's transcript, after the process that served it has exited.
//!
//! Standard output and the transcript give a call and its result the same id, but not a text. So texts are
//! matched by their content.

use std::collections::BTreeMap;
use std::path::Path;

use futures::TryStreamExt;
use tokio::fs::File;
use tokio::io::{AsyncBufReadExt, BufReader};
use turnlog_client::Job;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    Decision, Error, Event, InteractionResolved, ItemCompleted, ItemFailed, ItemKind, ItemStarted, Message,
    MessageKind, MessageStatus, Part, Role, Snapshot,
};
use turnlog_history::History;
use turnlog_sources::{Output, Reader};

use super::wire;

/// A made-up last row. The process has exited, so an assistant message at the end of the transcript is complete.
const CLOSING_ROW: &[u8] = b"{\"type\":\"last-prompt\"}\n";

/// The events of a transcript from the first of these messages on, or nothing if it has none of them.
pub async fn read_turn(path: &Path, message_ids: &[&str]) -> anyhow::Result<Option<Vec<Event>>> {
    let mut rows = BufReader::new(File::open(path).await?).split(b'\n');
    let (mut reader, mut outputs) = (Reader::new(Some("claude-code"))?, Vec::new());
    let mut has_begun = false;

    while let Some(mut row) = rows.next_segment().await? {
        if !has_begun && wire::row_id(&row).is_some_and(|id| message_ids.contains(&id.as_str())) {
            has_begun = true;
            // This tells the source to hold the final assistant message until it is complete.
            outputs.extend(reader.push(CLOSING_ROW)?);
        }
        if has_begun {
            row.push(b'\n');
            outputs.extend(reader.push(&row)?);
        }
    }
    if !has_begun {
        return Ok(None);
    }

    outputs.extend(reader.push(CLOSING_ROW)?);
    let event = |output| if let Output::Event { event, .. } = output { Some(event) } else { None };
    Ok(Some(outputs.into_iter().filter_map(event).collect()))
}

/// What a run's log holds that the transcript has not yet been matched with.
pub struct LoggedRun {
    run_id: String,
    messages: Vec<Message>,
    /// Standard output has given the turn's total, which covers what the transcript counts by request.
    has_total_usage: bool,
    /// The log's id for each of the transcript's items.
    item_ids: BTreeMap<String, String>,
}

impl LoggedRun {
    pub async fn of(job: &Job) -> turnlog_client::Result<LoggedRun> {
        let (mut history, mut has_total_usage) = (History::new(&job.claimed().session_id), false);
        let mut log = job.log();
        while let Some(event) = log.try_next().await? {
            has_total_usage |=
                matches!(&event.body, Some(Body::UsageReported(report)) if report.request_id.is_empty());
            history.apply(&job.client().fill_event(event).await?);
        }

        let messages = history.messages().cloned().collect();
        Ok(LoggedRun {
            run_id: job.run().run_id.clone(),
            messages,
            has_total_usage,
            item_ids: BTreeMap::new(),
        })
    }

    /// The events that the log lacks. They end the run if the model had answered or failed.
    pub fn catch_up(mut self, mut transcript: Vec<Event>) -> Vec<Event> {
        // A cancel there is only the interruption that the old bridge caused by going.
        let ending = transcript.pop_if(|event| match &event.body {
            Some(Body::RunCompleted(completed)) => !completed.output_refs.is_empty(),
            body => matches!(body, Some(Body::RunFailed(_))),
        });

        let mut events = Vec::new();
        for event in transcript.into_iter().filter(|event| event.scope_id.is_empty()) {
            match &event.body {
                Some(Body::ItemStarted(item)) if !matches!(item.role(), Role::User | Role::System) => {
                    events.extend(self.settle(&event, item));
                }
                Some(Body::UsageReported(_)) if !self.has_total_usage => events.push(event),
                _ => {}
            }
        }
        events.extend(self.messages.iter().filter_map(|message| self.abandon(message)));

        if let Some(mut ending) = ending {
            if let Some(Body::RunCompleted(completed)) = &mut ending.body {
                for output in &mut completed.output_refs {
                    output.item_id = self.item_ids.get(&output.item_id).cloned().unwrap_or_default();
                }
            }
            events.push(ending);
        }
        events
    }

    /// The events that make the log have an item whole.
    fn settle(&mut self, start: &Event, item: &ItemStarted) -> Vec<Event> {
        let held = self.messages.iter().position(|message| is_same(message, item));
        let held = held.map(|index| self.messages.remove(index));
        let item_id = held.as_ref().map_or(&item.item_id, |message| &message.item_id);
        self.item_ids.insert(item.item_id.clone(), item_id.clone());

        let completion = |snapshot| {
            let completed = ItemCompleted { item_id: item_id.clone(), snapshot, ..ItemCompleted::default() };
            Event::new(format!("{item_id}:end"), &self.run_id, Body::ItemCompleted(completed))
        };
        match held.as_ref().map(Message::status) {
            None => vec![start.clone(), completion(None)],
            Some(MessageStatus::Open) => vec![completion(Some(Snapshot { parts: item.parts.clone() }))],
            Some(_) => Vec::new(),
        }
    }

    /// Closes what only the old process could have: a request that waits, or an item that it never finished.
    fn abandon(&self, message: &Message) -> Option<Event> {
        let (name, body) = if let Some(request) = &message.request {
            let interaction_id = request.interaction_id.clone();
            let resolved = InteractionResolved {
                interaction_id,
                decision: Decision::Canceled.into(),
                ..Default::default()
            };
            message
                .resolution
                .is_none()
                .then_some((&request.interaction_id, Body::InteractionResolved(resolved)))?
        } else {
            let error = Error {
                code: "interrupted".into(),
                message: "the bridge stopped".into(),
                ..Error::default()
            };
            let failed =
                ItemFailed { item_id: message.item_id.clone(), error: Some(error), ..Default::default() };
            let is_open_item = message.status() == MessageStatus::Open
                && message.scope.is_none()
                && !message.item_id.is_empty();
            is_open_item.then_some((&message.item_id, Body::ItemFailed(failed)))?
        };
        let event = Event::new(format!("bridge:abandoned:{}:{name}", message.seq), &self.run_id, body);
        Some(Event { scope_id: message.scope_id.clone(), ..event })
    }
}

/// Whether the log's message is this item, or was on the way to it.
fn is_same(message: &Message, item: &ItemStarted) -> bool {
    let is_text_of_its_kind = matches!(
        (message.kind(), message.role(), item.kind()),
        (MessageKind::Message, Role::Assistant, ItemKind::Message)
            | (MessageKind::Reasoning, _, ItemKind::Reasoning)
            | (MessageKind::Data, _, ItemKind::Data)
    );
    let text = |parts: &[Part]| parts.iter().map(Part::payload).collect::<String>();
    let has_its_text = || match message.status() {
        MessageStatus::Open => text(&item.parts).starts_with(&text(&message.parts)),
        _ => text(&item.parts) == text(&message.parts),
    };
    message.scope_id.is_empty()
        && (message.item_id == item.item_id || (is_text_of_its_kind && has_its_text()))
}
