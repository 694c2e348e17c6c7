//! The events within one run.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::{ItemKind, ItemStarted, Part, Role};

use super::message;
use super::snapshot::Snapshots;
use super::wire::{Event, Message};
use crate::content;
use crate::record::{parse, required};
use crate::run::{ROOT, Run, Writer};
use crate::sink::Sink;

const PROMPT_ID: &str = "turnlog:prompt";

pub struct AgUiRun {
    pub id: String,
    pub run: Run,
    /// AG-UI's events have no ids, so those that need one take their place in the run.
    pub event_count: u64,
    pub prompt: Prompt,
    /// The native ids of the messages and calls that the agent has sent, which a snapshot would only repeat.
    pub(super) streamed_ids: BTreeSet<String>,
    pub snapshots: Snapshots,
    /// Where each open text, reasoning or call is, by its kind and native id.
    open: BTreeMap<(ItemKind, String), ItemPosition>,
    /// What a chunk with no id continues, and any event of another message closes.
    chunked: Option<(ItemKind, String)>,
}

/// What is known of the user's words to a run. Many servers tell them only in a snapshot, after the answer.
#[derive(PartialEq)]
pub enum Prompt {
    Unknown,
    /// An empty message before the answer holds their place.
    Awaited,
    Known,
}

struct ItemPosition {
    scope_id: String,
    item_id: String,
}

impl AgUiRun {
    pub fn new(id: &str, run: Run) -> AgUiRun {
        AgUiRun {
            id: id.to_owned(),
            run,
            event_count: 0,
            prompt: Prompt::Unknown,
            streamed_ids: BTreeSet::new(),
            snapshots: Snapshots::default(),
            open: BTreeMap::new(),
            chunked: None,
        }
    }

    pub fn read(&mut self, kind: &str, event: Event, sink: &mut Sink) -> Result<(), Fault> {
        let (subject, verb) = kind.rsplit_once('_').unwrap_or((kind, ""));
        if verb != "CHUNK" && subject != "ACTIVITY" && subject != "SUBAGENT" {
            self.close_chunked(sink);
        }

        let item_kind = match subject {
            "TEXT_MESSAGE" => ItemKind::Message,
            "REASONING_MESSAGE" | "THINKING_TEXT_MESSAGE" => ItemKind::Reasoning,
            "TOOL_CALL" if verb != "RESULT" => ItemKind::ToolCall,
            _ => return self.other(kind, event, sink),
        };
        let native_id = match item_kind {
            ItemKind::ToolCall => event.tool_call_id.clone(),
            // Releases before 1.0 call reasoning thinking, and give it no id.
            _ => event
                .message_id
                .clone()
                .or_else(|| subject.starts_with("THINKING").then(|| "thinking".into())),
        };

        let chunked = self.chunked.clone().filter(|(kind, _)| *kind == item_kind);
        let key = required(native_id.map(|id| (item_kind, id)).or(chunked), "messageId or toolCallId")?;
        match verb {
            "END" => self.close(&key, sink),
            "CHUNK" if self.chunked.as_ref() != Some(&key) => {
                self.close_chunked(sink);
                self.chunked = Some(key.clone());
                self.stream(key, &event, sink)?;
            }
            _ => self.stream(key, &event, sink)?,
        }
        Ok(())
    }

    pub fn add_messages(&mut self, messages: &[Message], sink: &mut Sink) -> Result<(), Fault> {
        for message in messages {
            if message.role == "user" {
                self.prompt = Prompt::Known;
            }
            self.snapshots.note(message);
            for item in message::items(message)? {
                self.run.writer(ROOT, sink).add_item_of(&message.id, item);
            }
        }
        Ok(())
    }

    /// Fills the place that was held for the user's words, if one was. With no parts it stays out of history.
    pub fn give_prompt(&mut self, parts: Vec<Part>, sink: &mut Sink) {
        if self.prompt == Prompt::Awaited {
            self.prompt = Prompt::Known;
            self.run
                .writer(ROOT, sink)
                .complete_item(PROMPT_ID, Some(parts).filter(|parts| !parts.is_empty()));
        }
    }

    /// Opens an item unless it is open, and adds the event's delta.
    fn stream(&mut self, key: (ItemKind, String), event: &Event, sink: &mut Sink) -> Result<(), Fault> {
        let delta: Option<String> = event.delta.map(|delta| parse(delta.get())).transpose()?;
        let kind = key.0;
        if !self.open.contains_key(&key) {
            let place = self.start(&key, event, sink)?;
            self.open.insert(key.clone(), place);
        }

        if let Some((ItemPosition { scope_id, item_id }, delta)) = self.open.get(&key).zip(delta) {
            let part =
                if kind == ItemKind::ToolCall { content::call("", "", &delta) } else { content::text(delta) };
            self.run.writer(scope_id, sink).append(item_id, None, part);
        }
        Ok(())
    }

    fn start(
        &mut self,
        (kind, id): &(ItemKind, String),
        event: &Event,
        sink: &mut Sink,
    ) -> Result<ItemPosition, Fault> {
        let item = match kind {
            ItemKind::ToolCall => {
                content::call_item(id, required(event.tool_call_name.as_deref(), "toolCallName")?, "")
            }
            ItemKind::Reasoning => content::item(&format!("{id}:reasoning"), *kind, Vec::new()),
            _ => content::message(id, message::role(event.role.as_deref()), Vec::new()),
        };
        self.streamed_ids.insert(id.clone());
        self.snapshots.note_streamed(*kind, id);
        if self.prompt == Prompt::Unknown && item.role() == Role::User {
            self.prompt = Prompt::Known;
        } else if self.prompt == Prompt::Unknown {
            self.prompt = Prompt::Awaited;
            self.run.writer(ROOT, sink).start_item(content::message(PROMPT_ID, Role::User, Vec::new()));
        }

        let scope_id = self.enter(event, sink);
        let mut writer = self.run.writer(&scope_id, sink);
        let mut item_id = item.item_id.clone();

        // AG-UI lets a closed id be opened again.
        if !writer.start_item(item.clone()) {
            item_id = format!("{item_id}#{}", self.event_count);
            writer.start_item(ItemStarted { item_id: item_id.clone(), ..item });
        }
        Ok(ItemPosition { scope_id, item_id })
    }

    fn close(&mut self, key: &(ItemKind, String), sink: &mut Sink) {
        match self.open.remove(key) {
            Some(ItemPosition { scope_id, item_id }) => {
                self.run.writer(&scope_id, sink).complete_item(&item_id, None)
            }
            None => sink.skip("end of no open item"),
        }
    }

    pub fn close_chunked(&mut self, sink: &mut Sink) {
        if let Some(key) = self.chunked.take() {
            self.close(&key, sink);
        }
    }

    fn is_chunking_in(&self, event: &Event) -> bool {
        let place = self.chunked.as_ref().and_then(|key| self.open.get(key));
        place.is_some_and(|place| Some(&place.scope_id) == event.subagent_run_id.as_ref())
    }

    /// The scope of an event, which is opened if its sub-agent has not been seen.
    fn enter(&mut self, event: &Event, sink: &mut Sink) -> String {
        let scope_id = event.subagent_run_id.clone().unwrap_or_default();
        self.run.writer(&scope_id, sink).start_scope(ROOT, "", "");
        scope_id
    }

    fn other(&mut self, kind: &str, event: Event, sink: &mut Sink) -> Result<(), Fault> {
        if kind == "SUBAGENT_STARTED" {
            let [parent, name, call_id] =
                [&event.parent_subagent_run_id, &event.name, &event.parent_tool_call_id]
                    .map(|field| field.as_deref().unwrap_or_default());
            self.run
                .writer(required(event.subagent_run_id.as_deref(), "subagentRunId")?, sink)
                .start_scope(parent, name, call_id);
            return Ok(());
        }
        if kind == "MESSAGES_SNAPSHOT" {
            return self.snapshot(&required(event.messages, "messages")?, sink);
        }

        if kind.starts_with("SUBAGENT") && self.is_chunking_in(&event) {
            self.close_chunked(sink);
        }

        let (scope_id, name) = (self.enter(&event, sink), format!("event:{}", self.event_count));
        let mut writer = self.run.writer(&scope_id, sink);
        match kind {
            "TOOL_CALL_RESULT" => {
                let call_id = required(event.tool_call_id, "toolCallId")?;
                writer.add_item_of("", message::result(&call_id, event.content, None));
                self.snapshots.open_calls.remove(&call_id);
            }
            "SUBAGENT_FINISHED"
                if event.outcome.as_ref().is_none_or(|outcome| outcome.kind != "suspended") =>
            {
                writer.end_scope(None);
            }
            "SUBAGENT_ERROR" => writer.end_scope(Some(super::error(&event))),
            "STEP_STARTED" => writer.report_progress(&name, &event.name.unwrap_or_default()),
            "CUSTOM" => {
                let json = format!(
                    r#"{{"name":{},"value":{}}}"#,
                    json!(event.name),
                    event.content.map_or("null", RawValue::get)
                );
                writer.add_item(content::data_item(&name, ItemKind::Data, &json));
            }
            "STATE_SNAPSHOT" | "STATE_DELTA" => document("state", ItemKind::Data, &event, &mut writer)?,
            "ACTIVITY_SNAPSHOT" | "ACTIVITY_DELTA" => {
                document(
                    required(event.message_id.as_deref(), "messageId")?,
                    ItemKind::Status,
                    &event,
                    &mut writer,
                )?;
            }
            _ => writer.sink.skip(kind),
        }
        Ok(())
    }
}

/// State and activities are one item each: the last snapshot, and the patches since.
fn document(item_id: &str, kind: ItemKind, event: &Event, writer: &mut Writer) -> Result<(), Fault> {
    // Only a list can be appended to.
    event.delta.map(|patch| parse::<Vec<&RawValue>>(patch.get())).transpose()?;
    let is_new = writer.start_item(content::item(item_id, kind, Vec::new()));

    match event.delta {
        Some(patch) => writer.append(item_id, None, content::data("patch", patch.get())),
        None if is_new || event.replace != Some(false) => {
            let snapshot = content::data("snapshot", event.content.map_or("null", RawValue::get));
            writer.replace(item_id, vec![snapshot]);
        }
        None => {}
    }
    Ok(())
}
