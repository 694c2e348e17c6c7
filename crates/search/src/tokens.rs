//! Cutting text into what can be searched for.
//!
//! A token is a run of letters and digits, so `read_file` and `main.rs` are two each. Chinese, Japanese, Korean
//! and Thai mark no end to a word, or none to its stem. There each character is a token, as is an emoji, and the
//! index also has each pair of neighbours, so that any stretch of such text is found.

use std::iter;
use std::ops::Range;

use icu_properties::props::{DefaultIgnorableCodePoint, Emoji, EmojiModifier, LineBreak};
use icu_properties::{CodePointMapData, CodePointSetData};
use turnlog_core::TenantId;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub(super) struct Token {
    /// Where it stands in the text, in bytes.
    pub range: Range<usize>,
    /// It is a run of letters and digits, and no lone character.
    pub is_word: bool,
    /// The hash of its folded text.
    hash: u64,
    /// If it is a lone character that directly follows another, that one's hash.
    follows: Option<u64>,
}

impl Token {
    /// Whether this token of a query matches one of a text.
    pub fn matches(&self, token: &Token) -> bool {
        self.hash == token.hash && (self.follows.is_none() || self.follows == token.follows)
    }

    /// Its entries in the index. They differ between tenants, so none wades through another's messages.
    pub fn terms(&self, tenant: TenantId) -> impl Iterator<Item = i32> + use<> {
        let hash = self.hash;
        let pair = self.follows.map(|before| xxh3_64_with_seed(&hash.to_le_bytes(), before));
        iter::once(hash).chain(pair).map(move |hash| term(tenant, hash))
    }
}

/// The entry in the index of a folded text.
pub(super) fn term_of(tenant: TenantId, folded: &str) -> i32 {
    term(tenant, xxh3_64(folded.as_bytes()))
}

fn term(tenant: TenantId, hash: u64) -> i32 {
    xxh3_64_with_seed(tenant.0.as_bytes(), hash) as i32
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    /// Part of a word.
    Letter,
    /// A token by itself.
    Lone,
    Separator,
}

pub(super) fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let mut pieces = pieces(text).peekable();
    let mut folded = String::new();
    let mut last_lone: Option<(usize, u64)> = None;

    iter::from_fn(move || {
        let (start, first, class) = pieces.find(|(.., class)| *class != Class::Separator)?;
        let mut end = start + first.len();
        while class == Class::Letter
            && let Some((_, next, _)) = pieces.next_if(|(.., class)| *class == Class::Letter)
        {
            end += next.len();
        }

        fold(&text[start..end], &mut folded);
        let hash = xxh3_64(folded.as_bytes());

        let before = last_lone.take().filter(|(lone_end, _)| class == Class::Lone && *lone_end == start);
        last_lone = (class == Class::Lone).then_some((end, hash));
        Some(Token {
            range: start..end,
            is_word: class == Class::Letter,
            hash,
            follows: before.map(|(_, hash)| hash),
        })
    })
}

/// The text's graphemes, each with its start. A stretch of ASCII letters, or of other ASCII, comes as one.
fn pieces(text: &str) -> impl Iterator<Item = (usize, &str, Class)> {
    let mut end = 0;

    iter::from_fn(move || {
        let (start, rest) = (end, &text[end..]);
        let is_letter = rest.as_bytes().first()?.is_ascii_alphanumeric();
        let alike =
            rest.bytes().take_while(|byte| byte.is_ascii() && byte.is_ascii_alphanumeric() == is_letter);

        // The last character of the stretch may carry an accent that follows it.
        let piece = match alike.count() {
            length @ 1.. if rest.as_bytes().get(length).is_none_or(u8::is_ascii) => &rest[..length],
            0 | 1 => rest.graphemes(true).next()?,
            length => &rest[..length - 1],
        };
        end = text.len() - rest[piece.len()..].trim_start_matches(is_ignored).len();
        Some((start, &text[start..end], classify(piece)))
    })
}

/// Whether a character changes only how its neighbours look: a soft hyphen, a variation selector, a skin tone.
fn is_ignored(character: char) -> bool {
    match character {
        // A space of no width parts words, and tags tell one flag from another.
        '\0'..='\u{7f}' | '\u{200b}' | '\u{e0020}'..='\u{e007f}' => false,
        _ => {
            CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
                || CodePointSetData::new::<EmojiModifier>().contains(character)
        }
    }
}

fn classify(piece: &str) -> Class {
    let Some(first) = piece.chars().next() else { return Class::Separator };
    if first.is_ascii() {
        return if first.is_ascii_alphanumeric() { Class::Letter } else { Class::Separator };
    }

    // The few emoji before the arrows, such as © and ™, are punctuation in most text.
    if first >= '←' && CodePointSetData::new::<Emoji>().contains(first) {
        return Class::Lone;
    }

    // A full-width letter or a half-width kana counts as its plain form. A sign such as ™ stays no letter.
    let is_alphanumeric = first.is_alphanumeric();
    let plain = iter::once(first).nfkc().next().unwrap_or(first);

    // Unicode's rules for breaking lines know which scripts run on without spaces.
    match CodePointMapData::<LineBreak>::new().get(plain) {
        LineBreak::Ideographic
        | LineBreak::ConditionalJapaneseStarter
        | LineBreak::ComplexContext
        | LineBreak::H2
        | LineBreak::H3
        | LineBreak::JL
        | LineBreak::EBase => Class::Lone,
        LineBreak::Nonstarter if is_alphanumeric => Class::Lone,
        _ if is_alphanumeric => Class::Letter,
        _ => Class::Separator,
    }
}

/// Gives all cases and forms of a token one spelling. The way through upper case also joins `ß` with `ss`.
pub(super) fn fold(token: &str, folded: &mut String) {
    folded.clear();

    if token.is_ascii() {
        folded.push_str(token);
        folded.make_ascii_lowercase();
    } else {
        let lower =
            token.chars().filter(|character| !is_ignored(*character)).nfkc().flat_map(char::to_lowercase);
        folded.extend(lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase));
    }
}
