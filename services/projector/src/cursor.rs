//! Page tokens. To callers they are opaque, so that what they hold can change.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use turnlog_core::{Fault, Reason};

const VERSION: &str = "1";

/// A cursor of two numbers, which only a query of the same `kind` takes back.
pub(crate) fn encode(kind: &str, major: u64, minor: u128) -> String {
    URL_SAFE_NO_PAD.encode(format!("{VERSION} {kind} {major} {minor:x}"))
}

/// The numbers in a cursor, or `None` for an empty one.
pub(crate) fn decode(kind: &str, cursor: &str) -> Result<Option<(u64, u128)>, Fault> {
    if cursor.is_empty() {
        return Ok(None);
    }

    let foreign =
        || Reason::InvalidCursor.because(format!("{cursor:?} is not a cursor that this query gave out"));
    parse(kind, cursor).map(Some).ok_or_else(foreign)
}

fn parse(kind: &str, cursor: &str) -> Option<(u64, u128)> {
    let text = String::from_utf8(URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
    let (major, minor) = text.strip_prefix(&format!("{VERSION} {kind} "))?.split_once(' ')?;
    Some((major.parse().ok()?, u128::from_str_radix(minor, 16).ok()?))
}
