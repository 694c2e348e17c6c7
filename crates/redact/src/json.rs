//! Secrets in JSON, however its writer escaped them.

use std::ops::Range;

use serde_json::Value;
use turnlog_core::json;

use crate::{Redactor, is_masked_text};

impl Redactor {
    /// Masks each secret in JSON, or in any other text. Valid JSON stays valid, and a string that holds no secret
    /// keeps its bytes.
    pub fn redact_json(&self, text: &str) -> String {
        if self.is_empty() || json::check(text).is_err() {
            return self.redact(text);
        }
        let masked =
            edit_strings(text, |string| Some(self.redact(&string)).filter(|masked| *masked != string));

        // A secret may also be a number, or JSON itself.
        let masked = self.redact(&masked);
        if json::check(&masked).is_ok() { masked } else { Value::from(masked).to_string() }
    }
}

/// Like [`is_masked_text`], for what [`Redactor::redact_json`] gave.
pub fn is_masked_json(masked: &str, original: &str) -> bool {
    let is_masked = |masked: &str| is_masked_text(&edit_strings(masked, Some), &edit_strings(original, Some));

    is_masked_text(masked, original)
        || (masked.contains(crate::MASK)
            && (is_masked(masked)
                || serde_json::from_str::<String>(masked).is_ok_and(|text| is_masked(&text))))
}

/// Offers each string of some JSON, and writes what `edit` gives in its place, with the fewest escapes.
fn edit_strings(text: &str, edit: impl Fn(String) -> Option<String>) -> String {
    let (mut edited, mut rest) = (String::with_capacity(text.len()), text);

    while let Some(span) = first_string(rest) {
        let literal = &rest[span.clone()];
        let string = serde_json::from_str(&json::mend_surrogates(literal)).ok();
        let replacement = string.and_then(&edit).map(|string| Value::from(string).to_string());

        edited.extend([&rest[..span.start], replacement.as_deref().unwrap_or(literal)]);
        rest = &rest[span.end..];
    }
    edited + rest
}

/// Where the first string of some JSON is, with its quotes.
fn first_string(json: &str) -> Option<Range<usize>> {
    let start = json.find('"')?;
    let mut is_escaped = false;
    let length = json.bytes().skip(start + 1).position(|byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    })?;
    Some(start..start + length + 2)
}
