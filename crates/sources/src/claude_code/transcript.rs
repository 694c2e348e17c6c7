//! The transcripts on disk, read in the order of the file.
//!
//! No row marks the end of a turn. A run ends with the model's last words, an error, an interruption or the
//! next prompt, and whatever follows begins another, so nothing is ever too late to be kept.
//!
//! A sub-agent has a file of its own. `turnlog import` merges that into its parent's and introduces it, which
//! makes it a scope of its caller's run. Otherwise it is a run of its own, with all its items in one scope.

use hashlink::LruCache;
use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::{Fault, limits};
use turnlog_proto::v1::{ItemKind, Usage};
use xxhash_rust::xxh3::xxh3_64;

use super::block::{self, UserRow};
use super::runs::{Runs, Speaker, scope_of};
use super::wire::{self, Boundary, Head, Row};
use crate::fit;
use crate::record::{parse, required};
use crate::registry::Adapter;
use crate::run::{Ending, ROOT, Writer};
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
    replies: LruCache<Speaker, Replies>,
    runs: Runs,
    recent_rows: LruCache<u64, ()>,
}

/// A speaker, while one of its rows is read.
struct Agent<'a> {
    speaker: Speaker,
    replies: &'a mut Replies,
    runs: &'a mut Runs,
}

/// What is remembered of a speaker's model.
#[derive(Default)]
struct Replies {
    /// The kind of its last item in the open run.
    last: Option<ItemKind>,
    /// The last message, and what has been reported of its usage. Each of its rows has a running total.
    counted: (String, Usage),
}

impl Transcript {
    pub fn new() -> Transcript {
        Transcript {
            replies: LruCache::new(limits::STREAM_SESSIONS.max),
            runs: Runs::new(),
            recent_rows: LruCache::new(RECENT_ROWS),
        }
    }

    fn agent(&mut self, head: &Head) -> Result<Agent<'_>, Fault> {
        let session_id = required(head.transcript_id.as_deref(), "sessionId")?;
        let scope_id = match (head.is_sidechain, &head.agent_id) {
            (false, _) => ROOT.to_owned(),
            (true, Some(agent_id)) => scope_of(agent_id),
            (true, None) => "sidechain".to_owned(),
        };

        let speaker = Speaker { session_id: fit::id(session_id).into(), scope_id };
        let replies = self.replies.entry(speaker.clone()).or_insert_with(Replies::default);
        Ok(Agent { speaker, replies, runs: &mut self.runs })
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
                let mut agent = self.agent(&head)?;
                if agent.runs.has_run(&agent.speaker) {
                    let error = wire::api_error(Some("retry"), "a request to the model failed");
                    agent.writer(row_id()?, sink).note_error(row_id()?, error);
                }
            }
            "subagent-meta" => self.runs.introduce(parse(record)?),
            "system/turn_duration" => self.agent(&head)?.end(Ending::Completed, sink),
            "custom-title" | "ai-title" => {
                sink.title(&self.agent(&head)?.speaker.session_id, &parse::<Title>(record)?.title)
            }
            label => sink.skip(label),
        }
        Ok(())
    }
}

impl Agent<'_> {
    fn user(&mut self, row_id: &str, row: &Row, sink: &mut Sink) -> Result<(), Fault> {
        let user = UserRow::of(row)?;
        if row.is_compact_summary {
            self.writer(row_id, sink).complete_compaction(row_id, user.text());
            return Ok(());
        }

        match self.replies.last.filter(|_| user.is_prompt() && user.results.is_empty()) {
            Some(ItemKind::Message) => self.end(Ending::Completed, sink),
            Some(_) => self.end(Ending::Canceled("the next prompt came before an answer".into()), sink),
            None => {}
        }

        let (is_interruption, is_command_output) = (user.is_interruption(), user.is_command_output());
        self.add(row_id, user, sink);
        if is_interruption {
            self.end(Ending::Canceled("interrupted by the user".into()), sink);
        } else if is_command_output && self.replies.last.is_none() {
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
            self.replies.last = Some(item.kind());
            self.runs.hear(&self.speaker, &item);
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
        if is_last && !row.aborted && self.replies.last == Some(ItemKind::Message) {
            self.end(Ending::Completed, sink);
        }
        Ok(())
    }

    fn count_usage(&mut self, row_id: &str, message: &wire::Message, sink: &mut Sink) {
        let Some(total) = message.usage.as_ref().map(wire::Usage::disjoint) else { return };
        let message_id = message.id.as_deref().unwrap_or(row_id);
        if self.replies.counted.0 != message_id {
            self.replies.counted = (message_id.to_owned(), Usage::default());
        }

        let increment = total.since(self.replies.counted.1);
        self.replies.counted.1 += increment;
        let model = message.model.as_deref().unwrap_or_default();
        self.writer(row_id, sink).report_usage(row_id, model, message_id, increment);
    }

    fn writer<'a>(&'a mut self, row_id: &str, sink: &'a mut Sink) -> Writer<'a> {
        self.runs.writer(&self.speaker, row_id, sink)
    }

    fn end(&mut self, ending: Ending, sink: &mut Sink) {
        self.replies.last = None;
        self.runs.end(&self.speaker, ending, sink);
    }
}
