//! Builds an answer from what a decoder finds, and keeps the promises of [`Event`] whatever the server sends.

use std::mem;

use serde_json::Value;
use turnlog_core::{check_id, json};
use turnlog_proto::v1::{ProviderData, Usage};

use super::{Answer, Block, CallIds, Event, Finish, Kind};

/// Stands for a name that the log could not hold. The model is then told that there is no such tool.
const INVALID_NAME: &str = "invalid_tool_name";

pub(crate) struct Assembly {
    provider: &'static str,
    call_ids: CallIds,
    blocks: Vec<Block>,
    has_ended: Vec<bool>,
    events: Vec<Event>,
    pub usage: Option<Usage>,
    /// Set once the server has said why the answer ends.
    pub finish: Option<Finish>,
    /// The words are marked as a refusal, though the answer may end like any other.
    pub has_refused: bool,
    /// Set once the server has said that nothing more will come.
    pub is_over: bool,
}

impl Assembly {
    pub fn new(provider: &'static str, call_ids: CallIds) -> Self {
        Self {
            provider,
            call_ids,
            blocks: Vec::new(),
            has_ended: Vec::new(),
            events: Vec::new(),
            usage: None,
            finish: None,
            has_refused: false,
            is_over: false,
        }
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        mem::take(&mut self.events)
    }

    pub fn start(&mut self, kind: Kind) -> usize {
        let index = self.blocks.len();
        self.events.push(Event::Started { index, kind: kind.clone() });
        self.blocks.push(Block {
            kind,
            text: String::new(),
            item_data: None,
            part_data: None,
            cut_off: false,
        });
        self.has_ended.push(false);
        index
    }

    pub fn start_call(&mut self, native_id: Option<&str>, name: Option<&str>) -> usize {
        let id = self.call_ids.assign(native_id);
        let name = name.filter(|name| check_id("name", name).is_ok()).unwrap_or(INVALID_NAME).to_owned();
        self.start(Kind::Call { id, name })
    }

    pub fn append(&mut self, index: usize, text: &str) {
        if !text.is_empty() && !self.has_ended[index] {
            self.blocks[index].text += text;
            self.events.push(Event::Delta { index, text: text.to_owned() });
        }
    }

    /// Takes the server's account of a block's whole text.
    pub fn settle(&mut self, index: usize, whole: &str) {
        match whole.strip_prefix(&self.blocks[index].text) {
            Some(rest) => self.append(index, rest),
            None if whole.is_empty() || self.has_ended[index] => {}
            None => self.blocks[index].text = whole.to_owned(),
        }
    }

    pub fn set_item_data(&mut self, index: usize, fields: &Value) {
        self.blocks[index].item_data = Some(self.provider_data(fields));
    }

    pub fn set_part_data(&mut self, index: usize, fields: &Value) {
        self.blocks[index].part_data = Some(self.provider_data(fields));
    }

    fn provider_data(&self, fields: &Value) -> ProviderData {
        ProviderData { provider: self.provider.to_owned(), json: fields.to_string() }
    }

    /// Ends a block, unless it is a call.
    pub fn close(&mut self, index: usize) {
        if !matches!(self.blocks[index].kind, Kind::Call { .. }) {
            self.end(index);
        }
    }

    fn end(&mut self, index: usize) {
        if !mem::replace(&mut self.has_ended[index], true) {
            self.events.push(Event::Ended { index, block: self.blocks[index].clone() });
        }
    }

    /// The last events of the answer.
    pub fn complete(mut self, finish: Finish) -> Vec<Event> {
        for index in 0..self.blocks.len() {
            if matches!(self.blocks[index].kind, Kind::Call { .. }) {
                self.judge_call(index, finish != Finish::Stop);
            }
            self.end(index);
        }

        self.events.push(Event::Finished(Answer { blocks: self.blocks, usage: self.usage, finish }));
        self.events
    }

    /// Some servers close the JSON of a call that they stopped, and some call a stopped answer complete.
    /// So neither the arguments nor the finish reason is trusted alone.
    fn judge_call(&mut self, index: usize, was_stopped: bool) {
        let is_last = index + 1 == self.blocks.len();
        if !was_stopped && self.blocks[index].text.trim().is_empty() {
            self.append(index, "{}");
        }

        let call = &mut self.blocks[index];
        let ends_early = json::check(&call.text).is_err_and(|error| error.is_eof());
        call.cut_off = ends_early || (was_stopped && is_last);
    }
}
