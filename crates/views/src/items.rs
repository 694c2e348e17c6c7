//! The items that are open, for the streams that must know more of an item than its latest event says.

use std::collections::BTreeMap;

use serde_json::Value;
use turnlog_core::parts;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, ItemKind, ItemStarted, ItemUpdated, Part, Phase, Role, ToolCall, ToolResult};

use crate::a2ui::Surface;

#[derive(Default)]
pub(crate) struct OpenItems {
    /// By run, then by scope and id.
    runs: BTreeMap<String, BTreeMap<(String, String), Item>>,
    /// The item that closed last, kept so that it can be lent like an open one.
    closed: Option<Item>,
}

pub(crate) struct Item {
    /// The seq of its start, which names it within the session.
    pub seq: u64,
    pub id: String,
    pub kind: ItemKind,
    pub role: Role,
    pub phase: Phase,
    pub parts: Vec<Part>,
    pub is_open: bool,
    /// The ids of the text parts that its latest event took away.
    pub dropped_parts: Vec<String>,
    pub surface: Option<Surface>,
    /// The A2UI operations that its latest event made.
    pub operations: Vec<Value>,
}

impl OpenItems {
    /// Takes the next event, and gives the item that it is about, as it now stands.
    pub fn apply(&mut self, event: &Event) -> Option<&Item> {
        if event.ends_run() {
            self.runs.remove(&event.run_id);
        }
        let body = event.body.as_ref()?;
        let key = (event.scope_id.clone(), body.item()?.0.to_owned());

        if let Body::ItemStarted(started) = body {
            self.runs.entry(event.run_id.clone()).or_default().insert(key.clone(), Item::new(event, started));
        }
        let items = self.runs.get_mut(&event.run_id)?;
        let item = match body {
            Body::ItemCompleted(_) | Body::ItemFailed(_) => self.closed.insert(items.remove(&key)?),
            _ => items.get_mut(&key)?,
        };
        item.apply(body);
        Some(item)
    }

    pub fn of_run(&self, run_id: &str) -> impl Iterator<Item = &Item> {
        self.runs.get(run_id).into_iter().flat_map(BTreeMap::values)
    }
}

impl Item {
    fn new(event: &Event, started: &ItemStarted) -> Item {
        Item {
            seq: event.seq,
            id: started.item_id.clone(),
            kind: started.kind(),
            role: if started.role() == Role::Unspecified { Role::Assistant } else { started.role() },
            phase: started.phase(),
            parts: started.parts.clone(),
            is_open: true,
            dropped_parts: Vec::new(),
            surface: Surface::of(event, started),
            operations: Vec::new(),
        }
    }

    fn apply(&mut self, body: &Body) {
        self.dropped_parts.clear();
        self.is_open = !matches!(body, Body::ItemCompleted(_) | Body::ItemFailed(_));

        match body {
            Body::ItemUpdated(updated) => {
                updated.change.iter().for_each(|change| parts::apply(&mut self.parts, change));
            }
            Body::ItemSnapshotReplaced(replaced) => self.replace(&replaced.parts),
            Body::ItemCompleted(completed) => {
                completed.snapshot.iter().for_each(|snapshot| self.replace(&snapshot.parts));
            }
            _ => {}
        }
        if let Some(surface) = &mut self.surface {
            self.operations = surface.operations(body, &self.parts);
        }
    }

    fn replace(&mut self, parts: &[Part]) {
        let is_gone = |id: &&str| !texts(parts).any(|(kept, _)| kept == *id);
        self.dropped_parts =
            texts(&self.parts).map(|(id, _)| id).filter(is_gone).map(str::to_owned).collect();
        parts.clone_into(&mut self.parts);
    }

    /// Whether its text is something that was said or thought.
    pub fn has_words(&self) -> bool {
        matches!(self.kind, ItemKind::Message | ItemKind::Reasoning)
    }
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
