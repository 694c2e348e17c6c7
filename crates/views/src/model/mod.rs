//! Model history: any log as the messages of a valid request.
//!
//! It takes three steps. [`ModelHistory`] folds the events. Its [`Conversation`] is what a model should know,
//! in no provider's terms, and may be edited: it keeps each result inside its call, so no edit can part them.
//! Then [`openai_chat::messages`], [`openai_responses::input`] or [`anthropic::history`] writes it out.

pub mod anthropic;
mod assemble;
mod calls;
mod conversation;
mod files;
mod fold;
pub mod openai_chat;
pub mod openai_responses;
mod outcome;
mod reshape;
mod select;
mod unanswered;

use serde_json::{Map, Value};
use turnlog_core::json;
use turnlog_proto::v1::{Event, ProviderData};

pub use self::conversation::{Call, CallResult, Conversation, Entry, EntryBody, Output, Piece};
pub use self::fold::ModelHistory;
pub use self::unanswered::{FailureKind, QUESTIONS_WITHHELD};
use crate::View;

/// The view that exports a conversation as one JSON document.
struct Export {
    history: ModelHistory,
    write: fn(&Conversation) -> String,
}

impl Export {
    fn boxed(write: fn(&Conversation) -> String) -> Box<dyn View> {
        Box::new(Export { history: ModelHistory::default(), write })
    }
}

impl View for Export {
    fn push(&mut self, event: &Event, _: &mut Vec<String>) {
        self.history.apply(event);
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        frames.push((self.write)(&self.history.conversation()));
    }
}

/// The fields in `data`, if `provider` made them. This is the only way in which provider data is read.
fn fields_for(provider: &str, data: Option<&ProviderData>) -> Option<Map<String, Value>> {
    let data = data.filter(|data| data.provider == provider)?;
    serde_json::from_str(&json::mend_surrogates(&data.json)).ok()
}

/// A field that is a string with something in it.
fn text_field<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<&'a str> {
    fields.get(name)?.as_str().filter(|text| !text.is_empty())
}
