//! Standard output, which has no prompt, times or model, and nothing that names a turn.
//!
//! Item ids start again in each process, so a run is named after its content: its records are held until
//! one of them says something. Two turns may begin alike, and ingest parts them where they first differ,
//! which at the latest is the thread's usage so far.

use std::mem;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{self, Event, ItemKind, Role, SessionUpdated};

use super::{Failure, Usage, error};
use crate::record::{Tag, parse, required};
use crate::registry::Adapter;
use crate::run::{Ending, ROOT, Run, Writer};
use crate::sink::Sink;
use crate::{content, fit};

/// Errors say nothing that tells turns apart, but cannot be held for ever.
const HELD_RECORDS: usize = 64;

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: String,
    thread_id: Option<String>,
    #[serde(borrow)]
    item: Option<&'a RawValue>,
    message: Option<String>,
    error: Option<Failure>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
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

    turn: Turn,
}

#[derive(Default)]
enum Turn {
    #[default]
    None,
    Unnamed {
        records: Vec<String>,
    },
    Named {
        run: Run,
        record_count: u64,
    },
}

impl Adapter for Exec {
    fn dialect(&self) -> &'static str {
        "codex-exec"
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let Tag { kind } = parse(record)?;

        match kind.as_str() {
            "thread.started" => {
                self.start_thread(&required(parse::<Line>(record)?.thread_id, "thread_id")?, sink)
            }
            "turn.started" => {
                self.name_turn(sink);
                self.turn = Turn::Unnamed { records: Vec::new() };
            }
            "item.started" | "item.completed" | "error" | "turn.completed" | "turn.failed" => {
                return self.accept(record, sink);
            }
            _ => sink.skip(&kind),
        }
        Ok(())
    }

    fn names_runs_by_content(&self) -> bool {
        true
    }
}

impl Exec {
    fn start_thread(&mut self, thread_id: &str, sink: &mut Sink) {
        self.name_turn(sink);
        self.turn = Turn::None;
        if *self.session_id != fit::id(thread_id) {
            *self = Exec { session_id: fit::id(thread_id).into(), ..Exec::default() };
        }

        // A turn that was interrupted at once leaves no other trace.
        let update = SessionUpdated { agent: Some(sink.framework.to_owned()), ..SessionUpdated::default() };
        sink.emit(&self.session_id, Event::new("thread:start", "", Body::SessionUpdated(update)));
    }

    fn accept(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let line: Line = parse(record)?;
        let item = line.item.map(|item| parse::<Item>(item.get())).transpose()?;
        let is_content = item.is_some_and(|item| item.kind != "error");

        if matches!(self.turn, Turn::None) && is_content {
            self.turn = Turn::Unnamed { records: Vec::new() };
        }
        match &mut self.turn {
            Turn::None => sink.skip("warning outside a turn"),
            Turn::Named { .. } => return self.write(line, sink),
            Turn::Unnamed { records } => {
                records.push(record.to_owned());

                if is_content || records.len() == HELD_RECORDS || line.kind.starts_with("turn.") {
                    self.name_turn(sink);
                }
            }
        }
        Ok(())
    }

    /// Begins the run for the records that are held, if there are any.
    fn name_turn(&mut self, sink: &mut Sink) {
        let Turn::Unnamed { records } = &mut self.turn else { return };
        let records = mem::take(records);
        if records.is_empty() {
            return;
        }

        let run = Run::start(&self.session_id, &format!("turn-{}", fit::digest(records.concat())), sink);
        self.turn = Turn::Named { run, record_count: 0 };
        for record in records {
            if let Err(fault) = parse(&record).and_then(|line| self.write(line, sink)) {
                sink.problem(fault);
            }
        }
    }

    fn write(&mut self, line: Line, sink: &mut Sink) -> Result<(), Fault> {
        let Turn::Named { run, record_count } = &mut self.turn else { return Ok(()) };
        let mut writer = run.writer(ROOT, sink);
        *record_count += 1;

        let ending = match line.kind.as_str() {
            "turn.failed" => Ending::Failed(error(&required(line.error, "error")?.message)),
            "turn.completed" => {
                writer.report_session_total("turn", line.usage.unwrap_or_default().disjoint());
                Ending::Completed
            }
            "error" => {
                writer.note_error(&format!("error:{record_count}"), error(&line.message.unwrap_or_default()));
                return Ok(());
            }
            kind => {
                return write_item(required(line.item, "item")?.get(), kind == "item.completed", &mut writer);
            }
        };

        if let Turn::Named { run, .. } = mem::take(&mut self.turn) {
            run.end(ending, sink);
        }
        Ok(())
    }
}

fn write_item(json: &str, is_completed: bool, writer: &mut Writer) -> Result<(), Fault> {
    let item: Item = parse(json)?;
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
