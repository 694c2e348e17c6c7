//! Sub-agents on standard output. Each is a scope, named by the call that began it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::{Error, ItemKind, ItemStarted, Role};

use super::block;
use crate::content;
use crate::record::parse;
use crate::run::{ROOT, Run};
use crate::sink::Sink;

/// A `system` row about a task, which may also be a command in the background.
#[derive(Deserialize)]
struct TaskRow {
    tool_use_id: Option<String>,
    task_type: Option<String>,
    subagent_type: Option<String>,
    #[serde(default)]
    is_backgrounded: bool,
    prompt: Option<String>,
    status: Option<String>,
    summary: Option<String>,
}

/// The `tool_use_result` of a call to a sub-agent.
#[derive(Deserialize)]
struct Report<'a> {
    #[serde(default, rename = "isAsync")]
    is_async: bool,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Default)]
pub struct Tasks {
    running: BTreeMap<String, Task>,
    /// The scope of each call by a sub-agent that has no result yet, in case it begins another sub-agent.
    callers: BTreeMap<String, String>,
}

#[derive(Default)]
struct Task {
    is_in_background: bool,
    /// Its prompt has been written, and the row that repeats it has not come.
    awaits_prompt: bool,
    has_answer: bool,
}

impl Tasks {
    /// Whether a sub-agent is at work whose end will wake the agent.
    pub fn any_in_background(&self) -> bool {
        self.running.values().any(|task| task.is_in_background)
    }

    /// Opens the scope of a call, unless it has been opened before.
    pub fn enter(&mut self, call_id: &str, name: Option<&str>, run: &mut Run, sink: &mut Sink) {
        let parent = self.callers.get(call_id).map_or(ROOT, String::as_str);
        if run.writer(call_id, sink).start_scope(parent, name.unwrap_or_default(), call_id) {
            self.running.insert(call_id.to_owned(), Task::default());
        }
    }

    pub fn started(&mut self, record: &str, run: &mut Run, sink: &mut Sink) -> Result<(), Fault> {
        let row: TaskRow = parse(record)?;
        let is_agent = row.subagent_type.is_some() || row.task_type.as_deref() == Some("local_agent");
        let Some(call_id) = row.tool_use_id.filter(|_| is_agent) else { return Ok(()) };

        self.enter(&call_id, row.subagent_type.as_deref(), run, sink);
        let Some(task) = self.running.get_mut(&call_id) else { return Ok(()) };
        task.is_in_background = row.is_backgrounded;

        // The prompt of one in the background is printed nowhere else.
        if let Some(prompt) = row.prompt {
            task.awaits_prompt = !row.is_backgrounded;
            run.writer(&call_id, sink).add_item(content::message(
                "prompt",
                Role::User,
                vec![content::text(prompt)],
            ));
        }
        Ok(())
    }

    /// Takes note of an item in a scope, and says whether it is new.
    pub fn admit(&mut self, scope_id: &str, item: &ItemStarted) -> bool {
        let Some(task) = self.running.get_mut(scope_id) else { return true };
        task.has_answer = item.role() == Role::Assistant;

        if item.kind() == ItemKind::ToolCall {
            self.callers.insert(item.item_id.clone(), scope_id.to_owned());
        }
        !(item.role() == Role::User && std::mem::take(&mut task.awaits_prompt))
    }

    pub fn notified(&mut self, record: &str, run: &mut Run, sink: &mut Sink) -> Result<(), Fault> {
        let row: TaskRow = parse(record)?;
        let summary = row.summary.unwrap_or_default();
        let outcome = match row.status.as_deref() {
            Some("completed") | None => Ok(summary),
            Some(status) => Err(content::error(status, &summary)),
        };

        self.end(&row.tool_use_id.unwrap_or_default(), outcome, run, sink);
        Ok(())
    }

    /// The result of a call ends its sub-agent, unless it only says that one was launched.
    pub fn returned(&mut self, call_id: &str, report: Option<&RawValue>, run: &mut Run, sink: &mut Sink) {
        self.callers.remove(call_id);
        let Some(task) = self.running.get_mut(call_id) else { return };

        let report = report.and_then(|report| parse::<Report>(report.get()).ok());
        task.is_in_background |= report.as_ref().is_some_and(|report| report.is_async);
        if !task.is_in_background {
            let answer = report.and_then(|report| block::parts(report.content).ok()).unwrap_or_default();
            self.end(call_id, Ok(content::joined(&answer)), run, sink);
        }
    }

    /// The last words of a sub-agent in the foreground have no row, and are known only from its report.
    fn end(&mut self, call_id: &str, outcome: Result<String, Error>, run: &mut Run, sink: &mut Sink) {
        let Some(task) = self.running.remove(call_id) else { return };
        let mut writer = run.writer(call_id, sink);

        if let Some(answer) = outcome.as_ref().ok().filter(|answer| !task.has_answer && !answer.is_empty()) {
            writer.add_item(content::message("report", Role::Assistant, vec![content::text(answer)]));
        }
        writer.end_scope(outcome.err());
    }
}
