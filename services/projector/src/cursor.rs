//! Page tokens. To callers they are opaque, so that what they hold can change.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use turnlog_core::{Fault, Reason};

const VERSION: &str = "1";

/// A cursor of two numbers, which only a query of the same `kind` takes back.
pub(crate) fn encode(kind: &str, major: u64, minor: u128) -> String {
    encode_text(kind, &format!("{major} {minor:x}"))
}

/// A cursor of any text.
pub(crate) fn encode_text(kind: &str, text: &str) -> String {
    URL_SAFE_NO_PAD.encode(format!("{VERSION} {kind} {text}"))
}

/// The numbers in a cursor, or `None` for an empty one.
pub(crate) fn decode(kind: &str, cursor: &str) -> Result<Option<(u64, u128)>, Fault> {
    decode_with(kind, cursor, |text| {
        let (major, minor) = text.split_once(' ')?;
        Some((major.parse().ok()?, u128::from_str_radix(minor, 16).ok()?))
    })
}

/// What `parse` makes of the text in a cursor, or `None` for an empty one.
pub(crate) fn decode_with<T>(
    kind: &str,
    cursor: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, Fault> {
    if cursor.is_empty() {
        return Ok(None);
    }

    let foreign =
        || Reason::InvalidCursor.because(format!("{cursor:?} is not a cursor that this query gave out"));
    text_of(kind, cursor).as_deref().and_then(parse).map(Some).ok_or_else(foreign)
}

fn text_of(kind: &str, cursor: &str) -> Option<String> {
    let text = String::from_utf8(URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
    text.strip_prefix(&format!("{VERSION} {kind} ")).map(str::to_owned)
}
