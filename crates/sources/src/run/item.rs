//! Writing the items of a scope.

use prost::Message;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Error, ItemCompleted, ItemFailed, ItemKind, ItemSnapshotReplaced, ItemStarted, ItemUpdated, Part, Role,
    Snapshot,
};

use super::Writer;
use crate::fit;

#[derive(Default)]
pub(super) struct OpenItem {
    change_count: u64,
    /// Its final content, if that is known and held back.
    whole: Option<Vec<Part>>,
}

impl OpenItem {
    pub(super) fn is_whole(&self) -> bool {
        self.whole.is_some()
    }
}

impl Writer<'_> {
    /// Begins an item, unless it has begun before, and says whether it did.
    pub fn start_item(&mut self, mut item: ItemStarted) -> bool {
        item.item_id = fit::id(&item.item_id);
        let (item_id, kind, role) = (item.item_id.clone(), item.kind(), item.role());
        let call_hash = call_id(&item).filter(|_| kind == ItemKind::ToolCall).map(|id| self.hash(id));
        if !self.once(&format!("{item_id}:start"), Body::ItemStarted(item)) {
            return false;
        }

        self.run.open_items.insert(self.key(&item_id), OpenItem::default());
        if let Some(hash) = call_hash {
            *self.run.call_counts.entry(hash).or_default() += 1;
        }
        match (self.scope_id.as_str(), kind, role) {
            ("", ItemKind::Message, Role::Assistant) => self.run.answer = Some(item_id),
            ("", ItemKind::ToolCall, _) => self.run.answer = None,
            _ => {}
        }
        true
    }

    /// Writes an item that comes whole.
    pub fn add_item(&mut self, item: ItemStarted) {
        let item_id = item.item_id.clone();
        if self.start_item(item) {
            self.complete_item(&item_id, None);
        }
    }

    /// Like [`Writer::add_item`], where a model may give several calls one id, and a call may have several results.
    ///
    /// A call is a repeat if `message_id` has had the same one, and a result if its call has.
    pub fn add_item_of(&mut self, message_id: &str, mut item: ItemStarted) {
        let Some(call_id) = call_id(&item) else { return self.add_item(item) };
        let call_count = self.run.call_counts.get(&self.hash(call_id)).copied().unwrap_or(0).to_string();
        let origin = if item.kind() == ItemKind::ToolCall { message_id } else { &call_count };

        let digest =
            fit::digest([self.scope_id.as_bytes(), origin.as_bytes(), &item.encode_to_vec()].concat());
        if !self.run.written.insert(self.hash(&digest)) {
            return self.sink.skip("repeated call or result");
        }
        if self.has_written(&format!("{}:start", fit::id(&item.item_id))) {
            item.item_id = format!("{}#{digest}", item.item_id);
        }
        self.add_item(item);
    }

    pub fn item_is_open(&self, item_id: &str) -> bool {
        self.run.open_items.contains_key(&self.key(item_id))
    }

    /// Appends to an open item. The event takes its native id if it has one, and else its place in the item.
    pub fn append(&mut self, item_id: &str, native_id: Option<&str>, part: Part) {
        let Some(place) = self.next_change(item_id) else { return };
        let update = ItemUpdated { item_id: fit::id(item_id), kind: 0, change: Some(Change::Append(part)) };
        self.write(native_id.unwrap_or(&place), Body::ItemUpdated(update));
    }

    /// Replaces all parts of an open item.
    pub fn replace(&mut self, item_id: &str, parts: Vec<Part>) {
        if let Some(place) = self.next_change(item_id) {
            self.write(&place, replaced(item_id, parts));
        }
    }

    /// Gives an open item the content that it had when it was cut short. It stays open, to show as such.
    pub fn cut_short(&mut self, item_id: &str, parts: Vec<Part>) {
        if self.item_is_open(item_id) {
            self.once(&format!("{item_id}:cut"), replaced(item_id, parts));
        }
    }

    /// Completes an open item, with its final content or with what it has.
    pub fn complete_item(&mut self, item_id: &str, parts: Option<Vec<Part>>) {
        let snapshot = parts.map(|parts| Snapshot { parts });
        self.finish_item(item_id, ItemCompleted { snapshot, ..ItemCompleted::default() });
    }

    /// Like [`Writer::complete_item`], for a completion that says more.
    pub fn finish_item(&mut self, item_id: &str, completed: ItemCompleted) {
        if self.run.open_items.remove(&self.key(item_id)).is_some() {
            let completed = ItemCompleted { item_id: fit::id(item_id), ..completed };
            self.once(&format!("{}:end", completed.item_id), Body::ItemCompleted(completed));
        }
    }

    /// Completes an open item only when its scope or run ends.
    ///
    /// This is for an item whose deltas were missed. A capture that has them may be imported later, and a
    /// delta for a closed item would fail the run.
    pub fn complete_item_last(&mut self, item_id: &str, parts: Vec<Part>) {
        if let Some(item) = self.run.open_items.get_mut(&self.key(item_id)) {
            item.whole = Some(parts);
        }
    }

    pub fn fail_item(&mut self, item_id: &str, error: &Error) {
        if self.run.open_items.remove(&self.key(item_id)).is_some() {
            let failed = ItemFailed { item_id: fit::id(item_id), kind: 0, error: Some(error.clone()) };
            self.once(&format!("{}:failure", failed.item_id), Body::ItemFailed(failed));
        }
    }

    pub(super) fn complete_open_items(&mut self, is_chosen: impl Fn(&OpenItem) -> bool) {
        for item_id in self.open_item_ids(is_chosen) {
            let whole = self.run.open_items.get_mut(&self.key(&item_id)).and_then(|item| item.whole.take());
            self.complete_item(&item_id, whole);
        }
    }

    pub(super) fn fail_open_items(&mut self, error: &Error) {
        for item_id in self.open_item_ids(|_| true) {
            self.fail_item(&item_id, error);
        }
    }

    fn open_item_ids(&self, is_chosen: impl Fn(&OpenItem) -> bool) -> Vec<String> {
        let items = self.run.open_items.range(self.key("")..);
        let in_scope = items.take_while(|((scope_id, _), _)| *scope_id == self.scope_id);
        in_scope.filter(|(_, item)| is_chosen(item)).map(|((_, item_id), _)| item_id.clone()).collect()
    }

    /// The name of an item's next change, if it can take one.
    fn next_change(&mut self, item_id: &str) -> Option<String> {
        let Some(item) = self.run.open_items.get_mut(&self.key(item_id)) else {
            self.sink.skip("delta for no open item");
            return None;
        };
        item.change_count += 1;
        Some(format!("{item_id}:{}", item.change_count))
    }

    fn key(&self, item_id: &str) -> (String, String) {
        (self.scope_id.clone(), fit::id(item_id))
    }
}

/// The call that an item is, or is the result of.
fn call_id(item: &ItemStarted) -> Option<&str> {
    match item.parts.first()?.content.as_ref()? {
        Content::ToolCall(call) => Some(&call.call_id),
        Content::ToolResult(result) => Some(&result.call_id),
        _ => None,
    }
}

fn replaced(item_id: &str, parts: Vec<Part>) -> Body {
    Body::ItemSnapshotReplaced(ItemSnapshotReplaced { item_id: fit::id(item_id), kind: 0, parts })
}
