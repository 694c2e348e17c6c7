//! The providers: a folder for each, with its history, its body and its decoder, and a line in [`PROVIDERS`].

pub mod anthropic;
mod data;
mod openai;
pub mod openai_chat;
pub mod openai_responses;

use futures::Stream;
use serde_json::Value;

use crate::Conversation;
use crate::request::body::Fields;
use crate::request::{self, Body, Request};
use crate::response::assembly::Assembly;
use crate::response::decoder::Decoder;
use crate::response::{self, CallIds, Event, decode};

/// Every provider. What an agent may name, and the formats of model history, follow from this list.
pub static PROVIDERS: &[&Provider] =
    &[&openai_chat::PROVIDER, &openai_responses::PROVIDER, &anthropic::PROVIDER];

/// The name of every provider.
pub fn names() -> Vec<&'static str> {
    PROVIDERS.iter().map(|provider| provider.name).collect()
}

/// One provider's way of asking and answering.
#[derive(Debug)]
pub struct Provider {
    /// The name in agents and in provider data, which is also that of its history's format.
    pub name: &'static str,
    /// OpenTelemetry's name for whoever made the protocol, whoever runs the server.
    pub telemetry_name: &'static str,
    /// The variable in which its own clients look for the key.
    pub key_variable: &'static str,
    /// The base URL of the provider's own service.
    pub default_base_url: &'static str,
    /// The path of a request, under that of a base URL.
    pub path: fn(base_path: &str) -> String,
    /// The header that carries the key, and what comes before the key in it.
    pub key_header: (&'static str, &'static str),
    /// The further headers of every request.
    pub headers: &'static [(&'static str, &'static str)],
    /// What an export of its history is, in a line.
    pub history_summary: &'static str,
    /// The JSON fields of that export which readers can rely on.
    pub history_promises: &'static [&'static str],
    history: fn(&Conversation) -> serde_json::Result<String>,
    fields: for<'a> fn(&Request<'a>) -> serde_json::Result<Fields<'a>>,
    decoder: fn() -> Box<dyn Decoder>,
}

impl Provider {
    /// The provider of that name.
    pub fn named(name: &str) -> Option<&'static Provider> {
        PROVIDERS.iter().copied().find(|provider| provider.name == name)
    }

    /// A conversation as the `history` of a [`Request`].
    pub fn history(&self, conversation: &Conversation) -> Result<String, request::Error> {
        Ok((self.history)(conversation)?)
    }

    /// Builds the body of a request. Equal requests give equal bytes, and the history keeps its own.
    pub fn body(&self, request: &Request) -> Result<Body, request::Error> {
        (self.fields)(request)?.into_body(request.options)
    }

    /// What the [`response::frames`] of a successful response say.
    pub fn events<Frames: Stream<Item = Result<Value, response::Error>> + Unpin>(
        &self,
        frames: Frames,
        call_ids: CallIds,
        max_output_tokens: Option<u64>,
    ) -> impl Stream<Item = Result<Event, response::Error>> + use<Frames> {
        decode::events(frames, (self.decoder)(), Assembly::new(self.name, call_ids), max_output_tokens)
    }
}
