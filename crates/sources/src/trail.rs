//! What an input has lately written, for the records that point back at it: an undo, or a compaction that keeps some.

use std::collections::VecDeque;
use std::sync::Arc;

use turnlog_core::limits;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, ItemKind, ItemRef, ItemStarted, Rewound, Role};
use xxhash_rust::xxh3::xxh3_64;

use crate::content;

/// How many runs and items back a record can point.
pub const REACH: usize = 16_384;

/// The start of a run, or of an item in its root scope.
pub struct Mark {
    /// How many marks came before it.
    pub position: u64,
    session_id: Arc<str>,
    /// A run's has no item id.
    pub item: ItemRef,
    pub role: Role,
    /// The [`words_hash`] of a message.
    pub words_hash: Option<u64>,
}

impl Mark {
    pub fn is_run(&self) -> bool {
        self.item.item_id.is_empty()
    }
}

#[derive(Default)]
pub struct Trail {
    marks: VecDeque<Mark>,
    position: u64,
    /// The marks before this position have been forgotten.
    horizon: u64,
}

impl Trail {
    pub fn note(&mut self, session_id: &Arc<str>, event: &Event) {
        let (item_id, role, words_hash) = match &event.body {
            Some(Body::RunStarted(_)) => (String::new(), Role::Unspecified, None),
            Some(Body::ItemStarted(item)) if event.scope_id.is_empty() => {
                (item.item_id.clone(), item.role(), words_hash(item))
            }
            _ => return,
        };

        if self.marks.len() == REACH {
            self.horizon = self.marks.pop_front().map_or(0, |oldest| oldest.position + 1);
        }
        let item = ItemRef { run_id: event.run_id.clone(), item_id, ..ItemRef::default() };
        self.marks.push_back(Mark {
            position: self.position,
            session_id: session_id.clone(),
            item,
            role,
            words_hash,
        });
        self.position += 1;
    }

    /// The position of the next mark.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The marks of a session from `position` on, less those that have been taken back.
    pub fn since<'a>(
        &'a self,
        session_id: &'a str,
        position: u64,
    ) -> impl DoubleEndedIterator<Item = &'a Mark> {
        let first = self.marks.partition_point(|mark| mark.position < position);
        self.marks.range(first..).filter(move |mark| *mark.session_id == *session_id)
    }

    /// The items of a session within some positions. If they are too many to name, the newest.
    pub fn items(&self, session_id: &str, positions: std::ops::Range<u64>) -> Vec<ItemRef> {
        let marks =
            self.since(session_id, positions.start).rev().filter(|mark| mark.position < positions.end);
        let items = marks.filter(|mark| !mark.is_run()).map(|mark| mark.item.clone());
        let mut items: Vec<ItemRef> = items.take(limits::ITEM_REFS.max).collect();
        items.reverse();
        items
    }

    /// Whether it still knows all that has been written from `position` on.
    pub fn reaches(&self, position: u64) -> bool {
        position >= self.horizon
    }

    /// The rewinds that take back all of a session from `position` on: the rest of one run, and the runs after it.
    pub fn rewind(&mut self, session_id: &str, position: u64) -> Vec<Rewound> {
        let marks = || self.since(session_id, position);
        let items: Vec<ItemRef> =
            marks().take_while(|mark| !mark.is_run()).map(|mark| mark.item.clone()).collect();
        let run_id = marks().find(|mark| mark.is_run()).map(|mark| mark.item.run_id.clone());

        self.marks.retain(|mark| mark.position < position || *mark.session_id != *session_id);
        let of_runs = run_id.map(|run_id| Rewound { run_id, ..Rewound::default() });
        of_items(&items).chain(of_runs).collect()
    }

    /// The rewinds that take back the items of one run, and nothing after it.
    pub fn remove_run(&mut self, session_id: &str, run_id: &str) -> Vec<Rewound> {
        let marks = self.since(session_id, 0).filter(|mark| mark.item.run_id == run_id && !mark.is_run());
        let items: Vec<ItemRef> = marks.map(|mark| mark.item.clone()).collect();

        self.marks.retain(|mark| mark.item.run_id != run_id || *mark.session_id != *session_id);
        of_items(&items).collect()
    }
}

fn of_items(items: &[ItemRef]) -> impl Iterator<Item = Rewound> {
    items.chunks(limits::ITEM_REFS.max).map(|items| Rewound { items: items.to_vec(), ..Rewound::default() })
}

/// Stands for what a message that comes whole says.
pub fn words_hash(item: &ItemStarted) -> Option<u64> {
    (item.kind() == ItemKind::Message).then(|| xxh3_64(content::joined(&item.parts).as_bytes()))
}
