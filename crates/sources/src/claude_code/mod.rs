//! Claude Code: `--output-format stream-json`, and the transcripts under `~/.claude/projects`.
//!
//! Both hold messages of Anthropic's API, a content block a row. They are two dialects, since standard
//! output has no prompt, and nothing in it names a turn as the transcript does.

mod block;
mod partial;
mod stream;
mod task;
mod transcript;
mod wire;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::record::parse;
use crate::registry::Adapter;

#[derive(Deserialize)]
struct Marks {
    #[serde(rename = "type")]
    kind: String,
    #[serde(rename = "session_id")]
    in_stream: Option<IgnoredAny>,
    #[serde(rename = "sessionId")]
    in_transcript: Option<IgnoredAny>,
    /// A transcript's rows of bookkeeping may name a row, and not their session.
    #[serde(rename = "leafUuid", alias = "snapshot")]
    in_bookkeeping: Option<IgnoredAny>,
}

pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    let marks: Marks = parse(record).ok()?;
    let is_bookkeeping = matches!(marks.kind.as_str(), "summary" | "file-history-snapshot");

    if marks.in_transcript.is_some() || (is_bookkeeping && marks.in_bookkeeping.is_some()) {
        return Some(Box::new(transcript::Transcript::new()));
    }
    marks.in_stream.map(|_| Box::new(stream::Stream::new()) as _)
}
