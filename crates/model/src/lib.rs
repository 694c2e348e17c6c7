//! What a model is sent, and what it answers, as pure functions of the log and of bytes.
//!
//! [`ModelHistory`] folds events into a [`Conversation`]: what a model should know, in no provider's terms. A
//! [`context::Context`] does so from a checkpoint on. A [`request::Recipe`] turns a conversation into a request's body,
//! the same for the runner and for whoever asks later what was sent. [`response`] reads the answer. All that differs
//! between providers is in [`providers`], and between the servers of one protocol in [`quirks`].

pub mod context;
mod conversation;
mod fold;
mod phrases;
pub mod providers;
pub mod quirks;
pub mod request;
pub mod response;
pub mod schema;
pub mod text_calls;

pub use conversation::{
    Call, CallResult, Conversation, Entry, EntryBody, MAX_IMAGE_BYTES, Output, Piece, fence, inline_bytes,
    is_shown, sent_image_type,
};
pub use fold::{FailureKind, ModelHistory, QUESTIONS_WITHHELD};
