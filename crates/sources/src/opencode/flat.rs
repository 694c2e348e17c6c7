//! The messages of an opencode 2 export. Each has its content in place of parts, and a `type` in place of a role.

use std::sync::Arc;

use hashlink::LruCache;
use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::{ItemKind, ItemStarted, Part, Role};

use super::wire::{StepFinish, Times, Tokens};
use crate::record::{self, parse, required};
use crate::run::{Ending, ROOT, Run, Writer};
use crate::sink::Sink;
use crate::{content, trail};

/// The types of message that are read.
pub const KINDS: &[&str] = &["user", "assistant", "idle", "compaction", "shell", "synthetic", "system"];

#[derive(Deserialize)]
struct Message<'a> {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    time: Times,
    #[serde(alias = "command", alias = "summary")]
    text: Option<String>,
    files: Option<Vec<Block<'a>>>,
    #[serde(borrow)]
    content: Option<Vec<Block<'a>>>,
    model: Option<Model>,
    #[serde(alias = "outcome", alias = "status")]
    finish: Option<String>,
    reason: Option<String>,
    error: Option<Failure>,
    tokens: Option<Tokens>,
    cost: Option<f64>,
    metadata: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Model {
    id: String,
}

#[derive(Deserialize)]
struct Failure {
    #[serde(rename = "type")]
    kind: Option<String>,
    message: Option<String>,
}

/// A piece of a message or of a tool's result.
#[derive(Deserialize)]
struct Block<'a> {
    #[serde(default, rename = "type")]
    kind: String,
    text: Option<String>,
    id: Option<String>,
    name: Option<String>,
    mime: Option<String>,
    uri: Option<String>,
    data: Option<String>,
    #[serde(borrow)]
    state: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct ToolState<'a> {
    status: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    content: Option<Vec<Block<'a>>>,
    error: Option<Failure>,
}

pub struct Flat {
    session_id: Arc<str>,
    run: Option<Run>,
    /// The position in the trail of each recent message.
    positions: LruCache<String, u64>,
}

impl Flat {
    pub fn new(session_id: Arc<str>) -> Flat {
        Flat { session_id, run: None, positions: LruCache::new(trail::REACH) }
    }

    pub fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        if let Some(kind) = record::kind_beyond(record, KINDS) {
            sink.skip(&kind);
            return Ok(());
        }
        let message: Message = parse(record)?;
        sink.set_time_ms(message.time.start);
        self.positions.insert(message.id.clone(), sink.trail.position());

        let was_idle = self.run.is_none();
        let ending = match message.kind.as_str() {
            "user" => self.write_prompt(&message, sink),
            "assistant" => self.write_response(&message, sink)?,
            "idle" => Some(message.ending()),
            _ => self.write_aside(&message, sink).filter(|_| was_idle),
        };

        if let Some((ending, run)) = ending.and_then(|ending| Some((ending, self.run.take()?))) {
            run.end(ending, sink);
        }
        Ok(())
    }

    /// A prompt that comes in mid-turn steers that turn.
    fn write_prompt(&mut self, message: &Message, sink: &mut Sink) -> Option<Ending> {
        let words = message.text.iter().filter(|text| !text.is_empty()).map(content::text);
        let parts = words.chain(message.files.iter().flatten().filter_map(Block::part)).collect();
        self.writer(message, sink).add_item(content::message(
            &message.id,
            Role::User,
            content::numbered(parts),
        ));
        None
    }

    fn write_response(&mut self, message: &Message, sink: &mut Sink) -> Result<Option<Ending>, Fault> {
        let (mut writer, blocks) =
            (self.writer(message, sink), message.content.as_deref().unwrap_or_default());
        let is_cut = message.error.is_some() || message.time.end.is_none();

        for (index, block) in blocks.iter().enumerate() {
            let item_id = format!("{}.{index}", message.id);
            let item = match block.kind.as_str() {
                "text" => content::message(&item_id, Role::Assistant, Vec::new()),
                "reasoning" => content::item(&item_id, ItemKind::Reasoning, Vec::new()),
                "tool" => {
                    write_tool(&item_id, block, &mut writer)?;
                    continue;
                }
                other => {
                    writer.sink.skip(&format!("{other} part"));
                    continue;
                }
            };

            writer.start_item(item);
            match Vec::from_iter(block.part()) {
                parts if is_cut && index + 1 == blocks.len() => writer.cut_short(&item_id, parts),
                parts => writer.complete_item(&item_id, Some(parts)),
            }
        }

        writer.sink.set_time_ms(message.time.end);
        message.report_usage(&mut writer);
        let has_answered = message.finish.is_some() && blocks.iter().all(|block| block.kind != "tool");
        Ok((has_answered || message.error.is_some()).then(|| message.ending()))
    }

    /// What is neither the user's words nor the model's. Between two turns it is a run of its own.
    fn write_aside(&mut self, message: &Message, sink: &mut Sink) -> Option<Ending> {
        let text = message.text.clone().unwrap_or_default();
        let keep_id = message.metadata.and_then(|json| record::string(record::field(json.get(), "keepID")?));
        let kept = keep_id
            .and_then(|id| Some(sink.trail.items(&self.session_id, *self.positions.peek(&id)?..u64::MAX)));
        let mut writer = self.writer(message, sink);

        match message.kind.as_str() {
            "compaction" => {
                writer.start_compaction(&message.id, message.reason.as_deref().unwrap_or_default());
                if message.finish.as_deref() == Some("running") {
                    return None;
                }
                if message.error.is_none() {
                    writer.complete_compaction(
                        &format!("{}:summary", message.id),
                        text,
                        kept.unwrap_or_default(),
                    );
                }
                message.report_usage(&mut writer);
            }
            "shell" => {
                let command = content::item(&message.id, ItemKind::Action, vec![content::text(text)]);
                writer.add_item(ItemStarted { role: Role::User.into(), ..command });
            }
            _ => writer.add_item(content::message(&message.id, Role::System, vec![content::text(text)])),
        }
        Some(message.ending())
    }

    fn writer<'a>(&'a mut self, message: &Message, sink: &'a mut Sink) -> Writer<'a> {
        self.run.get_or_insert_with(|| Run::start(&self.session_id, &message.id, sink)).writer(ROOT, sink)
    }
}

fn write_tool(item_id: &str, block: &Block, writer: &mut Writer) -> Result<(), Fault> {
    let state: ToolState = parse(required(block.state, "state")?.get())?;
    if matches!(state.status.as_str(), "pending" | "streaming") {
        return Ok(());
    }
    let (call_id, name) = (required(block.id.as_deref(), "id")?, required(block.name.as_deref(), "name")?);
    let call = content::call(call_id, name, state.input.map_or("{}", RawValue::get));
    writer.add_item(content::item(item_id, ItemKind::ToolCall, vec![call]));

    if matches!(state.status.as_str(), "completed" | "error") {
        let cause = state.error.and_then(|error| error.message).map(content::text);
        let parts = cause.into_iter().chain(state.content.iter().flatten().filter_map(Block::part)).collect();
        let result = content::result_of_parts(call_id, parts, state.status == "error");
        writer.add_item(ItemStarted { item_id: format!("{item_id}:result"), ..result });
    }
    Ok(())
}

impl Message<'_> {
    fn ending(&self) -> Ending {
        let kind = self.error.as_ref().map(|error| error.kind.as_deref().unwrap_or("error"));
        match (&self.error, kind.or(self.finish.as_deref())) {
            (_, Some("aborted" | "interrupted")) => Ending::Canceled("aborted".into()),
            (Some(error), Some(kind)) => {
                Ending::Failed(content::error(kind, error.message.as_deref().unwrap_or_default()))
            }
            _ => Ending::Completed,
        }
    }

    fn report_usage(&self, writer: &mut Writer) {
        let Some(tokens) = self.tokens.clone() else { return };
        let model = self.model.as_ref().map_or("", |model| &model.id);
        StepFinish { reason: None, tokens, cost: self.cost }.report(
            &self.id,
            &self.id,
            model,
            self.time.start,
            writer,
        );
    }
}

impl Block<'_> {
    fn part(&self) -> Option<Part> {
        let (name, media_type) =
            (self.name.as_deref().unwrap_or_default(), self.mime.as_deref().unwrap_or_default());
        match (&self.text, &self.data, &self.uri) {
            (Some(text), ..) => Some(content::text(text)),
            (_, Some(base64), _) => Some(content::encoded_file(name, media_type, base64)),
            (_, _, uri) => Some(content::file(name, media_type, uri.as_ref()?)),
        }
    }
}
