//! The items that each type of part becomes. A part is sent whole each time that it changes.

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{self, ItemKind, ProviderData, Role, ToolStarting};

use super::turn::Step;
use super::wire::{self, Part, ToolStatus};
use crate::record::{self, parse};
use crate::run::Writer;
use crate::{content, fit};

/// How opencode's errors begin when the user refuses a permission with no reason, or a question.
const REFUSALS: [&str; 2] =
    ["The user rejected permission to use this specific tool call.", "The user dismissed this question"];

/// The types of part that are read.
#[rustfmt::skip]
const KINDS: &[&str] = &[
    "text", "reasoning", "subtask", "file", "compaction", "tool", "step-start", "step-finish", "patch", "retry",
];

/// The name under which a part is counted, if it is of no type that is read.
pub fn unknown_kind(json: &str) -> Option<String> {
    record::kind_beyond(json, KINDS).map(|kind| format!("{kind} part"))
}

/// Writes a part of a user message.
pub fn of_prompt(part: &Part, json: &str, writer: &mut Writer) -> Result<(), Fault> {
    #[derive(Deserialize)]
    struct Compaction {
        auto: Option<bool>,
    }

    match part.kind.as_str() {
        "text" | "subtask" => {
            let wire::Text { text, synthetic, ignored, .. } = parse(json)?;
            let parts = vec![content::text(text)];
            writer.add_item(match (ignored, synthetic) {
                (true, _) => content::item(&part.id, ItemKind::Status, parts),
                (_, true) => content::message(&part.id, Role::System, parts),
                _ => content::message(&part.id, Role::User, parts),
            });
        }
        "file" => writer.add_item(content::message(&part.id, Role::User, vec![file(&parse(json)?)])),
        "compaction" => {
            let is_automatic = parse::<Compaction>(json)?.auto == Some(true);
            writer.start_compaction(&part.id, if is_automatic { "auto" } else { "manual" });
        }
        other => writer.sink.skip(&format!("{other} part")),
    }
    Ok(())
}

/// Writes the parts of one assistant message.
pub struct StepWriter<'a> {
    pub step: &'a mut Step,
    pub writer: Writer<'a>,
    /// The capture began after the run did.
    pub is_late: bool,
    /// The turn has been aborted or has failed, so a part that closes now is not whole.
    pub is_stopping: bool,
}

impl StepWriter<'_> {
    pub fn write(&mut self, part: &Part, json: &str) -> Result<(), Fault> {
        #[derive(Deserialize)]
        struct Retry {
            error: wire::Error,
        }

        match part.kind.as_str() {
            "text" | "reasoning" => self.text(part, parse(json)?),
            "tool" => self.tool(part, parse(json)?),
            "step-start" => self.start_attempt(part),
            "step-finish" => {
                let spent: wire::StepFinish = parse(json)?;
                spent.report(
                    &part.id,
                    &part.message_id,
                    &self.step.model,
                    self.step.created_ms,
                    &mut self.writer,
                );
            }
            "file" => {
                self.writer.add_item(content::item(&part.id, ItemKind::Artifact, vec![file(&parse(json)?)]))
            }
            "patch" => self.writer.add_item(content::data_item(&part.id, ItemKind::Data, &patch(json)?)),
            "retry" => self.writer.note_error(&part.id, parse::<Retry>(json)?.error.to_error()),
            other => self.writer.sink.skip(&format!("{other} part")),
        }
        Ok(())
    }

    fn text(&mut self, part: &Part, native: wire::Text) {
        if let Some(summary) = &mut self.step.summary {
            if part.kind == "text" {
                summary.insert(part.id.clone(), native.text);
            }
            return;
        }

        let time = part.time.unwrap_or_default();
        self.writer.sink.set_time_ms(time.start);
        let is_new = self.writer.start_item(match (part.kind.as_str(), native.synthetic) {
            ("reasoning", _) => content::item(&part.id, ItemKind::Reasoning, Vec::new()),
            (_, true) => content::message(&part.id, Role::System, Vec::new()),
            (_, false) => content::message(&part.id, Role::Assistant, Vec::new()),
        });

        // A part that is streaming is stored empty, so one with text and no times was never streamed.
        if time.end.is_none() && (part.time.is_some() || native.text.is_empty()) {
            self.step.streaming.insert(part.id.clone());
            return;
        }
        self.step.streaming.remove(&part.id);
        self.writer.sink.set_time_ms(time.end);

        let parts =
            vec![v1::Part { provider_data: signature(native.metadata), ..content::text(native.text) }];
        if self.is_cut_short(part) {
            self.writer.cut_short(&part.id, parts);
        } else if is_new && self.is_late {
            self.writer.complete_item_last(&part.id, parts);
        } else {
            self.writer.complete_item(&part.id, Some(parts));
        }
    }

    /// In an export, an aborted message also has parts that closed before the abort.
    fn is_cut_short(&self, part: &Part) -> bool {
        self.is_stopping || self.step.cut_part_id.as_ref() == Some(&part.id)
    }

    /// A step that starts again is a retry. opencode never closes the text of the attempt, and stores it empty.
    fn start_attempt(&mut self, part: &Part) {
        if !self.step.attempts.insert(part.id.clone()) {
            return;
        }
        while let Some(part_id) = self.step.streaming.pop_first() {
            self.writer.complete_item(&part_id, Some(vec![content::text("")]));
        }
    }

    fn tool(&mut self, part: &Part, wire::Tool { tool, call_id, state }: wire::Tool) {
        self.step.called_tool = true;
        let writer = &mut self.writer;

        if !writer.item_is_open(&part.id) {
            writer.sink.set_time_ms(state.time.start);
        }
        writer.start_item(content::item(
            &part.id,
            ItemKind::ToolCall,
            vec![content::call(&call_id, &tool, "")],
        ));
        if state.status == ToolStatus::Pending {
            return;
        }
        let arguments = state.input.map_or("{}", RawValue::get);
        writer.complete_item(&part.id, Some(vec![content::call(&call_id, &tool, arguments)]));

        if state.status == ToolStatus::Running {
            let starting = ToolStarting { call_id: fit::id(&call_id), ..ToolStarting::default() };
            writer.once(&format!("{}:running", part.id), Body::ToolStarting(starting));
            return;
        }

        let (text, is_error) = (state.output.unwrap_or_default(), state.status == ToolStatus::Error);
        self.step.was_refused |= is_error && REFUSALS.iter().any(|refusal| text.starts_with(refusal));
        let files = state.attachments.iter().flatten().map(file).collect();

        writer.sink.set_time_ms(state.time.end);
        writer.add_item(content::result(
            &part.id,
            content::output(&call_id, Output::Text(text), is_error),
            files,
        ));
    }
}

/// A `task` call's link to the child session that does its work.
pub struct Delegation {
    pub child_id: String,
    pub call_id: String,
    pub agent: String,
    pub is_running: bool,
}

pub fn delegation(part: &Part, json: &str) -> Option<Delegation> {
    #[derive(Deserialize)]
    struct Metadata {
        #[serde(rename = "sessionId")]
        session_id: String,
    }
    #[derive(Deserialize)]
    struct Input {
        subagent_type: Option<String>,
    }

    if part.kind != "tool" {
        return None;
    }
    let wire::Tool { call_id, state, .. } =
        parse::<wire::Tool>(json).ok().filter(|tool| tool.tool == "task")?;

    Some(Delegation {
        child_id: parse::<Metadata>(state.metadata?.get()).ok()?.session_id,
        call_id,
        agent: parse::<Input>(state.input?.get()).ok()?.subagent_type.unwrap_or_default(),
        is_running: state.status == ToolStatus::Running,
    })
}

fn file(native: &wire::File) -> v1::Part {
    let (name, media_type) = (native.filename.as_deref(), native.mime.as_deref());
    content::file(name.unwrap_or_default(), media_type.unwrap_or_default(), &native.url)
}

/// The files that a step changed, and the snapshot from before it.
fn patch(json: &str) -> Result<String, Fault> {
    let part: serde_json::Value = parse(json)?;
    Ok(serde_json::json!({ "type": "patch", "hash": part["hash"], "files": part["files"] }).to_string())
}

/// opencode keeps each provider's own fields in a part's metadata, under the provider's name.
fn signature(metadata: Option<&RawValue>) -> Option<ProviderData> {
    let metadata: serde_json::Value = parse(metadata?.get()).ok()?;
    let anthropic = metadata.get("anthropic")?;

    match (anthropic["signature"].as_str(), anthropic["redactedData"].as_str()) {
        (Some(signature), _) => Some(content::anthropic("signature", signature)),
        (None, data) => Some(content::anthropic("redacted", data?)),
    }
}
