//! Takes known secrets out of text, also when one spans two deltas or was cut in two.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use turnlog_core::json;
use turnlog_tools::Declaration;
use turnlog_tools::output::{CUT_CLOSE, CUT_OPEN};

use crate::mask::{self, MASK};

/// A shorter value, such as the `none` or `ollama` that people give a local server, would mask common words.
const MIN_SECRET_BYTES: usize = 8;
/// A shorter piece beside a cut tells nothing, and matches by chance.
const MIN_PIECE_BYTES: usize = 4;
/// A shorter line of a secret may well be common text, unless it looks like the end of a key.
const MIN_LINE_BYTES: usize = 16;

/// A set of secrets. Clones are cheap.
#[derive(Clone, Default)]
pub struct Redactor {
    spellings: Arc<[String]>,
}

impl Redactor {
    /// Knows each secret with either line ending, and its lines alone, since a search or a page may show just
    /// one. It knows each of those as it is spelled in a JSON string too.
    pub fn new(secrets: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut spellings = Vec::new();
        for secret in secrets {
            let secret = secret.as_ref().trim();
            let lines = secret.split(['\r', '\n']).map(str::trim).filter(|line| is_telling(line));
            let unix = secret.replace("\r\n", "\n");
            let windows = unix.replace('\n', "\r\n");

            for text in lines.chain([secret, &unix, &windows]).filter(|text| text.len() >= MIN_SECRET_BYTES) {
                let quoted = serde_json::Value::from(text).to_string();
                spellings.extend([text.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
            }
        }

        spellings.sort();
        spellings.dedup();
        Self { spellings: spellings.into() }
    }

    /// Whether it knows no secret.
    pub fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    /// Masks each secret in a whole text, and each piece of one that touches the mark of a cut.
    pub fn redact(&self, text: &str) -> String {
        let before_cuts = text.match_indices(CUT_OPEN).map(|(end, _)| end - self.begun(&text[..end])..end);
        let after_cuts = text.match_indices(CUT_CLOSE).map(|(mark, _)| {
            let start = mark + CUT_CLOSE.len();
            start..start + self.ended(&text[start..])
        });

        let pieces = before_cuts.chain(after_cuts).filter(|piece| piece.len() >= MIN_PIECE_BYTES);
        mask::replace(text, self.occurrences(text).into_iter().chain(pieces).collect())
    }

    /// Like [`Redactor::redact`], for a text that was cut short and so may end in half a secret.
    pub fn redact_cut(&self, text: &str) -> String {
        let mut stream = self.stream();
        stream.push(text) + &stream.cut_short()
    }

    /// Masks each secret in JSON, however its writer escaped it. Valid JSON stays valid, and a string that holds
    /// no secret keeps its bytes.
    pub fn redact_json(&self, text: &str) -> String {
        if self.is_empty() || json::check(text).is_err() {
            return self.redact(text);
        }

        let (mut masked, mut rest) = (String::with_capacity(text.len()), text);
        while let Some(span) = first_string(rest) {
            let literal = &rest[span.clone()];
            masked += &rest[..span.start];
            masked += self.redact_literal(literal).as_deref().unwrap_or(literal);
            rest = &rest[span.end..];
        }

        // A secret may also be a number, or JSON itself.
        let masked = self.redact(&(masked + rest));
        if json::check(&masked).is_ok() { masked } else { serde_json::Value::from(masked).to_string() }
    }

    /// What replaces a JSON string, if it holds a secret.
    fn redact_literal(&self, literal: &str) -> Option<String> {
        let text: String = serde_json::from_str(&json::mend_surrogates(literal)).ok()?;
        let masked = self.redact(&text);
        (masked != text).then(|| serde_json::Value::from(masked).to_string())
    }

    /// Masks each secret in what an MCP server or a client says of its tool.
    pub fn redact_tool(&self, tool: &Declaration) -> Declaration {
        let parameters = serde_json::from_str(&self.redact_json(&tool.parameters.to_string()));
        Declaration {
            name: tool.name.clone(),
            description: self.redact(&tool.description),
            parameters: parameters.unwrap_or_else(|_| serde_json::json!({"type": "object"})),
        }
    }

    /// Redacts a text that comes in deltas.
    pub fn stream(&self) -> RedactedStream {
        RedactedStream { redactor: self.clone(), held: String::new() }
    }

    /// Every occurrence, overlapping ones included.
    pub fn occurrences(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for secret in self.spellings.iter() {
            let mut from = 0;
            while let Some(start) = text[from..].find(secret).map(|offset| from + offset) {
                found.push(start..start + secret.len());
                from = text.ceil_char_boundary(start + 1);
            }
        }
        found
    }

    /// The length of the longest end of `text` that is the beginning of a secret.
    fn begun(&self, text: &str) -> usize {
        self.splits().filter(|(head, _)| text.ends_with(head)).map(|(head, _)| head.len()).max().unwrap_or(0)
    }

    /// The length of the longest beginning of `text` that is the end of a secret.
    fn ended(&self, text: &str) -> usize {
        self.splits()
            .filter(|(_, tail)| text.starts_with(tail))
            .map(|(_, tail)| tail.len())
            .max()
            .unwrap_or(0)
    }

    fn splits(&self) -> impl Iterator<Item = (&str, &str)> {
        self.spellings
            .iter()
            .flat_map(|secret| secret.char_indices().map(|(middle, _)| secret.split_at(middle)))
    }
}

/// Whether a line of a secret gives some of it away. The lines that frame a key are the same for every key.
fn is_telling(line: &str) -> bool {
    let is_frame = line.starts_with("----") && line.ends_with("----");
    let is_encoded = line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    let is_word = line.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    !is_frame && (line.len() >= MIN_LINE_BYTES || (is_encoded && !is_word))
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

/// Redacts one text delta by delta. It holds back only what might turn out to be a secret.
pub struct RedactedStream {
    redactor: Redactor,
    held: String,
}

impl RedactedStream {
    /// Takes a delta, and returns what is now safe to show, which may be nothing.
    pub fn push(&mut self, delta: &str) -> String {
        self.held += delta;

        let mut found = self.redactor.occurrences(&self.held);
        found.sort_by_key(|range| range.start);
        let mut safe_bytes = self.held.len() - self.redactor.begun(&self.held);

        // A whole secret waits too, if it overlaps what may become another.
        while let Some(first) = found.iter().position(|range| range.end > safe_bytes) {
            safe_bytes = safe_bytes.min(found[first].start);
            found.truncate(first);
        }

        let rest = self.held.split_off(safe_bytes);
        mask::replace(&mem::replace(&mut self.held, rest), found)
    }

    /// What was held back, when the text was cut short and so may end in half a secret.
    pub fn cut_short(self) -> String {
        if self.held.len() < MIN_PIECE_BYTES { self.held } else { MASK.to_owned() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use turnlog_tools::output::cut;

    use super::*;

    const KEY: &str = "sk-0123456789é";

    #[test]
    fn secrets_are_masked_as_they_are_and_inside_json() {
        let redactor = Redactor::new([KEY, "pass\"word\\", "none", ""]);
        assert_eq!(redactor.redact(&format!("{KEY}, none, {KEY}")), "[redacted], none, [redacted]");
        assert_eq!(redactor.redact(r#"{"a":"pass\"word\\"}"#), r#"{"a":"[redacted]"}"#);
    }

    #[test]
    fn json_stays_json_however_a_secret_is_spelled_in_it() {
        let redactor = Redactor::new([KEY, "12345678", "a/b<c>/d/e"]);
        for (json, masked) in [
            (
                r#"{"z": 1.0, "\\": "\u00e9", "k": "sk-0123456789\u00e9\ud83d"}"#,
                r#"{"z": 1.0, "\\": "\u00e9", "k": "[redacted]�"}"#,
            ),
            (r#"["\"", "a\/b\u003cc\u003e\/d\/e"]"#, r#"["\"", "[redacted]"]"#),
            (r#"{"pin": 12345678}"#, r#""{\"pin\": [redacted]}""#),
            ("{12345678", "{[redacted]"),
        ] {
            assert_eq!(redactor.redact_json(json), masked);
        }
    }

    #[test]
    fn both_halves_of_a_cut_secret_are_masked() {
        let redactor = Redactor::new([KEY]);
        assert_eq!(redactor.redact(&cut(&format!("key={KEY}"), 12)), "key=[redacted][… 7 bytes cut …]");
        assert_eq!(redactor.redact("s[… 9 bytes cut …]56789é end"), "s[… 9 bytes cut …][redacted] end");
    }

    #[test]
    fn each_line_of_a_key_is_masked_alone_and_its_frame_is_not() {
        let frame = "-----BEGIN OPENSSH PRIVATE KEY-----";
        let lines = [
            frame,
            "AAAA1111BBBB2222CCCC3333",
            "  pin: 1234 5678 9012",
            "Zm9vYg==",
            "Comments",
            "a: b c d e",
        ];
        let shown = [frame, MASK, "  [redacted]", MASK, "Comments", "a: b c d e"];

        for stored_ending in ["\n", "\r\n"] {
            let redactor = Redactor::new([lines.join(stored_ending)]);
            for ending in ["\n", "\r\n"] {
                let found = |line| format!("key.pem:2:{line}{ending}");
                assert_eq!(lines.map(|line| redactor.redact(&found(line))), shown.map(found));
                assert_eq!(redactor.redact(&lines.join(ending)), MASK);
            }
        }
    }

    #[test]
    fn a_stream_holds_back_only_what_may_be_a_secret() {
        let mut stream = Redactor::new([KEY]).stream();
        let shown = ["It is sk-01", "23456789é, or sk", "y. sk-0123"].map(|delta| stream.push(delta));

        assert_eq!(shown, ["It is ", "[redacted], or ", "sky. "]);
        assert_eq!(stream.cut_short(), MASK);
    }

    proptest! {
        #[test]
        fn deltas_give_the_beginning_of_the_whole_text(
            secrets in prop::collection::vec("(aaaa|aaé|éa){2,4}", 1..4),
            deltas in prop::collection::vec("(a|aaaa|aaé|éa){0,3}", 0..16),
        ) {
            let redactor = Redactor::new(&secrets);
            let mut stream = redactor.stream();
            let shown = deltas.iter().map(|delta| stream.push(delta)).collect::<String>();

            prop_assert!(redactor.redact(&deltas.concat()).starts_with(&shown));
            prop_assert!(secrets.iter().all(|secret| secret.len() < MIN_SECRET_BYTES || !shown.contains(secret)));
        }
    }
}
