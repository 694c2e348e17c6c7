//! What a user has typed, and where and how well it matches a message.

use std::ops::Range;

use turnlog_core::{Fault, Reason, TenantId, limits};
use turnlog_proto::v1::Message;

use crate::snippet::{self, Snippet};
use crate::tokens::{Token, fold, term_of, tokens};
use crate::{text, words};

/// The constants of BM25: how soon repeats stop counting, how much length counts, and the length of a usual entry.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const USUAL_TOKENS: f64 = 60.0;
/// What a match of only a part of a word is worth.
const PARTIAL_WEIGHT: f64 = 0.3;

/// Phrases that must all be in a message. What stands between spaces is a phrase, as is what stands in quotes.
pub struct Query {
    phrases: Vec<Vec<Wanted>>,
}

/// A token of a query. Outside quotes, a phrase may begin at a part of a word, and end within one.
struct Wanted {
    token: Token,
    /// Its folded text, if it need not be a whole word.
    partial: Option<String>,
    is_first: bool,
    is_last: bool,
}

impl Query {
    /// Reads a query as a user wrote it.
    pub fn parse(query: &str) -> Result<Query, Fault> {
        limits::QUERY_BYTES.check("the length of the query", query.len())?;
        if query.trim().is_empty() {
            return Err(Reason::InvalidRequest.because("query is missing"));
        }

        let phrases = query.split('"').enumerate().flat_map(|(index, piece)| match index % 2 {
            0 => piece.split_whitespace().map(|piece| phrase(piece, false)).collect(),
            _ => vec![phrase(piece, true)],
        });
        Ok(Query { phrases: phrases.filter(|phrase| !phrase.is_empty()).collect() })
    }

    /// The terms that a matching message has. A query of nothing but punctuation has none, and finds nothing.
    pub fn terms(&self, tenant: TenantId) -> Vec<i32> {
        let terms =
            |wanted: &Wanted| match wanted.partial.as_deref().and_then(|word| words::beginnings(word).last())
            {
                Some(beginning) => vec![term_of(tenant, beginning)],
                None => wanted.token.terms(tenant).collect(),
            };
        self.phrases.iter().flatten().flat_map(terms).collect()
    }

    /// The text around the first match, if the message has every phrase.
    pub fn find(&self, message: &Message) -> Option<Snippet> {
        let text = text::of(message);
        let tokens: Vec<Token> = tokens(&text).collect();
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * tokens.len() as f64 / USUAL_TOKENS);

        let (mut matches, mut relevance) = (Vec::new(), 0.0);
        for phrase in &self.phrases {
            let found: Vec<_> = occurrences(phrase, &tokens, &text).take(snippet::MAX_CHARACTERS).collect();
            let frequency = found.iter().map(|(_, weight)| *weight).reduce(|sum, weight| sum + weight)?;
            relevance += frequency / (frequency + damping);
            matches.extend(found.into_iter().map(|(range, _)| range));
        }
        Snippet::around(&text, matches, relevance)
    }
}

fn phrase(piece: &str, is_quoted: bool) -> Vec<Wanted> {
    let tokens: Vec<Token> = tokens(piece).collect();
    let count = tokens.len();

    let wanted = |(index, token): (usize, Token)| {
        let (is_first, is_last, mut folded) = (index == 0, index + 1 == count, String::new());
        fold(&piece[token.range.clone()], &mut folded);
        let is_partial = !is_quoted
            && token.is_word
            && (is_first || is_last)
            && words::beginnings(&folded).next().is_some();
        Wanted { token, partial: is_partial.then_some(folded), is_first, is_last }
    };
    tokens.into_iter().enumerate().map(wanted).collect()
}

impl Wanted {
    /// What it is worth that a token of `text` matches, if it does.
    fn weight(&self, token: &Token, text: &str) -> Option<f64> {
        if self.token.matches(token) {
            return Some(1.0);
        }

        let word = self.partial.as_ref().filter(|_| token.is_word)?;
        let mut tails =
            words::tails(&text[token.range.clone()]).take(if self.is_first { usize::MAX } else { 1 });
        tails
            .any(|tail| if self.is_last { tail.starts_with(word) } else { tail == *word })
            .then_some(PARTIAL_WEIGHT)
    }
}

fn occurrences(phrase: &[Wanted], tokens: &[Token], text: &str) -> impl Iterator<Item = (Range<usize>, f64)> {
    tokens.windows(phrase.len()).filter_map(move |window| {
        let weights = phrase.iter().zip(window).map(|(wanted, token)| wanted.weight(token, text));
        let weight = weights.product::<Option<f64>>()?;
        Some((window.first()?.range.start..window.last()?.range.end, weight))
    })
}
