//! What the rules keep of an item: all its content while it is open, and little once it is closed.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{ItemKind, Part};

use crate::parts;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Item {
    /// The seq of its start.
    pub seq: u64,
    pub kind: ItemKind,
    pub content: ItemContent,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ItemContent {
    Open(Vec<Part>),
    /// The part ids stay, for output refs to be checked against.
    Completed(Vec<String>),
    Failed,
}

impl Item {
    /// What even an empty item costs a reader while it is open.
    pub const OVERHEAD_BYTES: usize = 1_024;

    pub fn open_parts(&self) -> Option<&[Part]> {
        match &self.content {
            ItemContent::Open(parts) => Some(parts),
            ItemContent::Completed(_) | ItemContent::Failed => None,
        }
    }

    /// What it counts towards [`crate::limits::OPEN_BYTES`].
    pub fn open_bytes(&self) -> usize {
        self.open_parts().map_or(0, |parts| Item::OVERHEAD_BYTES + parts::whole_bytes(parts))
    }

    pub fn fold(&mut self, body: &Body) {
        let ItemContent::Open(held) = &mut self.content else { return };

        match body {
            Body::ItemUpdated(updated) => {
                if let Some(change) = &updated.change {
                    parts::apply(held, change);
                }
            }
            Body::ItemSnapshotReplaced(replaced) => held.clone_from(&replaced.parts),
            Body::ItemCompleted(completed) => {
                let parts = completed.snapshot.as_ref().map_or(&*held, |snapshot| &snapshot.parts);
                self.content =
                    ItemContent::Completed(parts.iter().map(|part| part.part_id.clone()).collect());
            }
            Body::ItemFailed(_) => self.content = ItemContent::Failed,
            _ => {}
        }
    }
}
