//! A response's output items, and the events that stream them.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use turnlog_proto::v1::{Message, MessageKind, MessageStatus, Role};

use crate::items::{output_text, reasoning, said, status, summary_text, words};
use crate::{Item, ids};

/// The output so far.
pub(crate) struct Output {
    session_id: String,
    /// In the order in which they were announced. One that is open has no text here, and one that was withdrawn is null.
    items: Vec<Value>,
    /// By the seq of the log's item.
    open: BTreeMap<u64, Open>,
    /// The events that have not been taken, each with its type.
    pub events: Vec<(&'static str, Value)>,
}

/// A message or reasoning whose text is being streamed.
struct Open {
    id: String,
    index: usize,
    names: &'static Names,
    text: String,
}

/// Where messages and reasoning differ.
struct Names {
    prefix: &'static str,
    list: &'static str,
    index: &'static str,
    part: fn(&str) -> Value,
    /// The part is added, its text grows, its text is done, and it is done.
    events: [&'static str; 4],
}

static MESSAGE: Names = Names {
    prefix: "msg",
    list: "content",
    index: "content_index",
    part: output_text,
    events: [
        "response.content_part.added",
        "response.output_text.delta",
        "response.output_text.done",
        "response.content_part.done",
    ],
};

static REASONING: Names = Names {
    prefix: "rs",
    list: "summary",
    index: "summary_index",
    part: summary_text,
    events: [
        "response.reasoning_summary_part.added",
        "response.reasoning_summary_text.delta",
        "response.reasoning_summary_text.done",
        "response.reasoning_summary_part.done",
    ],
};

impl Output {
    pub fn new(session_id: &str) -> Output {
        Output {
            session_id: session_id.to_owned(),
            items: Vec::new(),
            open: BTreeMap::new(),
            events: Vec::new(),
        }
    }

    /// The items as they now stand.
    pub fn items(&self) -> Vec<Value> {
        let mut items = self.items.clone();
        for open in self.open.values() {
            items[open.index][open.names.list] = json!([(open.names.part)(&open.text)]);
        }
        items.retain(|item| !item.is_null());
        items
    }

    /// Adds text to a message or to reasoning. An item is announced by its first text.
    pub fn append(&mut self, item: &Message, delta: &str) {
        if delta.is_empty() {
            return;
        }
        if !self.open.contains_key(&item.seq) {
            self.announce(item);
        }
        let Some(open) = self.open.get_mut(&item.seq) else { return };
        open.text += delta;
        self.events.push(open.event(1, json!({"delta": delta, "logprobs": []})));
    }

    /// Catches up with an item that changed by more than a delta, and closes it if it has ended.
    pub fn update(&mut self, item: &Message) {
        let text = words(item);
        let sent = self.open.get(&item.seq).map_or("", |open| &open.text);

        // What was streamed cannot be taken back, so only the item's last events tell of other text.
        self.append(item, text.strip_prefix(sent).unwrap_or_default());
        if item.status() != MessageStatus::Open {
            self.close(item.seq, &text, status(item));
        }
    }

    /// Announces a message that will stay empty, if there is no item yet. The AI SDK sends a request again if its stream
    /// fails before any output, and the agent's own tools may have run by then.
    pub fn begin_if_silent(&mut self, seq: u64) {
        if self.items.is_empty() {
            let (kind, role) = (MessageKind::Message.into(), Role::Assistant.into());
            self.announce(&Message { seq, kind, role, ..Message::default() });
        }
    }

    /// Closes what is still open, as incomplete.
    pub fn break_off(&mut self) {
        while let Some((seq, text)) = self.open.first_key_value().map(|(seq, open)| (*seq, open.text.clone()))
        {
            self.close(seq, &text, "incomplete");
        }
    }

    /// Adds a whole call.
    pub fn add_call(&mut self, call: Item) {
        let (item, output_index) = (call.into_json(), self.items.len());
        let mut empty = item.clone();
        (empty["arguments"], empty["status"]) = ("".into(), "in_progress".into());

        let (id, name, arguments) = (&item["id"], &item["name"], &item["arguments"]);
        self.events.extend([
            ("response.output_item.added", json!({"output_index": output_index, "item": empty})),
            (
                "response.function_call_arguments.delta",
                json!({"item_id": id, "output_index": output_index, "delta": arguments}),
            ),
            (
                "response.function_call_arguments.done",
                json!({"item_id": id, "output_index": output_index, "name": name, "arguments": arguments}),
            ),
            ("response.output_item.done", json!({"output_index": output_index, "item": item})),
        ]);
        self.items.push(item);
    }

    fn announce(&mut self, message: &Message) {
        let is_reasoning = message.kind() == MessageKind::Reasoning;
        let names = if is_reasoning { &REASONING } else { &MESSAGE };
        let id = ids::write(names.prefix, &self.session_id, message.seq, 0);

        let mut item = reasoning(&id, None);
        if !is_reasoning {
            item = said(message, Vec::new());
            (item["id"], item["status"]) = (id.as_str().into(), "in_progress".into());
        }

        let open = Open { id, index: self.items.len(), names, text: String::new() };
        self.events.push(("response.output_item.added", json!({"output_index": open.index, "item": item})));
        self.events.push(open.event(0, json!({"part": (names.part)("")})));
        self.items.push(item);
        self.open.insert(message.seq, open);
    }

    fn close(&mut self, seq: u64, text: &str, status: &str) {
        let Some(open) = self.open.remove(&seq) else { return };
        let (mut item, part) = (self.items[open.index].take(), (open.names.part)(text));
        item[open.names.list] = json!([part]);
        if let Some(old) = item.get_mut("status") {
            *old = status.into();
        }

        self.events.extend([
            open.event(2, json!({"text": text, "logprobs": []})),
            open.event(3, json!({"part": part})),
            ("response.output_item.done", json!({"output_index": open.index, "item": item})),
        ]);
        if !text.is_empty() {
            self.items[open.index] = item;
        }
    }
}

impl Open {
    fn event(&self, step: usize, mut fields: Value) -> (&'static str, Value) {
        fields["item_id"] = self.id.as_str().into();
        fields["output_index"] = self.index.into();
        fields[self.names.index] = 0.into();
        (self.names.events[step], fields)
    }
}
