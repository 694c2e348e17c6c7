//! Which prompts the user has rewound, from the `parentUuid` of rows.
//!
//! Rows fork all the time, for parallel calls, hooks and progress, so the last chain alone lacks much that was said.
//! Only a prompt that does not descend from the prompt before it shows a rewind.

use std::collections::VecDeque;

use hashlink::LruCache;
use xxhash_rust::xxh3::xxh3_64;

use super::wire::Head;
use crate::trail;

/// How many rows back a repeat or a parent is known.
const RECENT_ROWS: usize = 65_536;
/// These are written as things happen, and their parent may be stale.
const SIDE_LABELS: [&str; 4] =
    ["progress", "system/stop_hook_summary", "system/turn_duration", "system/compact_boundary"];

/// The recent rows of an input, by the hash of their session and id.
pub struct Rows(LruCache<u64, RowPlace>);

#[derive(Clone, Copy, Default)]
pub struct RowPlace {
    /// The trail's position before the row, and after it.
    pub start: u64,
    pub end: u64,
    /// The position of the newest prompt that it descends from.
    pub prompt: Option<u64>,
}

impl Rows {
    pub fn new() -> Rows {
        Rows(LruCache::new(RECENT_ROWS))
    }

    pub fn get(&mut self, head: &Head, uuid: &str) -> Option<RowPlace> {
        self.0.get(&key(head, uuid)).copied()
    }

    pub fn insert(&mut self, head: &Head, place: RowPlace) {
        self.0.extend(head.uuid.as_ref().map(|uuid| (key(head, uuid), place)));
    }
}

fn key(head: &Head, uuid: &str) -> u64 {
    xxh3_64(format!("{:?}{uuid}", head.transcript_id).as_bytes())
}

/// The prompts of one speaker that have not been rewound, by their positions in the trail.
#[derive(Default)]
pub struct Lineage {
    prompts: VecDeque<u64>,
    /// Some row has named its parent, so that one which names none is a new beginning.
    is_linked: bool,
    /// The prompt that the row being read descends from.
    pub current: Option<u64>,
}

impl Lineage {
    /// Begins a row. One whose parent is unknown is taken to follow what came last.
    pub fn enter(&mut self, head: &Head, parent: Option<RowPlace>) {
        self.is_linked |= parent.is_some();
        self.current = match (&head.parent_uuid, parent) {
            _ if SIDE_LABELS.contains(&head.label().as_str()) => self.prompts.back().copied(),
            (_, Some(parent)) => parent.prompt,
            (Some(None), _) if self.is_linked => None,
            _ => self.prompts.back().copied(),
        };
    }

    /// Forgets the prompts that the row, which is a prompt, does not descend from, and gives the first.
    pub fn branch(&mut self) -> Option<u64> {
        let kept_count = self.prompts.partition_point(|prompt| Some(*prompt) <= self.current);
        self.prompts.drain(kept_count..).next()
    }

    pub fn add_prompt(&mut self, position: u64) {
        if self.prompts.len() == trail::REACH {
            self.prompts.pop_front();
        }
        self.prompts.push_back(position);
        self.current = Some(position);
    }
}
