//! The shapes that ksadk's clients read, and the vocabulary that they share.

pub(crate) mod actions;
pub(crate) mod messages;
pub(crate) mod studio;
pub(crate) mod v1;

use serde_json::Value;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, ItemKind, Role, UsageReported};
use turnlog_proto::{Timestamp, time};

use crate::items::{self, Item, texts};

/// An event's type and payload.
type Typed = (String, Value);

/// ksadk's scopes all have names.
fn scope(scope_id: &str) -> &str {
    if scope_id.is_empty() { "root" } else { scope_id }
}

/// An id that is unique within the session, which an event's own is not.
pub(crate) fn row_id(seq: u64) -> String {
    format!("cev_{seq}")
}

pub(crate) fn seconds(moment: Option<Timestamp>) -> f64 {
    moment.map_or(0.0, |moment| time::to_micros(moment) as f64 / 1e6)
}

/// ksadk's events have no role, so its clients would take any words in them for the agent's.
fn is_prompt(item: &Item) -> bool {
    item.kind == ItemKind::Message && item.role != Role::Assistant
}

/// ksadk's name for an event, unless it has no such event.
fn event_type(body: &Body) -> Option<&'static str> {
    Some(match body {
        Body::RunStarted(_) => "run.started",
        Body::RunProgress(_) | Body::ErrorNoted(_) => "run.progress",
        Body::RunInterrupted(_) => "run.interrupted",
        Body::RunCompleted(_) => "run.completed",
        Body::RunFailed(_) => "run.failed",
        Body::RunCanceled(_) => "run.canceled",
        Body::ItemStarted(_) => "item.started",
        Body::ItemUpdated(_) => "item.updated",
        Body::ItemSnapshotReplaced(_) => "item.snapshot_replaced",
        Body::ItemCompleted(_) => "item.completed",
        Body::ItemFailed(_) => "item.failed",
        Body::InteractionRequested(_) => "interaction.requested",
        Body::InteractionResolved(_) => "interaction.resolved",
        Body::ContinuationCreated(_) => "continuation.created",
        Body::ContinuationResumed(_) => "continuation.resumed",
        Body::CompactionStarted(_) => "context.compaction.started",
        Body::CompactionCompleted(_) => "context.compaction.completed",
        Body::UsageReported(_) => "usage.reported",
        _ => return None,
    })
}

fn operation(event: &Event) -> &'static str {
    if items::is_append(event) { "append" } else { "replace" }
}

/// A change to one text part, for a client that keeps each part's text by its id.
struct TextChange<'a> {
    part_id: &'a str,
    text: &'a str,
    operation: &'static str,
}

/// What an event does to an item's text. A part that a snapshot took away is replaced with nothing.
fn text_changes<'a>(event: &'a Event, item: &'a Item) -> Vec<TextChange<'a>> {
    let parts = if let Some(Body::ItemCompleted(_)) = event.body { item.parts } else { event.parts() };
    let operation = operation(event);

    let dropped = item.dropped_parts.iter().map(|part_id| (part_id.as_str(), ""));
    dropped.chain(texts(parts)).map(|(part_id, text)| TextChange { part_id, text, operation }).collect()
}

/// A report's input, output, total, cached and reasoning tokens, under the names that a shape gives them.
fn usage(report: &UsageReported, names: [&str; 5]) -> Value {
    let usage = report.usage.unwrap_or_default();
    let (input, output) = (usage.prompt_tokens(), usage.generated_tokens());

    let counts = [input, output, usage.total_tokens(), usage.cache_read_tokens, usage.reasoning_tokens];
    names.into_iter().zip(counts).collect()
}

fn granularity(reference: &Value) -> &str {
    reference["granularity"].as_str().unwrap_or("snapshot")
}
