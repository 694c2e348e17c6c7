//! Claude Code: `--output-format stream-json`, and the transcripts under `~/.claude/projects`.
//!
//! Both hold messages of Anthropic's API, a content block a row. They are two dialects, since standard
//! output has no prompt, and nothing in it names a turn as the transcript does.

mod agent;
mod block;
mod lineage;
mod partial;
mod queue;
mod runs;
mod spending;
mod stream;
mod task;
mod transcript;
mod wire;

use crate::adapter::Adapter;
use crate::record::has_fields;

pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    let has = |field| has_fields(record, &["type", field]);

    // A transcript's rows of bookkeeping may name another row, and not their session.
    if has("sessionId") || has("leafUuid") || has("isSnapshotUpdate") {
        return Some(Box::new(transcript::Transcript::new()));
    }
    has("session_id").then(|| Box::new(stream::Stream::new()) as _)
}
