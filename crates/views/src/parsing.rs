//! The memory that a format needs to parse the JSON of tools, which can be a hundred times the size of its text.

use std::collections::{HashMap, HashSet};

use prost::Message;
use turnlog_core::json::{most_tree_bytes, tree_bytes};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, Part};

/// A view parses one item at a time, at any event until the item's run has ended.
#[derive(Default)]
pub struct Parsing {
    open_runs: HashSet<String>,
    /// What the deltas of each open item have added up to, by its run, its scope and its id.
    streamed: HashMap<(String, String, String), usize>,
    largest_bytes: usize,
}

impl Parsing {
    /// Notes the next event, which is whole, and gives the most that a view may take while it is given that event.
    pub fn peak_bytes(&mut self, event: &Event) -> usize {
        let payloads = event.parts().iter().filter(|part| is_parsed(part)).map(Part::payload);
        let item_id = event.body.as_ref().and_then(Body::item).map(|(item_id, _)| item_id);
        let key = || (event.run_id.clone(), event.scope_id.clone(), item_id.unwrap_or_default().to_owned());

        if event.is_delta() {
            let added_bytes = payloads.map(|piece| most_tree_bytes(piece.as_bytes())).sum();
            if added_bytes > 0 {
                let streamed_bytes = self.streamed.entry(key()).or_default();
                *streamed_bytes += added_bytes;
                self.largest_bytes = self.largest_bytes.max(*streamed_bytes);
            }
            return added_bytes;
        }

        // Any other event may have JSON in its fields, such as the schema of a question.
        let own_bytes = if item_id.is_some() {
            payloads.map(tree_bytes).sum()
        } else {
            most_tree_bytes(&event.encode_to_vec())
        };
        let peak_bytes = own_bytes.max(self.largest_bytes);
        self.largest_bytes = peak_bytes;

        match &event.body {
            Some(Body::RunStarted(_)) => drop(self.open_runs.insert(event.run_id.clone())),
            Some(Body::ItemStarted(_)) if own_bytes > 0 => drop(self.streamed.insert(key(), own_bytes)),
            Some(Body::ItemCompleted(_) | Body::ItemFailed(_)) => drop(self.streamed.remove(&key())),
            _ if event.ends_run() => drop(self.open_runs.remove(&event.run_id)),
            _ => {}
        }
        if self.open_runs.is_empty() {
            *self = Parsing::default();
        }
        peak_bytes
    }

    /// The most that a view may take to finish.
    pub fn final_bytes(&self) -> usize {
        self.largest_bytes
    }
}

fn is_parsed(part: &Part) -> bool {
    part.payload_is_json() || matches!(part.content, Some(Content::ToolCall(_)))
}
