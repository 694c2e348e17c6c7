//! The page tokens of every list. To callers they are opaque.
//!
//! A token is, in base64url, a version, a checksum, and the place of a page's last row as lines of text. The checksum
//! covers the list and its question too, so a token that was cut, or is of another query, is refused. It is no
//! signature: a caller who makes a token only chooses where in their own list to begin.

use std::marker::PhantomData;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use prost::Message;
use sha2::{Digest, Sha256};
use turnlog_core::{Fault, Reason, SessionKey, TenantId, check_optional_id};
use turnlog_store::{
    AuditPosition, BlobPosition, BudgetPosition, MessagePosition, NotePosition, RunPosition, SessionPosition,
    StatisticKey, UsageKey,
};

const VERSION: u8 = 1;
const CHECKSUM_BYTES: usize = 8;

/// The tokens of one query, whose rows are in the order of `P`.
pub struct PageTokens<P> {
    query: Sha256,
    place: PhantomData<fn() -> P>,
}

impl<P: PagePosition> PageTokens<P> {
    /// The tokens of `list`. `question` is all that chooses and orders its rows, and `()` if nothing does.
    pub fn new(list: &str, question: &impl Message) -> PageTokens<P> {
        let query = Sha256::new_with_prefix(list).chain_update(question.encode_length_delimited_to_vec());
        PageTokens { query, place: PhantomData }
    }

    /// The place of the last row before the page that `token` asks for, or `None` for the first page.
    pub fn read(&self, token: &str) -> Result<Option<P>, Fault> {
        if token.is_empty() {
            return Ok(None);
        }
        let foreign = || Reason::InvalidCursor.because("the page token is not one that this query gave out");
        self.parse(token).map(Some).ok_or_else(foreign)
    }

    /// The token for the page after the row at `last`. With none it is empty, which ends the list.
    pub fn after(&self, last: Option<P>) -> String {
        let Some(text) = last.map(|last| last.print()) else { return String::new() };
        BASE64_URL_SAFE_NO_PAD.encode([&self.head(text.as_bytes()), text.as_bytes()].concat())
    }

    fn parse(&self, token: &str) -> Option<P> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(token).ok()?;
        let (_, text) =
            bytes.split_at_checked(1 + CHECKSUM_BYTES).filter(|(head, text)| *head == self.head(text))?;

        // The lines go into SQL, which takes no U+0000.
        let lines: Vec<&str> = str::from_utf8(text).ok()?.split('\n').collect();
        lines.iter().try_for_each(|line| check_optional_id("a place", line)).ok()?;
        P::parse(&lines)
    }

    fn head(&self, text: &[u8]) -> Vec<u8> {
        [&[VERSION], &self.query.clone().chain_update(text).finalize()[..CHECKSUM_BYTES]].concat()
    }
}

/// A row's place in its list. Each field is a line, as no id holds a line break.
pub trait PagePosition: Sized {
    /// Its lines.
    fn print(&self) -> String;

    /// The place that has these lines.
    fn parse(lines: &[&str]) -> Option<Self>;
}

/// A seq.
impl PagePosition for u64 {
    fn print(&self) -> String {
        self.to_string()
    }

    fn parse(lines: &[&str]) -> Option<u64> {
        let [seq] = lines else { return None };
        seq.parse().ok()
    }
}

/// A name or an id.
impl PagePosition for String {
    fn print(&self) -> String {
        self.clone()
    }

    fn parse(lines: &[&str]) -> Option<String> {
        let [name] = lines else { return None };
        Some((*name).to_owned())
    }
}

impl PagePosition for SessionKey {
    fn print(&self) -> String {
        format!("{}\n{}", self.tenant(), self.id())
    }

    fn parse(lines: &[&str]) -> Option<SessionKey> {
        let [tenant, id] = lines else { return None };
        SessionKey::new(TenantId(tenant.parse().ok()?), id).ok()
    }
}

/// A place with these public fields, in this order. Those that a token of an earlier release lacks are blank.
macro_rules! place {
    ($name:ident { $($field:ident),+ }) => {
        impl PagePosition for $name {
            fn print(&self) -> String {
                [$(self.$field.to_string()),+].join("\n")
            }

            fn parse(lines: &[&str]) -> Option<$name> {
                let mut lines = lines.iter().copied();
                let place = $name { $($field: lines.next().unwrap_or_default().parse().ok()?),+ };
                lines.next().is_none().then_some(place)
            }
        }
    };
}

place!(AuditPosition { time_us, entry_id });
place!(BlobPosition { tenant_id, blob_id });
place!(MessagePosition { uuid, seq });
place!(NotePosition { create_time_us, note_id });
place!(BudgetPosition { holder, period });
place!(SessionPosition { time_us, uuid });
place!(RunPosition { start_us, session_uuid, first_seq });
place!(StatisticKey { day, name });
place!(UsageKey { day, model, session_id, end_user, agent, label_key });

#[cfg(test)]
mod tests {
    use super::*;

    fn names(list: &str, question: &str) -> PageTokens<String> {
        PageTokens::new(list, &question.to_owned())
    }

    #[test]
    fn a_token_of_the_first_release_is_still_read() {
        let (tokens, token) = (names("agents", "q"), "Aemfxf603R2Fw6kvMQ");

        assert_eq!(tokens.after(Some("é/1".to_owned())), token);
        assert_eq!(tokens.read(token).unwrap().as_deref(), Some("é/1"));
    }

    #[test]
    fn a_token_that_is_cut_or_of_another_query_or_holds_no_id_is_refused() {
        let tokens = names("agents", "q");
        let token = tokens.after(Some("helper".to_owned()));

        let cut = (1..token.len()).map(|length| token[..length].to_owned());
        let foreign =
            [names("keys", "q"), names("agents", "r")].map(|other| other.after(Some("helper".into())));
        let forged = ["a\0b", "a\nb"].map(|name| tokens.after(Some(name.to_owned())));

        for token in cut.chain(foreign).chain(forged) {
            assert_eq!(tokens.read(&token).unwrap_err().reason, Reason::InvalidCursor, "{token}");
        }
    }

    #[test]
    fn blank_fields_keep_their_places() {
        let tokens = PageTokens::new("usage", &());
        let token = tokens.after(Some(UsageKey { day: -1, session_id: " s ".into(), ..UsageKey::default() }));

        let UsageKey { day, model, session_id, .. } = tokens.read(&token).unwrap().unwrap();
        assert_eq!((day, model.as_str(), session_id.as_str()), (-1, "", " s "));
    }
}
