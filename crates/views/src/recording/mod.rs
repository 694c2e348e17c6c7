//! The `recording` format: a session's actions and their screenshots, between its two dates.
//!
//! It is a recording's folder as one stream, so that it can cross the network. The first line and the last
//! make up `state/session.json`, and each line between them is an [`Action`].

mod summary;

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use turnlog_history::History;
use turnlog_proto::Timestamp;
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, Message, MessageKind, MessageStatus, Part, RunStatus};

pub use self::summary::Summary;
use crate::format::{Format, JSON_LINES, Writer};
use crate::value::to_json;
use crate::view::View;

/// How much of a command's name goes into the name of a file.
const NAME_CHARACTERS: usize = 40;

pub(crate) static FORMAT: Format = Format {
    name: "recording",
    version: 1,
    summary: "Recorded actions and their screenshots, which `--out` writes as [a folder](recorder.md)",
    media_type: JSON_LINES,
    live: false,
    stateless: false,
    inline_artifacts: true,
    promises: &["started_at", "ended_at"],
    writer: Writer::View(|session_id| Box::new(Recording::new(session_id))),
};

/// When a recording began and ended, in RFC 3339.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Dates {
    /// When it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    /// When it was stopped, or else when it was last heard from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<String>,
    /// It was not stopped, so more may come.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
}

/// One thing that an agent did.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Action {
    /// When, in RFC 3339.
    #[serde(default)]
    pub ts: String,
    /// The command's name.
    pub cmd: String,
    /// Its arguments.
    pub args: Option<Box<RawValue>>,
    /// What it gave.
    pub result: Option<Box<RawValue>>,
    /// Where its screenshot is, within the folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
    /// The screenshot itself. Only the stream has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot_base64: Option<String>,
}

impl Action {
    /// The action as one line of JSON. In JSON a line break can only be white space.
    pub fn to_line(&self) -> String {
        to_json(self).replace(['\n', '\r'], " ")
    }

    /// The place for the screenshot of the action with this number. No name can lead out of the folder.
    pub fn screenshot_path(&self, number: u64) -> String {
        let plain =
            |character: char| if character.is_alphanumeric() || character == '-' { character } else { '_' };
        let name: String = self.cmd.chars().take(NAME_CHARACTERS).map(plain).collect();
        format!("screenshots/{number:03}_{name}.png")
    }
}

/// A time as a recording spells it, to the millisecond.
pub fn spell(time: Timestamp) -> String {
    let time = jiff::Timestamp::new(time.seconds, time.nanos - time.nanos % 1_000_000);
    time.unwrap_or_default().to_string()
}

struct Recording {
    history: History,
    /// By seq, the actions that are open or behind one that is. The others are written and forgotten.
    waiting: BTreeMap<u64, Message>,
    written_count: u64,
    last_time: Option<Timestamp>,
}

impl View for Recording {
    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        let time = event.happened_at().unwrap_or_default();
        if self.last_time.is_none() {
            frames.push(to_json(&Dates { started_at: Some(spell(time)), ..Dates::default() }));
        }
        if self.last_time.is_none() || is_activity(event) {
            self.last_time = Some(time);
        }

        self.history.apply(event);
        if matches!(event.body, Some(Body::ItemCompleted(_) | Body::ItemFailed(_))) {
            self.write_while(frames, |status| {
                matches!(status, MessageStatus::Completed | MessageStatus::Failed)
            });
        }
    }

    fn is_holding(&self) -> bool {
        !self.waiting.is_empty()
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        self.write_while(frames, |_| true);
        let unfinished = self.history.session().last_run_status() != RunStatus::Completed;
        let end = |time| Dates { started_at: None, ended_at: Some(spell(time)), unfinished };
        frames.extend(self.last_time.map(|time| to_json(&end(time))));
    }
}

impl Recording {
    fn new(session_id: &str) -> Recording {
        Recording {
            history: History::new(session_id),
            waiting: BTreeMap::new(),
            written_count: 0,
            last_time: None,
        }
    }

    fn write_while(&mut self, frames: &mut Vec<String>, is_ready: impl Fn(MessageStatus) -> bool) {
        let changes = self.history.take_changes();
        let actions = changes.upserted.into_iter().filter(|message| message.kind() == MessageKind::Action);
        self.waiting.extend(actions.map(|message| (message.seq, message)));
        self.waiting.retain(|seq, _| !changes.removed.contains(seq));

        while let Some(first) = self.waiting.first_entry().filter(|first| is_ready(first.get().status())) {
            self.written_count += 1;
            frames.push(action(&first.remove(), self.written_count).to_line());
        }
    }
}

/// Interruptions, progress notes and session updates are not the agent's activity, so they do not move the end date.
fn is_activity(event: &Event) -> bool {
    !event.run_id.is_empty() && !matches!(event.body, Some(Body::RunInterrupted(_) | Body::RunProgress(_)))
}

fn action(message: &Message, number: u64) -> Action {
    let payload = message.parts.iter().map(Part::payload).find(|payload| !payload.is_empty());
    let stated = payload.filter(|json| json.trim_start().starts_with('{'));
    let stated = stated.and_then(|json| serde_json::from_str(json).ok());

    // Any producer may write an action, in a shape of its own.
    let mut action = stated.unwrap_or_else(|| {
        let as_json =
            |text: &str| serde_json::from_str(text).or_else(|_| serde_json::value::to_raw_value(text)).ok();
        Action { cmd: "action".to_owned(), args: payload.and_then(as_json), ..Action::default() }
    });

    action.ts = spell(message.start_time.unwrap_or_default());
    action.screenshot_base64 = message.parts.iter().find_map(png).map(|png| BASE64_STANDARD.encode(png));
    action.screenshot = action.screenshot_base64.is_some().then(|| action.screenshot_path(number));
    action
}

fn png(part: &Part) -> Option<&[u8]> {
    let Some(Content::Artifact(artifact)) = &part.content else { return None };
    match &artifact.location {
        Some(Location::Content(bytes)) if artifact.media_type == "image/png" => Some(bytes),
        _ => None,
    }
}
