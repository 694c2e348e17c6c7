//! The transcripts on disk, read in the order of the file.
//!
//! No row marks the end of a turn. A run ends with the model's last words, an error, an interruption or the
//! next prompt, and whatever follows begins another, so nothing is ever too late to be kept.
//!
//! The last words may fill several rows, and no row says that it is the last. Releases that keep a `last-prompt`
//! row write more rows after each turn, so there the ending waits for one of those.
//!
//! A sub-agent has a file of its own. `turnlog import` merges that into its parent's and introduces it, which
//! makes it a scope of its caller's run. Otherwise it is a run of its own, with all its items in one scope.

use hashlink::LruCache;
use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::{Fault, limits};

use super::agent::{Agent, SpeakerState};
use super::block::UserRow;
use super::lineage::{RowPlace, Rows};
use super::runs::{Runs, Speaker, scope_of};
use super::spending::Spending;
use super::wire::{self, Boundary, CompactMetadata, Head, Row};
use crate::adapter::{Adapter, Edition};
use crate::fit;
use crate::record::{self, parse, required};
use crate::run::{Ending, ROOT};
use crate::sink::Sink;

/// The rows that are read.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "user", "assistant", "attachment", "subagent-meta", "custom-title", "ai-title", "system/compact_boundary",
    "system/api_error", "system/turn_duration", "system/local_command", "queue-operation",
];

#[derive(Deserialize)]
struct Title {
    #[serde(rename = "customTitle", alias = "aiTitle")]
    title: String,
}

#[derive(Deserialize)]
struct Attached<'a> {
    #[serde(borrow)]
    attachment: Attachment<'a>,
}

#[derive(Deserialize)]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
}

pub struct Transcript {
    states: LruCache<Speaker, SpeakerState>,
    runs: Runs,
    rows: Rows,
    spending: Spending,
    has_closing_rows: bool,
    /// Those who have said their last words, each with the id of that message.
    closing: Vec<(Speaker, Option<String>)>,
}

impl Transcript {
    pub fn new() -> Transcript {
        Transcript {
            states: LruCache::new(limits::STREAM_SESSIONS.max),
            runs: Runs::new(),
            rows: Rows::new(),
            spending: Spending::new(),
            has_closing_rows: false,
            closing: Vec::new(),
        }
    }

    fn agent(&mut self, head: &Head) -> Result<Agent<'_>, Fault> {
        let session_id = required(head.transcript_id.as_deref(), "sessionId")?;
        let scope_id = scope_of_row(head);
        Ok(self.agent_of(Speaker { session_id: fit::id(session_id).into(), scope_id }))
    }

    fn agent_of(&mut self, speaker: Speaker) -> Agent<'_> {
        let state = self.states.entry(speaker.clone()).or_insert_with(SpeakerState::default);
        Agent { speaker, state, runs: &mut self.runs, spending: &mut self.spending }
    }

    fn read_row(&mut self, head: &Head, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let row_id = || required(head.uuid.as_deref(), "uuid");

        match head.label().as_str() {
            "user" => self.agent(head)?.user(row_id()?, &parse(record)?, sink)?,
            "assistant" => self.assistant(head, row_id()?, &parse(record)?, sink)?,
            "attachment" => match parse::<Attached>(record)?.attachment {
                // This is how a message is stored that the user sent while the agent was working.
                Attachment { kind, prompt } if kind == "queued_command" => {
                    let (mut agent, user) = (self.agent(head)?, UserRow::read(prompt, false)?);
                    agent.state.queue.deliver(&user);
                    agent.add(row_id()?, user, sink);
                }
                _ => sink.skip("attachment"),
            },
            "queue-operation" => self.agent(head)?.state.queue.read(record, sink.time_ms())?,
            "system/local_command" => {
                let user = UserRow::read(record::field(record, "content"), false)?;
                self.agent(head)?.local_command(row_id()?, user, sink);
            }
            "system/compact_boundary" => self.start_compaction(head, row_id()?, parse(record)?, sink)?,
            "system/api_error" => {
                let mut agent = self.agent(head)?;
                if agent.runs.has_run(&agent.speaker) {
                    let error = wire::api_error(Some("retry"), "a request to the model failed");
                    agent.writer(row_id()?, sink).note_error(row_id()?, error);
                }
            }
            "subagent-meta" => self.runs.introduce(parse(record)?),
            "system/turn_duration" => self.agent(head)?.end(Ending::Completed, sink),
            "custom-title" | "ai-title" => {
                self.agent(head)?.title(&parse::<Title>(record)?.title, head.kind == "custom-title", sink)
            }
            label => sink.skip(label),
        }
        Ok(())
    }

    fn start_compaction(
        &mut self,
        head: &Head,
        row_id: &str,
        boundary: Boundary,
        sink: &mut Sink,
    ) -> Result<(), Fault> {
        let CompactMetadata { trigger, preserved_segment } = boundary.compact_metadata;
        let segment = preserved_segment.filter(|_| !head.is_sidechain).and_then(|segment| {
            let end = self.rows.get(head, &segment.tail_uuid).map_or(u64::MAX, |tail| tail.end);
            Some(self.rows.get(head, &segment.head_uuid)?.start..end)
        });

        // With a preserved segment, the logical parent is only the last row that was summarized.
        let parent = head.logical_parent_uuid.as_ref().filter(|_| segment.is_none() && trigger == "manual");
        let parent = parent.and_then(|uuid| self.rows.get(head, uuid));

        let mut agent = self.agent(head)?;
        if let Some(parent) = parent {
            agent.state.lineage.current = parent.prompt;
            agent.branch(row_id, sink);
        }
        agent.state.kept =
            segment.map(|kept| sink.trail.items(&agent.speaker.session_id, kept)).unwrap_or_default();
        agent.writer(row_id, sink).start_compaction(row_id, &trigger);
        Ok(())
    }

    fn assistant(&mut self, head: &Head, row_id: &str, row: &Row, sink: &mut Sink) -> Result<(), Fault> {
        let has_closing_rows = self.has_closing_rows;
        let mut agent = self.agent(head)?;
        if !agent.assistant(row_id, row, sink)? {
            return Ok(());
        }

        // Nothing follows in the file of a sub-agent, so its ending can wait for a later row only in its caller's run.
        let speaker = agent.speaker.clone();
        if !has_closing_rows || (speaker.scope_id != ROOT && agent.runs.call_of(&speaker).is_none()) {
            agent.end(Ending::Completed, sink);
        } else if self.closing.iter().all(|(closing, _)| *closing != speaker) {
            self.closing.push((speaker, row.message.id.clone()));
        }
        Ok(())
    }

    /// Ends the part of each speaker whose last words this row shows to be over.
    fn close_before(&mut self, head: &Head, record: &str, sink: &mut Sink) {
        for (speaker, message_id) in std::mem::take(&mut self.closing) {
            let is_over = if scope_of_row(head) != speaker.scope_id {
                // A caller hears of its sub-agent's end by a row that names the call.
                self.runs.call_of(&speaker).is_some_and(|call_id| record.contains(call_id))
            } else if head.kind == "assistant" {
                parse::<Row>(record).is_ok_and(|row| row.message.id != message_id)
            } else {
                head.kind != "subagent-meta"
            };

            if is_over {
                self.agent_of(speaker).end(Ending::Completed, sink);
            } else {
                self.closing.push((speaker, message_id));
            }
        }
    }
}

impl Adapter for Transcript {
    fn dialect(&self) -> &'static str {
        "claude-code-transcript"
    }

    fn edition(&self) -> Edition {
        Edition { number: 1, moves_runs: true }
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        wire::label_of(record).filter(|label| !LABELS.contains(&label.as_str()))
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let head: Head = parse(record)?;

        if head.uuid.as_ref().is_some_and(|uuid| self.rows.get(&head, uuid).is_some()) {
            sink.skip("repeated row");
            return Ok(());
        }
        self.close_before(&head, record, sink);
        self.has_closing_rows |= head.kind == "last-prompt";
        sink.set_time(head.timestamp.as_deref());

        let parent = head.parent_uuid.iter().flatten().find_map(|uuid| self.rows.get(&head, uuid));
        if head.uuid.is_some()
            && let Ok(agent) = self.agent(&head)
        {
            agent.state.lineage.enter(&head, parent);
        }

        let start = sink.trail.position();
        let outcome = self.read_row(&head, record, sink);
        let prompt = self.agent(&head).ok().and_then(|agent| agent.state.lineage.current);
        self.rows.insert(&head, RowPlace { start, end: sink.trail.position(), prompt });
        outcome
    }
}

fn scope_of_row(head: &Head) -> String {
    match (head.is_sidechain, &head.agent_id) {
        (false, _) => ROOT.to_owned(),
        (true, Some(agent_id)) => scope_of(agent_id),
        (true, None) => "sidechain".to_owned(),
    }
}
