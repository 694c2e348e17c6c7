//! AG-UI events, as LangGraph, CrewAI, Mastra and others stream them. A thread is a session.
//!
//! AG-UI ends a run to ask the user something, and the next run carries the answers. Here the first is
//! interrupted, and is completed when the next one resolves its interactions.

mod message;
mod snapshot;
mod turn;
mod wire;

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use turnlog_core::Fault;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Decision, Error, InteractionKind, InteractionRequested, ItemKind, RunInterrupted};

use crate::adapter::{Adapter, Edition};
use crate::record::{self, Tag, parse, required};
use crate::run::{Ending, ROOT, Run, UsageOrigin, Writer};
use crate::sink::Sink;
use crate::{content, fit};
use turn::{AgUiRun, Prompt};
use wire::{Event, Interrupt, Resume};

/// The types of event that are read. The others mark spans, or repeat these.
#[rustfmt::skip]
const KINDS: &[&str] = &[
    "RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "STEP_STARTED",
    "TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END", "TEXT_MESSAGE_CHUNK",
    "TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END", "TOOL_CALL_CHUNK", "TOOL_CALL_RESULT",
    "REASONING_MESSAGE_START", "REASONING_MESSAGE_CONTENT", "REASONING_MESSAGE_END", "REASONING_MESSAGE_CHUNK",
    "THINKING_TEXT_MESSAGE_START", "THINKING_TEXT_MESSAGE_CONTENT", "THINKING_TEXT_MESSAGE_END",
    "STATE_SNAPSHOT", "STATE_DELTA", "ACTIVITY_SNAPSHOT", "ACTIVITY_DELTA", "MESSAGES_SNAPSHOT",
    "SUBAGENT_STARTED", "SUBAGENT_FINISHED", "SUBAGENT_ERROR", "CUSTOM",
];

/// Any event that is read will do, since the first may be lost. `CUSTOM` is too generic a type to identify AG-UI.
pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    let Tag { kind } = parse(record).ok()?;
    (KINDS.contains(&kind.as_str()) && kind != "CUSTOM").then(|| Box::new(AgUi::default()) as _)
}

#[derive(Default)]
struct AgUi {
    session_id: Option<Arc<str>>,
    turn: Option<AgUiRun>,
    /// The last run, if it ended to ask something.
    interrupted: Option<AgUiRun>,
    last_run_id: String,
    /// The ids of the last run's calls that it gave no result.
    open_calls: BTreeSet<String>,
    /// A record since the last run could not be read, and may have begun the next.
    has_gap: bool,
}

impl Adapter for AgUi {
    fn dialect(&self) -> &'static str {
        "ag-ui"
    }

    fn edition(&self) -> Edition {
        Edition { number: 1, moves_runs: false }
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        record::kind_beyond(record, KINDS)
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let Tag { kind } = parse(record).inspect_err(|_| self.salvage(record, sink))?;
        if !KINDS.contains(&kind.as_str()) {
            sink.skip(&kind);
            return Ok(());
        }

        let event: Event = parse(record).inspect_err(|_| self.salvage(record, sink))?;
        sink.set_time_ms(event.timestamp.map(|time_ms| time_ms as i64));
        if self.turn.is_none() && self.implies_run(&kind) {
            let run_id = format!("run-{}", fit::digest(format!("{}\n{record}", self.last_run_id)));
            self.begin(self.session_id.clone().unwrap_or_default(), run_id, &[], sink);
        }
        if let Some(turn) = &mut self.turn {
            turn.event_count += 1;
        }

        match (kind.as_str(), &mut self.turn) {
            ("RUN_STARTED", _) => self.start(event, sink)?,
            ("RUN_ERROR", None) => {
                // A run can fail before it has started, and then nothing names it or its thread.
                let name = fit::digest(record);
                let session_id = self.session_id.get_or_insert_with(|| format!("ag-ui-{name}").into());
                Run::start(session_id, &format!("error-{name}"), sink)
                    .end(Ending::Failed(error(&event)), sink);
            }
            ("RUN_ERROR" | "RUN_FINISHED", Some(_)) => self.end(&kind, event, sink),
            (_, Some(turn)) => turn.read(&kind, event, sink)?,
            (_, None) => sink.skip("event outside a run"),
        }
        Ok(())
    }
}

impl AgUi {
    fn start(&mut self, event: Event, sink: &mut Sink) -> Result<(), Fault> {
        let session_id: Arc<str> = fit::id(&required(event.thread_id, "threadId")?).into();
        let run_id = required(event.run_id, "runId")?;
        let input = event.input.unwrap_or_default();

        let turn = self.begin(session_id, run_id, input.resume.as_deref().unwrap_or_default(), sink);
        if !input.messages.is_empty() {
            turn.prompt = Prompt::Known;
        }
        turn.add_messages(message::new_input(&input.messages), sink)
    }

    /// Begins the run of a broken `RUN_STARTED`, if that still names it. If not, its first event will.
    fn salvage(&mut self, record: &str, sink: &mut Sink) {
        self.has_gap |= self.turn.is_none();
        if !record::claims_kind(record, "RUN_STARTED") {
            return;
        }
        if let Some(turn) = &mut self.turn {
            turn.event_count += 1;
        }

        let named = record::salvage(record, "threadId").map(|id| fit::id(&id).into());
        let session_id = named.or(self.session_id.clone()).unwrap_or_default();
        match record::salvage(record, "runId") {
            Some(run_id) => {
                self.begin(session_id, run_id, &[], sink);
            }
            None => {
                self.interrupted.take_if(|_| self.session_id.as_ref() != Some(&session_id));
                (self.session_id, self.turn, self.has_gap) = (Some(session_id), None, true);
            }
        }
    }

    /// Whether an event outside a run shows that a start was lost. A snapshot may merely trail the last run.
    fn implies_run(&self, kind: &str) -> bool {
        let is_content = ["_START", "_CONTENT", "_CHUNK", "_RESULT"].iter().any(|verb| kind.ends_with(verb));
        is_content || (self.has_gap && !kind.starts_with("RUN_"))
    }

    fn begin(
        &mut self,
        session_id: Arc<str>,
        run_id: String,
        answers: &[Resume],
        sink: &mut Sink,
    ) -> &mut AgUiRun {
        let is_same_thread = self.session_id.replace(session_id.clone()).as_ref() == Some(&session_id);
        let mut resumed = self.interrupted.take().filter(|_| is_same_thread);
        let has_requests = resumed.is_some();
        if let Some(turn) = &mut resumed {
            resume(turn, answers, sink);
        }
        if let Some(turn) = resumed.take_if(|turn| turn.id != run_id) {
            turn.run.end(Ending::Completed, sink);
        }

        let mut turn =
            resumed.unwrap_or_else(|| AgUiRun::new(&run_id, Run::start(&session_id, &run_id, sink)));
        turn.snapshots.earlier_calls = mem::take(&mut self.open_calls);
        turn.snapshots.earlier_calls.retain(|_| is_same_thread && !has_requests);
        for answer in answers.iter().filter(|_| !has_requests) {
            let data = record::json(answer.payload);
            turn.run.writer(ROOT, sink).resolve_earlier(&answer.interrupt_id, decision(answer), &data);
        }
        (self.last_run_id, self.has_gap) = (run_id, false);
        self.turn.insert(turn)
    }

    fn end(&mut self, kind: &str, event: Event, sink: &mut Sink) {
        let Some(mut turn) = self.turn.take() else { return };
        let name = format!("event:{}", turn.event_count);
        turn.add_held(sink);
        turn.give_prompt(Vec::new(), sink);
        self.open_calls = mem::take(&mut turn.snapshots.open_calls);
        let mut writer = turn.run.writer(ROOT, sink);

        for (index, usage) in event.usage.iter().flatten().enumerate() {
            let model = usage.model.as_deref().unwrap_or_default();
            writer.report_usage(&format!("{name}:{index}"), model, UsageOrigin::default(), usage.disjoint());
        }
        if let Some(result) = event.result {
            writer.add_item(content::data_item("result", ItemKind::Data, result.get()));
        }

        match event.outcome.as_ref().map(|outcome| (outcome.kind.as_str(), &outcome.interrupts)) {
            _ if kind == "RUN_ERROR" => turn.run.end(Ending::Failed(error(&event)), sink),
            Some(("cancelled", _)) => turn.run.end(Ending::Canceled("cancelled".into()), sink),
            Some(("interrupt", interrupts)) => {
                turn.close_chunked(sink);
                interrupt(&mut turn.run.writer(ROOT, sink), &name, interrupts);
                self.interrupted = Some(turn);
            }
            _ => turn.run.end(Ending::Completed, sink),
        }
    }
}

fn interrupt(writer: &mut Writer, name: &str, interrupts: &[Interrupt]) {
    for native in interrupts {
        let kind =
            if native.tool_call_id.is_some() { InteractionKind::Approval } else { InteractionKind::Question };
        writer.request(InteractionRequested {
            interaction_id: native.id.clone(),
            kind: kind.into(),
            call_id: native.tool_call_id.clone().unwrap_or_default(),
            subject: native.reason.clone().unwrap_or_default(),
            prompt: native.message.clone().unwrap_or_default(),
            detail: record::json(native.metadata),
            schema: record::json(native.response_schema),
            ..Default::default()
        });
    }

    let interrupted = RunInterrupted {
        reason: "it waits for an answer".into(),
        interaction_id: interrupts.first().map(|first| fit::id(&first.id)).unwrap_or_default(),
        ..RunInterrupted::default()
    };
    writer.once(name, Body::RunInterrupted(interrupted));
}

fn resume(turn: &mut AgUiRun, answers: &[Resume], sink: &mut Sink) {
    let mut writer = turn.run.writer(ROOT, sink);
    writer.report_progress(&format!("event:{}:resumption", turn.event_count), "");

    for answer in answers {
        writer.resolve(&answer.interrupt_id, decision(answer), &record::json(answer.payload));
    }
}

fn decision(answer: &Resume) -> Decision {
    let payload: serde_json::Value =
        answer.payload.and_then(|json| parse(json.get()).ok()).unwrap_or_default();
    match (answer.status.as_str(), payload["approved"].as_bool()) {
        ("cancelled", _) => Decision::Canceled,
        (_, Some(true)) => Decision::Approved,
        (_, Some(false)) => Decision::Rejected,
        (_, None) => Decision::Answered,
    }
}

fn error(event: &Event) -> Error {
    content::error(
        event.code.as_deref().unwrap_or("agent_error"),
        event.message.as_deref().unwrap_or_default(),
    )
}
