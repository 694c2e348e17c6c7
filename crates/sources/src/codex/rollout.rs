//! The rollouts on disk. Content is in them twice, and is taken from the rows that the model was sent.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::{self, Role};

use super::totals::{TokenInfo, Totals};
use super::{Failure, Usage, compaction, error, response};
use crate::adapter::{Adapter, Edition};
use crate::fit;
use crate::record::{self, Tag, parse, required};
use crate::run::{Ending, ROOT, Run, UsageOrigin, Writer};
use crate::sink::Sink;

/// The types of record that are read.
#[rustfmt::skip]
const KINDS: &[&str] = &[
    "session_meta", "turn_context", "response_item", "event_msg", "token_usage_record", "compacted",
];

#[derive(Deserialize)]
struct Row<'a> {
    timestamp: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

/// The payloads of all the rows that are read, but for `response_item`.
#[derive(Deserialize)]
struct Payload {
    id: Option<String>,
    forked_from_id: Option<String>,
    num_turns: Option<usize>,
    turn_id: Option<String>,
    model: Option<String>,
    response_id: Option<String>,
    usage: Option<Usage>,
    info: Option<TokenInfo>,
    item: Option<ItemStatus>,
    error: Option<Failure>,
    reason: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
struct ItemStatus {
    id: Option<String>,
    status: Option<String>,
}

#[derive(Default)]
pub struct Rollout {
    session_id: Arc<str>,
    /// A fork begins with a copy of its parent's rows, the first of which names the parent.
    parent_id: Option<String>,
    /// The oldest thread that it is known to be a fork of, or its own id.
    root_id: String,
    model: String,
    run: Option<Run>,
    /// Older releases mark neither end of a turn, so there a prompt after an answer begins one.
    marks_turns: bool,
    has_reply: bool,
    /// Older releases have only the thread's running total.
    has_usage_records: bool,
    totals: Totals,
    /// Whether a call failed is not in its output's row, but in one before it.
    failed_calls: BTreeSet<String>,
}

impl Adapter for Rollout {
    fn dialect(&self) -> &'static str {
        "codex-rollout"
    }

    fn edition(&self) -> Edition {
        Edition { number: 1, moves_runs: true }
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        record::kind_beyond(record, KINDS)
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let row: Row = parse(record).inspect_err(|_| self.salvage(record))?;
        sink.set_time(row.timestamp.as_deref());
        let json = row.payload.map_or("{}", RawValue::get);
        // The row's time makes it unlike any other.
        let row_id = fit::digest(record);

        match row.kind.as_str() {
            "session_meta" => {
                let meta: Payload = parse(json).inspect_err(|_| self.salvage(record))?;
                self.start_session(required(meta.id, "id")?, meta.forked_from_id);
            }
            "turn_context" => self.model = parse::<Payload>(json)?.model.unwrap_or_default(),
            "response_item" => self.item(&row_id, json, sink)?,
            "event_msg" => self.event(&row_id, json, sink)?,
            "token_usage_record" => {
                let Payload { model, response_id, usage, .. } = parse(json)?;
                self.has_usage_records = true;
                let response_id = response_id.unwrap_or_default();
                self.report(
                    &row_id,
                    model,
                    &response_id,
                    &response_id,
                    required(usage, "usage")?.disjoint(),
                    sink,
                );
            }
            "compacted" => {
                let (summary, kept) = compaction::read(json, &self.session_id, &sink.trail)?;
                self.writer(&row_id, sink).complete_compaction(&row_id, summary, kept);
            }
            other => sink.skip(other),
        }
        Ok(())
    }
}

impl Rollout {
    /// Recovers the thread's id from a malformed `session_meta`, so that the rows after it keep their session.
    fn salvage(&mut self, record: &str) {
        if record::claims_kind(record, "session_meta")
            && let Some(id) = record::salvage(record, "id")
        {
            self.start_session(id, record::salvage(record, "forked_from_id"));
        }
    }

    /// Some releases write a thread's first row again at each turn, which starts nothing.
    pub(super) fn start_session(&mut self, id: String, parent_id: Option<String>) {
        if self.parent_id.as_ref() == Some(&id) {
            self.root_id = parent_id.clone().unwrap_or(id);
            self.parent_id = parent_id;
        } else if *self.session_id != *fit::id(&id) && self.root_id != id {
            let (session_id, root_id) = (fit::id(&id).into(), parent_id.clone().unwrap_or(id));
            *self = Rollout { session_id, parent_id, root_id, ..Rollout::default() };
        }
    }

    pub(super) fn item(&mut self, row_id: &str, json: &str, sink: &mut Sink) -> Result<(), Fault> {
        let item = response::item(row_id, json, &mut self.failed_calls)?;
        let is_reply = !matches!(item.role(), Role::User | Role::System);

        if item.role() == Role::User && self.has_reply && !self.marks_turns {
            self.end(Ending::Completed, sink);
        }
        self.has_reply |= is_reply;
        let result = response::implied_result(&item, json);
        for item in [item].into_iter().chain(result) {
            self.writer(row_id, sink).add_item_of(row_id, item);
        }
        Ok(())
    }

    fn event(&mut self, row_id: &str, json: &str, sink: &mut Sink) -> Result<(), Fault> {
        let payload = || parse::<Payload>(json);

        match parse::<Tag>(json)?.kind.as_str() {
            "task_started" | "turn_started" => {
                // Context that came before the first mark is no turn that was cut short.
                if !self.has_reply && !self.marks_turns {
                    self.end(Ending::Completed, sink);
                }
                let run_id = payload()?.turn_id.unwrap_or_else(|| row_id.to_owned());
                (self.run, self.marks_turns) = (Some(Run::start(&self.session_id, &run_id, sink)), true);
            }
            "task_complete" | "turn_complete" => {
                let failure = payload()?.error.map(|failure| error(&failure.message));
                self.end(failure.map_or(Ending::Completed, Ending::Failed), sink);
            }
            "turn_aborted" => self.end(Ending::Canceled(payload()?.reason.unwrap_or_default()), sink),
            "error" | "stream_error" if self.run.is_some() => {
                self.writer(row_id, sink).note_error(row_id, error(&payload()?.message.unwrap_or_default()));
            }
            "item_completed" => {
                let item = required(payload()?.item, "item")?;
                let has_failed = matches!(item.status.as_deref(), Some("failed" | "declined"));
                self.failed_calls.extend(item.id.filter(|_| has_failed));
            }
            "token_count" if !self.has_usage_records => {
                if let Some((name, usage)) = payload()?.info.and_then(|info| self.totals.count(&info)) {
                    self.report(row_id, None, "", &name, usage, sink);
                }
            }
            "thread_rolled_back" => {
                self.roll_back(row_id, required(payload()?.num_turns, "num_turns")?, sink)
            }
            other => sink.skip(&format!("event_msg/{other}")),
        }
        Ok(())
    }

    /// `name` tells the response from the others of its thread, and of the threads that this one is a fork of.
    fn report(
        &mut self,
        row_id: &str,
        model: Option<String>,
        request_id: &str,
        name: &str,
        usage: v1::Usage,
        sink: &mut Sink,
    ) {
        let (model, identity) =
            (model.unwrap_or_else(|| self.model.clone()), format!("{} {name}", self.root_id));
        let is_after_turn = self.run.is_none() && self.marks_turns;

        let identity = Some(identity.as_str()).filter(|_| !self.root_id.is_empty() && !name.is_empty());
        self.writer(row_id, sink).report_usage(
            row_id,
            &model,
            UsageOrigin { request_id, identity, count: 0 },
            usage,
        );
        if is_after_turn {
            self.end(Ending::Completed, sink);
        }
    }

    /// Codex counts a turn for each message of the user's, those in mid-turn too.
    fn roll_back(&mut self, row_id: &str, turn_count: usize, sink: &mut Sink) {
        self.end(Ending::Completed, sink);

        let marks = || sink.trail.since(&self.session_id, 0).rev();
        let Some(prompt) = marks().filter(|mark| mark.role == Role::User).take(turn_count).last() else {
            return;
        };
        let before = marks()
            .find(|mark| mark.position < prompt.position && (mark.is_run() || mark.role == Role::User));

        let position = before.filter(|mark| mark.is_run()).unwrap_or(prompt).position;
        sink.rewind(&self.session_id, row_id, position);
    }

    /// A writer for the open run, or for a new one that is named after this row.
    fn writer<'a>(&'a mut self, row_id: &str, sink: &'a mut Sink) -> Writer<'a> {
        self.run.get_or_insert_with(|| Run::start(&self.session_id, row_id, sink)).writer(ROOT, sink)
    }

    fn end(&mut self, ending: Ending, sink: &mut Sink) {
        self.has_reply = false;
        self.failed_calls.clear();
        if let Some(run) = self.run.take() {
            run.end(ending, sink);
        }
    }
}
