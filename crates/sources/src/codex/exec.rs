//! Standard output, which has no prompt, times or model, and nothing that names a turn.
//!
//! Item ids start again in each process, so runs are left for [`RunNames`](crate::RunNames) to name. It parts two
//! turns where they first differ, which for completed ones is at the latest the thread's usage so far.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{self, Event, ItemKind, Role, SessionUpdated};

use super::{Failure, Usage, error};
use crate::adapter::Adapter;
use crate::record::{self, parse, required};
use crate::run::{Ending, ROOT, Run, Writer};
use crate::sink::Sink;
use crate::{content, fit};

/// The types of record that are read.
#[rustfmt::skip]
const KINDS: &[&str] = &[
    "thread.started", "turn.started", "turn.completed", "turn.failed", "item.started", "item.completed",
    "error",
];

/// The types of item that are read. Any other is kept as data.
#[rustfmt::skip]
const ITEM_KINDS: &[&str] = &[
    "agent_message", "reasoning", "error", "todo_list", "command_execution", "file_change", "mcp_tool_call",
];

#[derive(Deserialize)]
struct ExecRecord<'a> {
    #[serde(rename = "type")]
    kind: String,
    thread_id: Option<String>,
    #[serde(borrow)]
    item: Option<&'a RawValue>,
    message: Option<String>,
    error: Option<Failure>,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
struct Item<'a> {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(alias = "message")]
    text: Option<String>,
    status: Option<String>,
    command: Option<String>,
    aggregated_output: Option<String>,
    server: Option<String>,
    tool: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    changes: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    error: Option<Failure>,
}

#[derive(Default)]
pub struct Exec {
    session_id: Arc<str>,
    run: Option<Run>,
    record_count: u64,
}

impl Adapter for Exec {
    fn dialect(&self) -> &'static str {
        "codex-exec"
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        record::kind_beyond(record, KINDS)
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let line: ExecRecord = parse(record).inspect_err(|_| self.salvage(record, sink))?;
        self.record_count += 1;

        match line.kind.as_str() {
            "thread.started" => self.start_thread(&required(line.thread_id, "thread_id")?, sink),
            "turn.started" => self.start_turn(sink),
            kind if KINDS.contains(&kind) => self.write(line, sink)?,
            kind => sink.skip(kind),
        }
        Ok(())
    }

    fn lacks_run_names(&self) -> bool {
        true
    }
}

impl Exec {
    /// Recovers the thread's id from a malformed `thread.started`, so that the records after it keep their session.
    fn salvage(&mut self, record: &str, sink: &mut Sink) {
        if record::claims_kind(record, "thread.started")
            && let Some(thread_id) = record::salvage(record, "thread_id")
        {
            self.record_count += 1;
            self.start_thread(&thread_id, sink);
        }
    }

    fn start_thread(&mut self, thread_id: &str, sink: &mut Sink) {
        if *self.session_id != fit::id(thread_id) {
            *self = Exec { session_id: fit::id(thread_id).into(), ..Exec::default() };
        }
        self.give_up_turn(sink);

        let update = SessionUpdated { agent: Some(sink.framework.to_owned()), ..SessionUpdated::default() };
        sink.emit(&self.session_id, Event::new("thread:start", "", Body::SessionUpdated(update)));
    }

    fn start_turn(&mut self, sink: &mut Sink) {
        self.give_up_turn(sink);
        self.run = Some(Run::start_unnamed(&self.session_id, sink));
    }

    /// An interrupted Codex prints nothing more, so only the thread's going on shows that a turn is over.
    fn give_up_turn(&mut self, sink: &mut Sink) {
        self.end(Ending::Canceled("the next turn began before it ended".into()), sink);
    }

    fn write(&mut self, line: ExecRecord, sink: &mut Sink) -> Result<(), Fault> {
        let is_content = |item: &RawValue| record::kind_beyond(item.get(), &["error"]).is_some();
        if self.run.is_none() && line.item.is_some_and(is_content) {
            self.start_turn(sink);
        }
        let Some(run) = &mut self.run else {
            sink.skip("warning outside a turn");
            return Ok(());
        };
        let mut writer = run.writer(ROOT, sink);

        match line.kind.as_str() {
            "turn.failed" => self.end(Ending::Failed(error(&required(line.error, "error")?.message)), sink),
            "turn.completed" => {
                writer.report_session_total("turn", line.usage.unwrap_or_default().disjoint());
                self.end(Ending::Completed, sink);
            }
            "error" => {
                writer.note_error(
                    &format!("error:{}", self.record_count),
                    error(&line.message.unwrap_or_default()),
                );
            }
            kind => write_item(required(line.item, "item")?.get(), kind == "item.completed", &mut writer)?,
        }
        Ok(())
    }

    fn end(&mut self, ending: Ending, sink: &mut Sink) {
        if let Some(run) = self.run.take() {
            run.end(ending, sink);
        }
    }
}

fn write_item(json: &str, is_completed: bool, writer: &mut Writer) -> Result<(), Fault> {
    let unknown =
        || record::kind_beyond(json, ITEM_KINDS).map(|_| Item { id: fit::digest(json), ..Item::default() });
    let item: Item = parse(json).or_else(|fault| unknown().ok_or(fault))?;
    if let Some((name, arguments)) = call(&item) {
        writer.add_item(content::call_item(&item.id, &name, &arguments));
        if is_completed {
            writer.add_item(result(item));
        }
        return Ok(());
    }

    let text = item.text.unwrap_or_default();
    match item.kind.as_str() {
        _ if !is_completed => {}
        "agent_message" => {
            writer.add_item(content::message(&item.id, Role::Assistant, vec![content::text(text)]))
        }
        "reasoning" => {
            writer.add_item(content::item(&item.id, ItemKind::Reasoning, vec![content::text(text)]))
        }
        "error" => writer.note_error(&item.id, error(&text)),
        "todo_list" => writer.add_item(content::data_item(&item.id, ItemKind::Status, json)),
        _ => writer.add_item(content::data_item(&item.id, ItemKind::Data, json)),
    }
    Ok(())
}

/// The name and arguments of an item that stands for a call. The model's own are only in the rollout.
fn call(item: &Item) -> Option<(String, String)> {
    match item.kind.as_str() {
        "command_execution" => Some((item.kind.clone(), json!({ "command": item.command }).to_string())),
        "file_change" => Some((item.kind.clone(), format!(r#"{{"changes":{}}}"#, item.changes?))),
        "mcp_tool_call" => {
            let name = format!("mcp__{}__{}", item.server.as_ref()?, item.tool.as_ref()?);
            Some((name, item.arguments.map_or("{}", RawValue::get).to_owned()))
        }
        _ => None,
    }
}

fn result(item: Item) -> v1::ItemStarted {
    let is_error = item.status.as_deref().is_some_and(|status| status != "completed");
    let output = match (item.error, item.result) {
        (Some(failure), _) => Output::Text(failure.message),
        (None, Some(result)) => Output::Json(result.get().to_owned()),
        (None, None) => Output::Text(item.aggregated_output.or(item.status).unwrap_or_default()),
    };
    content::result(&item.id, content::output(&item.id, output, is_error), Vec::new())
}
