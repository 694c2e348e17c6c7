//! Turns a model's answer into events as it streams, with no secret in them.
//!
//! Words and calls stay open until the answer is whole. So an answer that breaks off can still be emptied
//! before it is asked for again, and the calls that were written as text can be taken out of the words.

use std::mem;

use turnlog_core::json;
use turnlog_model::response::{Answer, Block, CallIds, Event, Finish, Kind};
use turnlog_model::text_calls::{self, Call};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    ItemCompleted, ItemKind, ItemStarted, ItemUpdated, Part, ProviderData, Role, Snapshot, ToolCall,
};
use turnlog_redact::{RedactedStream, Redactor};

/// The items of one response.
pub struct Recorder {
    /// What the ids of its items begin with.
    prefix: String,
    redactor: Redactor,
    /// Set if calls may be written as text.
    call_ids: Option<CallIds>,
    items: Vec<Item>,
    bodies: Vec<Body>,
}

struct Item {
    kind: Kind,
    /// Gone once no more deltas will come.
    stream: Option<RedactedStream>,
    is_completed: bool,
    shown: String,
    /// Reasoning that has ended, and completes as soon as another item is open.
    ended: Option<Block>,
}

impl Recorder {
    pub fn new(prefix: String, redactor: Redactor, call_ids: Option<CallIds>) -> Recorder {
        Recorder { prefix, redactor, call_ids, items: Vec::new(), bodies: Vec::new() }
    }

    /// The events since the last call. Neighbouring deltas are one.
    pub fn take(&mut self) -> Vec<Body> {
        mem::take(&mut self.bodies)
    }

    /// Takes any event but the last.
    pub fn push(&mut self, event: Event) {
        match event {
            Event::Started { index, kind } => {
                self.start(kind);
                for earlier in 0..index {
                    if let Some(block) = self.items[earlier].ended.take() {
                        self.complete(earlier, block, false);
                    }
                }
            }
            Event::Delta { index, text } => {
                let safe = self.items[index].stream.as_mut().map(|stream| stream.push(&text));
                self.append(index, &safe.unwrap_or_default(), None);
            }
            Event::Ended { index, block } => {
                self.flush(index);
                if block.kind == Kind::Reasoning {
                    self.items[index].ended = Some(block);
                }
            }
            Event::Finished(_) => {}
        }
    }

    /// Whether [`Recorder::pause`] would show anything.
    pub fn can_pause(&self) -> bool {
        self.items.iter().filter_map(|item| item.stream.as_ref()).any(RedactedStream::can_pause)
    }

    /// Shows the short words that were held back, while the model is silent.
    pub fn pause(&mut self) {
        for index in 0..self.items.len() {
            let word = self.items[index].stream.as_mut().map(RedactedStream::pause);
            self.append(index, &word.unwrap_or_default(), None);
        }
    }

    /// Shows what was held back of an answer that broke off. Its items stay open.
    pub fn break_off(&mut self) {
        (0..self.items.len()).for_each(|index| self.flush(index));
    }

    /// Completes every item. Calls complete in the order in which the model made them, and so run in it.
    pub fn finish(&mut self, answer: Answer) {
        let native = self.native_calls(&answer);
        let block_count = answer.blocks.len();

        for (index, mut block) in answer.blocks.into_iter().enumerate() {
            if self.items[index].is_completed {
                continue;
            }
            let was_stopped = answer.finish != Finish::Stop && index + 1 == block_count;
            let is_truncated = (block.cut_off && answer.finish != Finish::Stop)
                || (was_stopped && answer.finish == Finish::Length);

            let mut written = Vec::new();
            if block.kind == Kind::Text && self.call_ids.is_some() {
                written = take_calls(&mut block);
            }
            self.complete(index, block, is_truncated);

            // Some servers make a native call of the text, and leave the text in as well.
            written.retain(|call| !native.iter().any(|other| is_same(call, other)));
            written.into_iter().for_each(|call| self.add_written_call(call));
        }
    }

    /// Also sets their ids aside, so that no written call gets one of them.
    fn native_calls(&mut self, answer: &Answer) -> Vec<Call> {
        let mut calls = Vec::new();
        for block in &answer.blocks {
            if let (Kind::Call { id, name }, Some(ids)) = (&block.kind, &mut self.call_ids) {
                ids.assign(Some(id));
                calls.push(Call { name: name.clone(), arguments: block.text.clone() });
            }
        }
        calls
    }

    fn add_written_call(&mut self, Call { name, arguments }: Call) {
        let Some(id) = self.call_ids.as_mut().map(|ids| ids.assign(None)) else { return };
        let kind = Kind::Call { id, name };

        self.start(kind.clone());
        let block = Block { kind, text: arguments, item_data: None, part_data: None, cut_off: false };
        self.complete(self.items.len() - 1, block, false);
    }

    fn item_id(&self, index: usize) -> String {
        format!("{}.{index}", self.prefix)
    }

    fn start(&mut self, mut kind: Kind) {
        let item_kind = match &mut kind {
            Kind::Text => ItemKind::Message,
            Kind::Reasoning => ItemKind::Reasoning,
            Kind::Call { name, .. } => {
                *name = self.redactor.redact(name);
                ItemKind::ToolCall
            }
        };

        self.bodies.push(Body::ItemStarted(ItemStarted {
            item_id: self.item_id(self.items.len()),
            kind: item_kind.into(),
            role: Role::Assistant.into(),
            parts: vec![part(&kind, "", None)],
            ..ItemStarted::default()
        }));
        self.items.push(Item {
            kind,
            stream: Some(self.redactor.stream()),
            is_completed: false,
            shown: String::new(),
            ended: None,
        });
    }

    fn append(&mut self, index: usize, text: &str, data: Option<ProviderData>) {
        if text.is_empty() && data.is_none() {
            return;
        }
        let (item_id, item) = (self.item_id(index), &mut self.items[index]);
        item.shown += text;

        if let Some(Body::ItemUpdated(last)) = self.bodies.last_mut()
            && last.item_id == item_id
            && let Some(Change::Append(gathered)) = &mut last.change
            && let Some(payload) = gathered.payload_mut()
        {
            payload.push_str(text);
            return gathered.provider_data = data;
        }
        let change = Some(Change::Append(part(&item.kind, text, data)));
        self.bodies.push(Body::ItemUpdated(ItemUpdated { item_id, change, ..ItemUpdated::default() }));
    }

    fn flush(&mut self, index: usize) {
        if let Some(stream) = self.items[index].stream.take() {
            self.append(index, &stream.finish(), None);
        }
    }

    fn complete(&mut self, index: usize, block: Block, is_truncated: bool) {
        let text = self.redactor.redact(&block.text);
        let redact =
            |data: ProviderData| ProviderData { json: self.redactor.redact_json(&data.json), ..data };
        // A signature does not hold for other words, and reasoning that has none is not sent back.
        let part_data = block.part_data.filter(|_| text == block.text).map(redact);
        let provider_data = block.item_data.map(redact);

        let item = &mut self.items[index];
        (item.stream, item.is_completed) = (None, true);
        let snapshot = match text.strip_prefix(&item.shown) {
            Some(rest) => {
                self.append(index, rest, part_data);
                None
            }
            None => Some(Snapshot { parts: vec![part(&item.kind, &text, part_data)] }),
        };

        let item_id = self.item_id(index);
        let completed =
            ItemCompleted { item_id, snapshot, provider_data, truncated: is_truncated, ..Default::default() };
        self.bodies.push(Body::ItemCompleted(completed));
    }
}

/// Takes the `tool` blocks out of a message. Model history writes them back, so they would be there twice.
fn take_calls(block: &mut Block) -> Vec<Call> {
    let (words, calls) = text_calls::split(&block.text);
    if !calls.is_empty() {
        (block.text, block.item_data, block.part_data) = (words, None, None);
    }
    calls
}

fn is_same(one: &Call, other: &Call) -> bool {
    let arguments = |call: &Call| json::parse_small(&call.arguments);
    one.name == other.name && arguments(one) == arguments(other)
}

fn part(kind: &Kind, text: &str, provider_data: Option<ProviderData>) -> Part {
    let content = match kind {
        Kind::Text | Kind::Reasoning => Content::Text(text.to_owned()),
        Kind::Call { id, name } => Content::ToolCall(ToolCall {
            call_id: id.clone(),
            name: name.clone(),
            arguments: text.to_owned(),
            arguments_complete: false,
        }),
    };
    Part { provider_data, ..Part::new("", content) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn provider_data_stays_json_when_a_secret_is_taken_out_of_it() {
        let json = r#"{"created": 12345678}"#.to_owned();
        let item_data = Some(ProviderData { json, ..ProviderData::default() });
        let block =
            Block { kind: Kind::Reasoning, text: String::new(), item_data, part_data: None, cut_off: false };

        let mut recorder = Recorder::new("1".to_owned(), Redactor::new(["12345678"]), None);
        recorder.push(Event::Started { index: 0, kind: Kind::Reasoning });
        recorder.finish(Answer { blocks: vec![block], usage: None, finish: Finish::Stop });

        let Some(Body::ItemCompleted(completed)) = recorder.take().pop() else {
            panic!("it did not complete")
        };
        let stored = completed.provider_data.unwrap().json;
        assert!(turnlog_core::json::check(&stored).is_ok() && !stored.contains("12345678"), "{stored}");
    }
}
