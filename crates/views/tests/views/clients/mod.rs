//! Models of the stock front-end clients, which refuse what those refuse and a little more.
//!
//! `scripts/interop` runs the real ones. These are fast enough for thousands of generated logs.

mod ag_ui;
mod ai_sdk;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use turnlog_core::json::mend_surrogates;
use turnlog_history::History;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, MessageKind, Role};
use turnlog_views::format;
use turnlog_views::live::{Cursor, Feed, Frame, Watch};

use crate::support::SESSION_ID;

pub const FRONT_ENDS: [&str; 2] = ["ag-ui", "ai-sdk"];

pub trait Client {
    /// Begins a connection: the messages stay, and all that was open is forgotten.
    fn connect(&mut self);
    fn read(&mut self, frame: &Value);
    fn shown(&self) -> Shown;
}

/// What a person sees of a session.
#[derive(Debug, Default, PartialEq)]
pub struct Shown {
    /// The agent's own words, a part at a time.
    pub texts: Vec<String>,
    /// Each call's name and arguments.
    pub calls: Vec<String>,
    /// How each run ended, of those that have.
    pub endings: BTreeMap<String, &'static str>,
}

impl Shown {
    /// What history says that it should be.
    pub fn of_history(events: &[Event]) -> Shown {
        let mut history = History::new(SESSION_ID);
        events.iter().for_each(|event| history.apply(event));
        let mut shown = Shown::default();

        for message in history.messages() {
            let is_answer = (message.kind(), message.role()) == (MessageKind::Message, Role::Assistant);
            for part in &message.parts {
                match part.content.as_ref().unwrap() {
                    Content::Text(text) if is_answer && message.scope_id.is_empty() => {
                        shown.texts.push(text.clone())
                    }
                    Content::ToolCall(call) => shown.add_call(&call.name, &arguments(&call.arguments)),
                    _ => {}
                }
            }
        }
        for event in events {
            let ending = match event.body.as_ref().unwrap() {
                Body::RunCompleted(_) => "completed",
                Body::RunFailed(_) => "failed",
                Body::RunCanceled(_) => "canceled",
                _ => continue,
            };
            shown.endings.insert(event.run_id.clone(), ending);
        }
        shown.sorted()
    }

    pub fn add_call(&mut self, name: &str, arguments: &Value) {
        self.calls.push(format!("{name} {arguments}"));
    }

    /// Concurrent runs are told one after the other, so order is no part of the comparison.
    pub fn sorted(mut self) -> Shown {
        self.texts.retain(|text| !text.is_empty());
        self.texts.sort();
        self.calls.sort();
        self
    }
}

pub fn arguments(text: &str) -> Value {
    if text.is_empty() {
        json!({})
    } else {
        serde_json::from_str(&mend_surrogates(text)).unwrap_or(text.into())
    }
}

pub fn client(format: &str) -> Box<dyn Client> {
    match format {
        "ag-ui" => Box::<ag_ui::AgUi>::default(),
        _ => Box::<ai_sdk::AiSdk>::default(),
    }
}

/// What a new client shows after these frames.
pub fn read(format: &str, frames: &[Value]) -> Shown {
    let mut client = client(format);
    frames.iter().for_each(|frame| client.read(frame));
    client.shown()
}

/// A live stream's frames, from a feed that is given only the events that it asks for.
pub fn follow(name: &str, events: &[Event], watch: Watch) -> Vec<Frame> {
    let is_of_run = watch.run_id.is_some();
    let mut feed = Feed::new(format(name).unwrap(), SESSION_ID, watch);
    let skipped = if is_of_run { 0 } else { feed.replay_after() as usize };
    events[skipped..].iter().flat_map(|event| feed.push(event)).collect()
}

pub fn after(name: &str, frame: &Frame) -> Watch {
    Watch {
        cursor: Cursor::from_id(format(name).unwrap(), frame.id.as_ref().unwrap()).unwrap(),
        ..Watch::default()
    }
}

pub fn parsed(frames: &[Frame]) -> Vec<Value> {
    frames.iter().map(|frame| serde_json::from_str(&frame.data).unwrap()).collect()
}

pub fn live(name: &str, events: &[Event]) -> Vec<Value> {
    parsed(&follow(name, events, Watch::default()))
}

pub fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_else(|| panic!("no {field} in {value}"))
}
