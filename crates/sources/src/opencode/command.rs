//! `opencode run --format json`: finished parts only, with no prompt, model or end marker.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;

use super::part::{self, StepWriter};
use super::turn::Step;
use super::wire::{self, Part, StepFinish};
use crate::adapter::{Adapter, Edition};
use crate::fit;
use crate::record::{self, has_fields, parse, required};
use crate::run::{Ending, ROOT, Run};
use crate::sink::Sink;

/// The types of record that are read.
const KINDS: &[&str] = &["step_start", "step_finish", "text", "reasoning", "tool_use", "error"];

#[derive(Deserialize)]
struct CommandRecord<'a> {
    #[serde(rename = "type")]
    kind: String,
    timestamp: i64,
    #[serde(rename = "sessionID")]
    session_id: String,
    #[serde(borrow)]
    part: Option<&'a RawValue>,
    error: Option<wire::Error>,
}

pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    has_fields(record, &["type", "timestamp", "sessionID"]).then(|| Box::new(Command::default()) as _)
}

#[derive(Default)]
struct Command {
    session_id: Arc<str>,
    /// A run is named after its first assistant message.
    run: Option<Run>,
    step: Step,
    /// opencode may follow an error with its stack trace, as a second one.
    has_failed: bool,
}

impl Adapter for Command {
    fn dialect(&self) -> &'static str {
        "opencode-run"
    }

    fn edition(&self) -> Edition {
        Edition { number: 1, moves_runs: false }
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        record::kind_beyond(record, KINDS)
            .or_else(|| part::unknown_kind(record::field(record, "part")?.get()))
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let line: CommandRecord = parse(record)?;
        sink.set_time_ms(Some(line.timestamp));

        let session_id = fit::id(&line.session_id);
        if *self.session_id != session_id {
            *self = Command { session_id: session_id.into(), ..Command::default() };
        }

        match (line.kind.as_str(), line.part) {
            ("error", _) if !self.has_failed => {
                let ending = required(line.error, "error")?.to_ending();
                let start = || Run::start(&self.session_id, &format!("error-{}", line.timestamp), sink);
                self.run.take().unwrap_or_else(start).end(ending, sink);
                self.has_failed = true;
            }
            (_, Some(part)) => self.part(part.get(), sink)?,
            (kind, None) => sink.skip(kind),
        }
        Ok(())
    }
}

impl Command {
    fn part(&mut self, json: &str, sink: &mut Sink) -> Result<(), Fault> {
        let part: Part = parse(json)?;
        if part.kind == "step-start" {
            (self.step, self.has_failed) = (Step::default(), false);
        } else if self.has_failed {
            sink.skip("part outside a turn");
            return Ok(());
        }

        let run = self.run.get_or_insert_with(|| Run::start(&self.session_id, &part.message_id, sink));
        let writer = run.writer(ROOT, sink);
        StepWriter { step: &mut self.step, writer, is_late: false, is_stopping: false }.write(&part, json)?;

        if part.kind == "step-finish" {
            (self.step.finish, self.step.is_completed) = (parse::<StepFinish>(json)?.reason, true);
            if let Some(run) = self.run.take_if(|_| self.step.is_final()) {
                run.end(Ending::Completed, sink);
            }
        }
        Ok(())
    }
}
