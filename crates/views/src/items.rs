//! Open items as the streams need them: with the text parts that they lost, and their A2UI operations.

use std::collections::BTreeMap;

use serde_json::Value;
use turnlog_history::OpenItems;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Event, ItemKind, ItemUpdated, MessageStatus, Part, Phase, Role, ToolCall, ToolResult,
};

use crate::surface::Surface;

#[derive(Default)]
pub(crate) struct Items {
    open: OpenItems,
    /// By the seq of their item.
    surfaces: BTreeMap<u64, Surface>,
    /// The item that closed last, whose surface is kept until the next event so that it can be lent.
    closed_seq: Option<u64>,
}

/// An item, as its latest event left it.
pub(crate) struct Item<'a> {
    /// The seq of its start, which names it within the session.
    pub seq: u64,
    pub id: &'a str,
    pub kind: ItemKind,
    pub role: Role,
    pub phase: Phase,
    pub parts: &'a [Part],
    pub is_open: bool,
    /// The ids of the text parts that the event took away.
    pub dropped_parts: Vec<String>,
    pub surface: Option<&'a Surface>,
    /// The A2UI operations that the event made.
    pub operations: Vec<Value>,
}

impl Items {
    /// Takes the next event, and gives the item that it is about.
    pub fn apply(&mut self, event: &Event) -> Option<Item<'_>> {
        let abandoned = event.ends_run().then(|| self.open.of_run(&event.run_id)).into_iter().flatten();
        for seq in abandoned.map(|item| item.seq).chain(self.closed_seq.take()) {
            self.surfaces.remove(&seq);
        }

        let body = event.body.as_ref()?;
        if let Body::ItemStarted(started) = body {
            self.surfaces.extend(Surface::of(event, started).map(|surface| (event.seq, surface)));
        }
        let dropped_parts = self.open.get(event).map(|item| dropped_parts(&item.parts, body));
        let item = self.open.apply(event)?;

        let is_open = item.status() == MessageStatus::Open;
        self.closed_seq = (!is_open).then_some(item.seq);
        let operations =
            self.surfaces.get_mut(&item.seq).map(|surface| surface.operations(body, &item.parts));

        Some(Item {
            seq: item.seq,
            id: &item.item_id,
            kind: ItemKind::try_from(item.kind).unwrap_or_default(),
            role: item.role(),
            phase: item.phase(),
            parts: &item.parts,
            is_open,
            dropped_parts: dropped_parts.unwrap_or_default(),
            surface: self.surfaces.get(&item.seq),
            operations: operations.unwrap_or_default(),
        })
    }

    /// The surfaces of a run's open items.
    pub fn surfaces(&self, run_id: &str) -> impl Iterator<Item = &Surface> {
        self.open.of_run(run_id).filter_map(|item| self.surfaces.get(&item.seq))
    }
}

impl Item<'_> {
    /// Whether its text is something that was said or thought.
    pub fn has_words(&self) -> bool {
        matches!(self.kind, ItemKind::Message | ItemKind::Reasoning)
    }
}

/// The ids of the text parts that an event's snapshot lacks, if it has one.
fn dropped_parts(held: &[Part], body: &Body) -> Vec<String> {
    let kept = match body {
        Body::ItemSnapshotReplaced(replaced) => Some(&replaced.parts),
        Body::ItemCompleted(completed) => completed.snapshot.as_ref().map(|snapshot| &snapshot.parts),
        _ => None,
    };
    let Some(kept) = kept else { return Vec::new() };

    let is_gone = |id: &&str| !texts(kept).any(|(kept_id, _)| kept_id == *id);
    texts(held).map(|(id, _)| id).filter(is_gone).map(str::to_owned).collect()
}

pub(crate) fn is_append(event: &Event) -> bool {
    matches!(event.body, Some(Body::ItemUpdated(ItemUpdated { change: Some(Change::Append(_)), .. })))
}

/// The text parts, each with its id.
pub(crate) fn texts(parts: &[Part]) -> impl Iterator<Item = (&str, &str)> {
    parts.iter().filter_map(|part| match &part.content {
        Some(Content::Text(text)) => Some((part.part_id.as_str(), text.as_str())),
        _ => None,
    })
}

/// All the text parts as one text.
pub(crate) fn text(parts: &[Part]) -> String {
    texts(parts).map(|(_, text)| text).collect()
}

pub(crate) fn calls(parts: &[Part]) -> impl Iterator<Item = (&str, &ToolCall)> {
    parts.iter().filter_map(|part| match &part.content {
        Some(Content::ToolCall(call)) => Some((part.part_id.as_str(), call)),
        _ => None,
    })
}

pub(crate) fn results(parts: &[Part]) -> impl Iterator<Item = (&str, &ToolResult)> {
    parts.iter().filter_map(|part| match &part.content {
        Some(Content::ToolResult(result)) => Some((part.part_id.as_str(), result)),
        _ => None,
    })
}
