//! The stretch of a text that shows why it was found.

use std::ops::Range;

use turnlog_proto::v1::TextRange;

pub(super) const MAX_CHARACTERS: usize = 160;
/// How many of them may come before the first match.
const LEADING_CHARACTERS: usize = 40;

/// What a search shows of a message.
pub struct Snippet {
    /// The stretch, with an ellipsis where it was cut.
    pub text: String,
    /// Where the query matches in it, in order.
    pub matches: Vec<TextRange>,
    /// How well the whole message matches. It means something only beside that of another, for the same query.
    pub relevance: f64,
}

impl Snippet {
    /// The text around the first of `matches`, which may overlap and come in any order.
    pub(super) fn around(text: &str, mut matches: Vec<Range<usize>>, relevance: f64) -> Option<Snippet> {
        matches.sort_by_key(|found| found.start);
        matches.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });

        let before = text[..matches.first()?.start].char_indices();
        let start = before.rev().nth(LEADING_CHARACTERS - 1).map_or(0, |(start, _)| start);
        let end =
            text[start..].char_indices().nth(MAX_CHARACTERS).map_or(text.len(), |(size, _)| start + size);

        let ellipsis = |is_cut| if is_cut { "…" } else { "" };
        let (opening, closing) = (ellipsis(start > 0), ellipsis(end < text.len()));
        let within = |found: &Range<usize>| TextRange {
            start_bytes: (opening.len() + found.start - start) as u32,
            end_bytes: (opening.len() + found.end.min(end) - start) as u32,
        };
        let matches = matches.iter().take_while(|found| found.start < end).map(within).collect();
        Some(Snippet { text: [opening, &text[start..end], closing].concat(), matches, relevance })
    }
}
