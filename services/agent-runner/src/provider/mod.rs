//! Model providers: one request out, and one neutral stream of [`Event`]s back.
//!
//! [`turnlog_prompt`] writes the request. [`Provider::send`] makes one attempt: whether to try again, and what
//! becomes of the failed attempt's text, is for the caller to record.

mod answer;
mod anthropic;
mod assembly;
mod call_ids;
mod chat_calls;
mod client;
mod decode;
mod error;
mod openai;
mod openai_chat;
mod openai_responses;
mod protocol;

pub use answer::{Answer, Block, Event, Finish, Kind};
pub use call_ids::CallIds;
pub use client::{Endpoint, EventStream, Provider, http_client};
pub use error::{Error, ErrorKind};
pub use protocol::{PROTOCOLS, Protocol};
