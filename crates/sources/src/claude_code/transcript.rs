//! The transcripts on disk, read in the order of the file.
//!
//! No row marks the end of a turn. A run ends with the model's last words, an error, an interruption or the
//! next prompt, and whatever follows begins another, so nothing is ever too late to be kept.
//!
//! A sub-agent has a file of its own, which may be imported before or after its parent's. So it is a run of
//! its own in the parent's session, with all its items in one scope.

use std::sync::Arc;

use hashlink::LruCache;
use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::{Fault, limits};
use turnlog_proto::v1::{ItemKind, Usage};
use xxhash_rust::xxh3::xxh3_64;

use super::block::{self, UserRow};
use super::wire::{self, Boundary, Head, Row};
use crate::fit;
use crate::record::{parse, required};
use crate::registry::Adapter;
use crate::run::{Ending, ROOT, Run, Writer};
use crate::sink::Sink;

/// How many rows back a repeat is noticed.
const RECENT_ROWS: usize = 65_536;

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
    /// By session and scope.
    agents: LruCache<(String, String), Agent>,
    recent_rows: LruCache<u64, ()>,
}

/// The agent of a session, or one of its sub-agents.
#[derive(Default)]
struct Agent {
    session_id: Arc<str>,
    scope_id: String,
    run: Option<Run>,
    /// The kind of the model's last item in the open run.
    last_reply: Option<ItemKind>,
    /// The last message, and what has been reported of its usage. Each of its rows has a running total.
    counted: (String, Usage),
}

impl Transcript {
    pub fn new() -> Transcript {
        Transcript {
            agents: LruCache::new(limits::STREAM_SESSIONS.max),
            recent_rows: LruCache::new(RECENT_ROWS),
        }
    }

    fn agent(&mut self, head: &Head) -> Result<&mut Agent, Fault> {
        let session_id = required(head.transcript_id.as_deref(), "sessionId")?;
        let scope_id = match (head.is_sidechain, &head.agent_id) {
            (false, _) => ROOT.to_owned(),
            (true, Some(agent_id)) => format!("agent-{agent_id}"),
            (true, None) => "sidechain".to_owned(),
        };

        let key = (session_id.to_owned(), scope_id.clone());
        let new = || Agent { session_id: fit::id(session_id).into(), scope_id, ..Agent::default() };
        Ok(self.agents.entry(key).or_insert_with(new))
    }
}

impl Adapter for Transcript {
    fn dialect(&self) -> &'static str {
        "claude-code-transcript"
    }

    fn read(&mut self, record: &str, sink: &mut Sink) -> Result<(), Fault> {
        let head: Head = parse(record)?;
        sink.set_time(head.timestamp.as_deref());

        let key = head.uuid.as_ref().map(|uuid| format!("{:?}{uuid}", head.transcript_id));
        if key.is_some_and(|key| self.recent_rows.insert(xxh3_64(key.as_bytes()), ()).is_some()) {
            sink.skip("repeated row");
            return Ok(());
        }
        let row_id = || required(head.uuid.as_deref(), "uuid");

        match head.label().as_str() {
            "user" => self.agent(&head)?.user(row_id()?, &parse(record)?, sink)?,
            "assistant" => self.agent(&head)?.assistant(row_id()?, &parse(record)?, sink)?,
            "attachment" => match parse::<Attached>(record)?.attachment {
                // This is how a message is stored that the user sent while the agent was working.
                Attachment { kind, prompt } if kind == "queued_command" => {
                    self.agent(&head)?.add(row_id()?, UserRow::read(prompt, false)?, sink);
                }
                _ => sink.skip("attachment"),
            },
            "system/compact_boundary" => {
                let trigger = parse::<Boundary>(record)?.compact_metadata.trigger;
                self.agent(&head)?.writer(row_id()?, sink).start_compaction(row_id()?, &trigger);
            }
            "system/api_error" => {
                let agent = self.agent(&head)?;
                if let Some(run) = &mut agent.run {
                    let error = wire::api_error(Some("retry"), "a request to the model failed");
                    run.writer(&agent.scope_id, sink).note_error(row_id()?, error);
                }
            }
            "system/turn_duration" => self.agent(&head)?.end(Ending::Completed, sink),
            "custom-title" | "ai-title" => {
                sink.title(&self.agent(&head)?.session_id, &parse::<Title>(record)?.title)
            }
            label => sink.skip(label),
        }
        Ok(())
    }
}

impl Agent {
    fn user(&mut self, row_id: &str, row: &Row, sink: &mut Sink) -> Result<(), Fault> {
        let user = UserRow::of(row)?;
        if row.is_compact_summary {
            self.writer(row_id, sink).complete_compaction(row_id, user.text());
            return Ok(());
        }

        match self.last_reply.filter(|_| user.is_prompt() && user.results.is_empty()) {
            Some(ItemKind::Message) => self.end(Ending::Completed, sink),
            Some(_) => self.end(Ending::Canceled("the next prompt came before an answer".into()), sink),
            None => {}
        }

        let (is_interruption, is_command_output) = (user.is_interruption(), user.is_command_output());
        self.add(row_id, user, sink);
        if is_interruption {
            self.end(Ending::Canceled("interrupted by the user".into()), sink);
        } else if is_command_output && self.last_reply.is_none() {
            self.end(Ending::Completed, sink);
        }
        Ok(())
    }

    fn add(&mut self, row_id: &str, user: UserRow, sink: &mut Sink) {
        for item in user.items(row_id) {
            self.writer(row_id, sink).add_item(item);
        }
    }

    fn assistant(&mut self, row_id: &str, row: &Row, sink: &mut Sink) -> Result<(), Fault> {
        if let Some(error) = block::api_error(row)? {
            self.writer(row_id, sink);
            self.end(Ending::Failed(error), sink);
            return Ok(());
        }

        for item in block::of_assistant(row_id, row)? {
            self.last_reply = Some(item.kind());
            let mut writer = self.writer(row_id, sink);
            if row.aborted {
                writer.start_item(item);
            } else {
                writer.add_item(item);
            }
        }
        self.count_usage(row_id, &row.message, sink);

        // Every row of a message has its stop reason, the thinking before the words too.
        let is_last =
            matches!(row.message.stop_reason.as_deref(), Some("end_turn" | "stop_sequence" | "refusal"));
        if is_last && !row.aborted && self.last_reply == Some(ItemKind::Message) {
            self.end(Ending::Completed, sink);
        }
        Ok(())
    }

    fn count_usage(&mut self, row_id: &str, message: &wire::Message, sink: &mut Sink) {
        let Some(total) = message.usage.as_ref().map(wire::Usage::disjoint) else { return };
        let message_id = message.id.as_deref().unwrap_or(row_id);
        if self.counted.0 != message_id {
            self.counted = (message_id.to_owned(), Usage::default());
        }

        let increment = total.since(self.counted.1);
        self.counted.1 += increment;
        let model = message.model.as_deref().unwrap_or_default();
        self.writer(row_id, sink).report_usage(row_id, model, message_id, increment);
    }

    /// A writer for the open run, or for a new one that is named after this row.
    fn writer<'a>(&'a mut self, row_id: &str, sink: &'a mut Sink) -> Writer<'a> {
        let run = self.run.get_or_insert_with(|| Run::start(&self.session_id, row_id, sink));
        let mut writer = run.writer(&self.scope_id, sink);
        writer.start_scope(ROOT, &self.scope_id, "");
        writer
    }

    fn end(&mut self, ending: Ending, sink: &mut Sink) {
        self.last_reply = None;
        if let Some(run) = self.run.take() {
            run.end(ending, sink);
        }
    }
}
