//! What a provider's decoder does, and how it reads the fields of a frame.

use serde_json::Value;

use super::assembly::Assembly;

/// Reads the JSON frames of one response. A response that is not streamed is one frame.
pub(crate) trait Decoder: Send {
    fn frame(&mut self, frame: &Value, assembly: &mut Assembly);
}

/// A field that is a string with something in it.
pub(crate) fn text(field: &Value) -> Option<&str> {
    field.as_str().filter(|text| !text.is_empty())
}

/// The elements of a field that should be a list.
pub(crate) fn list(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}
