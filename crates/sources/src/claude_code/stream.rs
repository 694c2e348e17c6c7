//! Standard output. A run goes from an `init` row to a `result` row.
//!
//! When a task in the background ends, the agent is woken with another `init`, and the results of both come
//! later. That is one run, so that the sub-agent's scope lies within it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use hashlink::LruCache;
use serde::Deserialize;
use turnlog_core::{Fault, limits};
use turnlog_proto::v1::{ItemKind, Role};

use super::block::{self, UserRow};
use super::partial::{self, Partial};
use super::task::Tasks;
use super::wire::{self, Boundary, Head, Row, Usage};
use crate::adapter::Adapter;
use crate::record::{self, parse, required};
use crate::run::{Ending, ROOT, Run, UsageOrigin};
use crate::sink::Sink;
use crate::{content, fit};

/// The types of row that belong to a turn, whatever their subtype.
const CONTENT_KINDS: &[&str] = &["assistant", "user", "stream_event", "result"];

/// The other rows that are read.
#[rustfmt::skip]
const SYSTEM_LABELS: &[&str] = &[
    "system/init", "system/task_started", "system/task_notification", "system/api_retry",
    "system/compact_boundary",
];

#[derive(Deserialize)]
struct Init {
    model: Option<String>,
}

#[derive(Deserialize)]
struct Retry {
    error: Option<String>,
}

#[derive(Deserialize)]
struct Outcome {
    subtype: Option<String>,
    #[serde(default)]
    is_error: bool,
    terminal_reason: Option<String>,
    api_error_type: Option<String>,
    result: Option<String>,
    errors: Option<Vec<String>>,
    /// This turn's main agent.
    usage: Option<Usage>,
    /// Sub-agents included, and with costs. The other totals run on across `--resume`.
    model_usage_since_last_result: Option<BTreeMap<String, Usage>>,
}

pub struct Stream {
    /// The open turn of each session.
    turns: LruCache<String, StreamedRun>,
}

struct StreamedRun {
    run: Run,
    model: String,
    tasks: Tasks,
    partials: BTreeMap<String, Partial>,
    /// The ids of each model's responses since the last `result`.
    responses: BTreeMap<String, BTreeSet<String>>,
    /// How many `init` rows have no `result` yet.
    open_inits: u32,
    /// Each task that has ended allows one more `init` that is the agent waking, and not a new process.
    wake_count: u32,
    has_answer: bool,
    is_compacting: bool,
    is_interrupted: bool,
}

impl Stream {
    pub fn new() -> Stream {
        Stream { turns: LruCache::new(limits::STREAM_SESSIONS.max) }
    }
}

impl Adapter for Stream {
    fn dialect(&self) -> &'static str {
        "claude-code-stream"
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        match record::kind_beyond(record, CONTENT_KINDS) {
            Some(_) => wire::label_of(record).filter(|label| !SYSTEM_LABELS.contains(&label.as_str())),
            None => partial::unknown_kind(record),
        }
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let head: Head = parse(record)?;
        sink.set_time(head.timestamp.as_deref().or(head.written_at.as_deref()));

        let label = head.label();
        let is_content = CONTENT_KINDS.contains(&head.kind.as_str());
        let is_in_turn =
            head.session_id.as_ref().is_some_and(|session_id| self.turns.contains_key(session_id));
        if !is_content && !is_in_turn && label != "system/init" {
            sink.skip(&label);
            return Ok(());
        }

        let session_id = required(head.session_id.clone(), "session_id")?;
        let row_id = head.uuid.clone().unwrap_or_else(|| fit::digest(record));
        if label == "system/init" && self.turns.get(&session_id).is_some_and(|turn| turn.wake_count == 0) {
            self.turns.remove(&session_id);
        }

        let start = || StreamedRun::start(&fit::id(&session_id).into(), &row_id, sink);
        let turn = self.turns.entry(session_id.clone()).or_insert_with(start);
        if let Some(ending) = turn.read(&head, &row_id, record, sink)?
            && let Some(turn) = self.turns.remove(&session_id)
        {
            turn.run.end(ending, sink);
        }
        Ok(())
    }
}

impl StreamedRun {
    fn start(session_id: &Arc<str>, run_id: &str, sink: &mut Sink) -> StreamedRun {
        StreamedRun {
            run: Run::start(session_id, run_id, sink),
            model: String::new(),
            tasks: Tasks::default(),
            partials: BTreeMap::new(),
            responses: BTreeMap::new(),
            open_inits: 0,
            wake_count: 0,
            has_answer: false,
            is_compacting: false,
            is_interrupted: false,
        }
    }

    /// Reads a row, and says if the run ends with it.
    fn read(
        &mut self,
        head: &Head,
        row_id: &str,
        record: &str,
        sink: &mut Sink,
    ) -> Result<Option<Ending>, Fault> {
        let scope_id = head.parent_tool_use_id.as_deref().unwrap_or(ROOT);

        match (head.kind.as_str(), head.subtype.as_deref().unwrap_or_default()) {
            ("result", _) => return Ok(self.result(row_id, parse(record)?, sink)),
            ("assistant", _) => self.assistant(row_id, scope_id, &parse(record)?, sink)?,
            ("user", _) => self.user(row_id, scope_id, &parse(record)?, sink)?,
            ("stream_event", _) => {
                self.tasks.enter(scope_id, None, &mut self.run, sink);
                let partial = self.partials.entry(scope_id.to_owned()).or_default();
                partial.read(row_id, record, &mut self.run.writer(scope_id, sink))?;
            }
            ("system", "init") => {
                self.model = parse::<Init>(record)?.model.unwrap_or_default();
                self.open_inits += 1;
                self.wake_count = self.wake_count.saturating_sub(1);
            }
            ("system", "task_started") => self.tasks.started(record, &mut self.run, sink)?,
            ("system", "task_notification") => {
                self.wake_count += 1;
                self.tasks.notified(record, &mut self.run, sink)?;
            }
            ("system", "api_retry") => {
                let message = parse::<Retry>(record)?.error.unwrap_or_default();
                self.run.writer(ROOT, sink).note_error(row_id, content::error("retry", &message));
            }
            ("system", "compact_boundary") => {
                self.run
                    .writer(ROOT, sink)
                    .start_compaction(row_id, &parse::<Boundary>(record)?.compact_metadata.trigger);
                self.is_compacting = true;
            }
            _ => sink.skip(&head.label()),
        }
        Ok(None)
    }

    fn assistant(&mut self, row_id: &str, scope_id: &str, row: &Row, sink: &mut Sink) -> Result<(), Fault> {
        self.tasks.enter(scope_id, row.subagent_type.as_deref(), &mut self.run, sink);
        let mut writer = self.run.writer(scope_id, sink);

        if let Some(error) = block::api_error(row)? {
            writer.note_error(row_id, error);
            return Ok(());
        }
        if scope_id == ROOT && mem::take(&mut self.is_compacting) {
            writer.complete_compaction(row_id, String::new(), Vec::new());
        }

        if let (Some(id), Some(model)) = (&row.message.id, &row.message.model) {
            self.responses.entry(fit::id(model)).or_default().insert(fit::id(id));
        }

        let partial = self.partials.entry(scope_id.to_owned()).or_default();
        for item in block::of_assistant(row_id, row)? {
            self.has_answer |= item.kind() == ItemKind::Message;
            self.tasks.admit(scope_id, &item);
            partial.complete(row.message.id.as_deref(), item, row.aborted, &mut writer);
        }
        Ok(())
    }

    fn user(&mut self, row_id: &str, scope_id: &str, row: &Row, sink: &mut Sink) -> Result<(), Fault> {
        self.tasks.enter(scope_id, row.subagent_type.as_deref(), &mut self.run, sink);
        let user = UserRow::of(row)?;
        self.is_interrupted |= scope_id == ROOT && user.is_interruption();

        if scope_id == ROOT && user.results.is_empty() && mem::take(&mut self.is_compacting) {
            self.run.writer(ROOT, sink).complete_compaction(row_id, user.text(), Vec::new());
            return Ok(());
        }

        for (call_id, _) in &user.results {
            self.tasks.returned(call_id, row.tool_use_result, &mut self.run, sink);
        }
        for item in user.items(row_id).filter(|item| self.tasks.admit(scope_id, item)) {
            self.run.writer(scope_id, sink).add_item(item);
        }
        Ok(())
    }

    fn result(&mut self, row_id: &str, outcome: Outcome, sink: &mut Sink) -> Option<Ending> {
        let mut writer = self.run.writer(ROOT, sink);
        let of_main_agent = || outcome.usage.into_iter().map(|usage| (self.model.clone(), usage)).collect();
        for (model, usage) in outcome.model_usage_since_last_result.unwrap_or_else(of_main_agent) {
            // The totals may name a model with its options, as in `claude-opus-4-6[1m]`.
            let ids = self.responses.remove(model.split('[').next().unwrap_or_default()).unwrap_or_default();
            let response = UsageOrigin {
                count: if ids.len() > 1 { ids.len() as u32 } else { 0 },
                ..UsageOrigin::default()
            };
            writer.report_usage(&format!("{row_id}:{model}"), &model, response, usage.disjoint());
        }

        let reason = outcome.terminal_reason.unwrap_or_default();
        if self.is_interrupted || reason.starts_with("aborted") {
            return Some(Ending::Canceled("interrupted by the user".into()));
        }

        // An error from the API has the subtype `success`.
        let error_subtype = outcome.subtype.filter(|subtype| subtype != "success");
        let text = outcome.result.or_else(|| Some(outcome.errors?.join("\n"))).unwrap_or_default();
        let error = (outcome.is_error || error_subtype.is_some())
            .then(|| wire::api_error(outcome.api_error_type.or(error_subtype).as_deref(), &text));

        // With `--output-format json`, this row is all that there is.
        if error.is_none() && !text.is_empty() && !self.has_answer {
            writer.add_item(content::message(row_id, Role::Assistant, vec![content::text(text)]));
        }

        self.open_inits = self.open_inits.saturating_sub(1);
        match error {
            Some(error) if self.open_inits == 0 => return Some(Ending::Failed(error)),
            Some(error) => writer.note_error(&format!("{row_id}:error"), error),
            None => {}
        }
        (self.open_inits == 0 && !self.tasks.any_in_background()).then_some(Ending::Completed)
    }
}
