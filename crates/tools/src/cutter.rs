//! Cuts a tool's output without uncovering a part of a secret.

use turnlog_core::cut_mark;
use turnlog_redact::Redactor;

/// A longer word is no key, and is cut like any text.
const MAX_WORD_BYTES: usize = 256;

/// How the output of a workspace's tools is redacted and cut.
#[derive(Clone, Debug, Default)]
pub struct Cutter {
    /// The secrets that are known here.
    pub redactor: Redactor,
    /// A cut drops the whole word that it falls in. Other secrets are masked later, and a part of one would not match.
    pub keeps_words_whole: bool,
}

impl Cutter {
    /// Keeps about the first `max_bytes`, and marks what is missing.
    pub(crate) fn cut(&self, text: &str, max_bytes: usize) -> String {
        match text.split_at(text.floor_char_boundary(max_bytes)) {
            (whole, "") => self.redactor.redact(whole),
            (kept, rest) => {
                let (shown, dropped_bytes) = self.head(kept, rest);
                shown + &cut_mark(dropped_bytes + rest.len())
            }
        }
    }

    /// What to show of the text before a cut, and how many more of its bytes are dropped.
    pub(crate) fn head(&self, kept: &str, after: &str) -> (String, usize) {
        let dropped_bytes = self.split_word_bytes(kept.bytes().rev(), after.bytes().next());
        let (kept, dropped) = kept.split_at(kept.len() - dropped_bytes);

        let after = &after[..after.ceil_char_boundary(self.redactor.context_bytes())];
        (self.redactor.redact_excerpt("", kept, &[dropped, after].concat()), dropped_bytes)
    }

    /// The same for the text after a cut.
    pub(crate) fn tail(&self, before: &str, kept: &str) -> (String, usize) {
        let dropped_bytes = self.split_word_bytes(kept.bytes(), before.bytes().next_back());
        let (dropped, kept) = kept.split_at(dropped_bytes);
        (self.redactor.redact_excerpt(&[before, dropped].concat(), kept, ""), dropped_bytes)
    }

    /// How much of a word is on the kept side of a cut. `kept` begins at the cut, and `across` is on its other side.
    fn split_word_bytes(&self, kept: impl Iterator<Item = u8>, across: Option<u8>) -> usize {
        let is_of_key = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~+/".contains(&byte);
        if !self.keeps_words_whole || !across.is_some_and(is_of_key) {
            return 0;
        }
        kept.take(MAX_WORD_BYTES).position(|byte| !is_of_key(byte)).unwrap_or(0)
    }
}
