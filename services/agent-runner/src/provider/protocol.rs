//! The wire protocols: a module each, and a line in [`PROTOCOLS`].

use serde_json::Value;

use super::assembly::Assembly;
use super::{anthropic, openai_chat, openai_responses};

/// All protocols.
pub const PROTOCOLS: &[Protocol] = &[openai_chat::PROTOCOL, openai_responses::PROTOCOL, anthropic::PROTOCOL];

/// One provider's way of asking and answering.
#[derive(Debug)]
pub struct Protocol {
    /// The name in agents and in provider data, which is also that of its history format.
    pub name: &'static str,
    /// The base URL of the provider's own service.
    pub default_base_url: &'static str,
    /// The path under a base URL.
    pub(super) path: fn(base_path: &str) -> String,
    /// The header that carries the key, and what comes before the key in it.
    pub(super) key_header: (&'static str, &'static str),
    pub(super) headers: &'static [(&'static str, &'static str)],
    pub(super) decoder: fn() -> Box<dyn Decoder>,
}

/// Reads the JSON frames of one response. A response that is not streamed is one frame.
pub(super) trait Decoder: Send {
    fn frame(&mut self, frame: &Value, assembly: &mut Assembly);
}

impl Protocol {
    /// The protocol of that name.
    pub fn named(name: &str) -> Option<&'static Protocol> {
        PROTOCOLS.iter().find(|protocol| protocol.name == name)
    }
}

/// A field that is a string with something in it.
pub(super) fn text(field: &Value) -> Option<&str> {
    field.as_str().filter(|text| !text.is_empty())
}

/// The elements of a field that should be a list.
pub(super) fn list(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}
