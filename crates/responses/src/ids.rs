//! The ids of responses and items. Each says where its subject is, as `resp_SEQ_SESSION`, so none needs an index.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use xxhash_rust::xxh3::xxh3_128;

/// How a response's id begins.
pub const RESPONSE: &str = "resp";
const OF_ITEMS: [&str; 5] = ["msg", "rs", "fc", "fco", "item"];
/// An id goes into paths, and not every client escapes it. So `~` stands for the `%` of an escape.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// The event that began a response's run, or an item.
#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    /// Its session.
    pub session_id: String,
    /// Its seq.
    pub seq: u64,
}

/// The session that a request with this idempotency key makes. It is short, since OpenAI takes no id over 64 bytes.
pub fn conversation(key: &str) -> String {
    format!("conv_{:032x}", xxh3_128(key.as_bytes()))
}

/// An id with this prefix. `index` tells apart the items that one item of the log makes.
pub fn write(prefix: &str, session_id: &str, seq: u64, index: usize) -> String {
    let session = utf8_percent_encode(session_id, ESCAPED).to_string().replace('%', "~");
    if index == 0 { format!("{prefix}_{seq}_{session}") } else { format!("{prefix}_{seq}-{index}_{session}") }
}

/// Where the response with this id is.
pub fn read_response(id: &str) -> Option<Position> {
    read(&[RESPONSE], id)
}

/// Where the item with this id is, if the id is one of Turnlog's.
pub fn read_item(id: &str) -> Option<Position> {
    read(&OF_ITEMS, id)
}

fn read(prefixes: &[&str], id: &str) -> Option<Position> {
    let (_, rest) = id.split_once('_').filter(|(prefix, _)| prefixes.contains(prefix))?;
    let (place, session) = rest.split_once('_')?;

    let seq = place.split('-').next()?.parse().ok().filter(|seq| *seq > 0)?;
    let session_id = percent_decode_str(&session.replace('~', "%")).decode_utf8().ok()?.into_owned();
    Some(Position { session_id, seq })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_session_fits_in_a_path_and_is_read_back() {
        for session_id in ["conv_1", "a/b?c#d", "..", "~41 %41", "größe_2_x"] {
            let id = write("msg", session_id, 12, 3);
            assert!(id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-~".contains(&byte)), "{id}");
            assert_eq!(read_item(&id), Some(Position { session_id: session_id.to_owned(), seq: 12 }));
            assert_eq!(read_response(&id), None);
        }
        assert_eq!(read_item("msg_68af4030592c81938ec0a5fbab4a3e9f"), None);
    }
}
