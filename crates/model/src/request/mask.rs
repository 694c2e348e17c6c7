//! Where secrets stood in a conversation, so that they can be masked again by a reader who knows none.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use turnlog_proto::v1::artifact::Location;
use turnlog_redact::replace;

use crate::conversation::{Conversation, EntryBody, Output, Piece};

/// The secrets in one text of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Masks {
    text_index: usize,
    ranges: Vec<Range<usize>>,
}

/// Notes the ranges that `secrets_in` finds in each text. The conversation is left as it is.
pub fn find(conversation: &mut Conversation, secrets_in: impl Fn(&str) -> Vec<Range<usize>>) -> Vec<Masks> {
    let mut found = Vec::new();
    edit_texts(conversation, |text_index, text| {
        let ranges = secrets_in(text);
        found.extend((!ranges.is_empty()).then_some(Masks { text_index, ranges }));
        None
    });
    found
}

pub(crate) fn apply(conversation: &mut Conversation, masks: &[Masks]) {
    let mut masks = masks.iter().peekable();
    edit_texts(conversation, |index, text| {
        masks.next_if(|masks| masks.text_index == index).map(|masks| replace(text, masks.ranges.clone()))
    });
}

/// Offers each text with its index, those of text files too, and keeps what `edit` gives in its place.
///
/// Reasoning is left alone, since it is signed. Recipes in old logs rely on this order.
pub(crate) fn edit_texts(
    conversation: &mut Conversation,
    mut edit: impl FnMut(usize, &str) -> Option<String>,
) {
    let mut count = 0;
    let mut offer = |text: &str| {
        count += 1;
        edit(count - 1, text)
    };

    for text in conversation.instructions.iter_mut().chain(&mut conversation.summary) {
        edit_string(text, &mut offer);
    }
    for entry in &mut conversation.entries {
        match &mut entry.body {
            EntryBody::Note(text) => edit_string(text, &mut offer),
            EntryBody::Assistant(outputs) => {
                outputs.iter_mut().filter_map(words).for_each(|text| edit_string(text, &mut offer));
            }
            EntryBody::User(_) => {}
        }
        entry.pieces_mut().into_iter().for_each(|piece| edit_piece(piece, &mut offer));
    }
}

fn words(output: &mut Output) -> Option<&mut String> {
    match output {
        Output::Text { text, .. } => Some(text),
        Output::Call(call) => Some(&mut call.arguments),
        Output::Reasoning { .. } => None,
    }
}

fn edit_string(text: &mut String, edit: &mut impl FnMut(&str) -> Option<String>) {
    if let Some(edited) = edit(text) {
        *text = edited;
    }
}

fn edit_piece(piece: &mut Piece, edit: &mut impl FnMut(&str) -> Option<String>) {
    match piece {
        Piece::Text(text) => edit_string(text, edit),
        Piece::File(file) => match &mut file.location {
            Some(Location::Content(bytes)) if !file.media_type.starts_with("image/") => {
                if let Some(edited) = edit(&String::from_utf8_lossy(bytes)) {
                    *bytes = edited.into();
                }
            }
            // A file that is only named has not been loaded, and has its index all the same.
            Some(Location::BlobId(_)) if !file.media_type.starts_with("image/") => drop(edit("")),
            Some(Location::Uri(uri)) if !uri.starts_with("data:") => edit_string(uri, edit),
            _ => {}
        },
    }
}
