//! The deltas that `--include-partial-messages` adds.
//!
//! An `assistant` row repeats each block once it is whole, and that row is what completes the item.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1::{ItemKind, ItemStarted, Role};

use super::block;
use super::wire::Block;
use crate::content;
use crate::record::{self, parse, required};
use crate::run::Writer;

const EVENT_KINDS: &[&str] = &["message_start", "content_block_start", "content_block_delta"];
const DELTA_KINDS: &[&str] = &["text_delta", "thinking_delta", "input_json_delta"];

#[derive(Deserialize)]
struct StreamEvent<'a> {
    #[serde(borrow)]
    event: ApiEvent<'a>,
}

#[derive(Deserialize)]
struct ApiEvent<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    index: u64,
    #[serde(borrow)]
    content_block: Option<&'a RawValue>,
    delta: Option<&'a RawValue>,
    message: Option<MessageStart>,
}

#[derive(Deserialize)]
struct MessageStart {
    id: Option<String>,
}

/// The type of a row's event or of that event's delta, if it is none that is read.
pub fn unknown_kind(record: &str) -> Option<String> {
    let event = record::field(record, "event")?.get();
    let of_delta = || record::kind_beyond(record::field(event, "delta")?.get(), DELTA_KINDS);
    record::kind_beyond(event, EVENT_KINDS).or_else(of_delta).map(|kind| format!("stream_event/{kind}"))
}

/// The message that one agent is streaming.
#[derive(Default)]
pub struct Partial {
    message_id: Option<String>,
    /// The id and kind of each open item, by the index of its block.
    blocks: BTreeMap<u64, (String, ItemKind)>,
}

impl Partial {
    pub fn read(&mut self, row_id: &str, record: &str, writer: &mut Writer) -> Result<(), Fault> {
        let event = parse::<StreamEvent>(record)?.event;

        match event.kind.as_str() {
            "message_start" => {
                self.abandon(writer);
                self.message_id = event.message.and_then(|message| message.id);
            }
            "content_block_start" => {
                let item =
                    block::item(row_id, Role::Assistant, required(event.content_block, "content_block")?)?;
                self.start(event.index, item, writer);
            }
            "content_block_delta" => {
                self.append(event.index, parse(required(event.delta, "delta")?.get())?, writer)
            }
            _ => {}
        }
        Ok(())
    }

    /// Writes an item from an `assistant` row, into the item that streamed it if there is one.
    pub fn complete(
        &mut self,
        message_id: Option<&str>,
        item: ItemStarted,
        is_cut: bool,
        writer: &mut Writer,
    ) {
        if message_id != self.message_id.as_deref() {
            self.abandon(writer);
        }

        let is_same = |(item_id, kind): &(String, ItemKind)| match item.kind() {
            ItemKind::ToolCall => *item_id == item.item_id,
            other => other == *kind,
        };
        // A block with no content gets no row, so the one that has just streamed is the last of its kind.
        let index = self.blocks.iter().rfind(|(_, block)| is_same(block)).map(|(index, _)| *index);

        match index.and_then(|index| self.blocks.remove(&index)) {
            Some((item_id, _)) if is_cut => writer.cut_short(&item_id, item.parts),
            Some((item_id, _)) => writer.complete_item(&item_id, Some(item.parts)),
            None if is_cut => {
                writer.start_item(item);
            }
            None => writer.add_item(item),
        }
    }

    fn start(&mut self, index: u64, mut item: ItemStarted, writer: &mut Writer) {
        if item.kind() == ItemKind::Data {
            return;
        }
        // A call opens with the arguments `{}`, which its fragments do not continue.
        item.parts.iter_mut().filter_map(|part| part.payload_mut()).for_each(String::clear);

        let block = (item.item_id.clone(), item.kind());
        if writer.start_item(item) {
            self.blocks.insert(index, block);
        }
    }

    fn append(&self, index: u64, delta: Block, writer: &mut Writer) {
        match (self.blocks.get(&index), delta.text) {
            (Some((item_id, ItemKind::ToolCall)), Some(text)) => {
                writer.append(item_id, None, content::call("", "", &text))
            }
            (Some((item_id, _)), Some(text)) => writer.append(item_id, None, content::text(text)),
            _ => {}
        }
    }

    /// Blocks that never got their row belong to an attempt that was retried. They are not in the model's history.
    fn abandon(&mut self, writer: &mut Writer) {
        while let Some((_, (item_id, _))) = self.blocks.pop_first() {
            writer.complete_item(&item_id, Some(Vec::new()));
        }
    }
}
