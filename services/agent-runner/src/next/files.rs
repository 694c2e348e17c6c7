//! Which files a request does without when it is too large: the oldest first, a half at a time.

use turnlog_model::request::Edits;
use turnlog_model::{Conversation, Piece};
use turnlog_proto::v1::artifact::Location;

/// The files whose bytes are in a conversation, oldest first.
pub(super) struct Files(Vec<File>);

struct File {
    /// The seq of its entry, and its number among that entry's files, from 1.
    place: (u64, usize),
    bytes: usize,
}

impl Files {
    pub fn of(conversation: &mut Conversation) -> Files {
        let mut files = Vec::new();
        for entry in &mut conversation.entries {
            let seq = entry.seq;
            let sizes = entry.pieces_mut().into_iter().filter_map(|piece| file_bytes(piece));
            files.extend((1..).zip(sizes).map(|(number, bytes)| File { place: (seq, number), bytes }));
        }

        files.retain(|file| file.bytes > 0);
        Files(files)
    }

    /// The edits with which half of the bytes that `edits` left go, if it left any. The newest file goes last,
    /// and alone.
    pub fn halve(&self, edits: Edits) -> Option<Edits> {
        let last_named = (edits.files_before_seq, edits.further_file_count);
        let shown: Vec<&File> = self.0.iter().filter(|file| file.place > last_named).collect();
        let total_bytes: usize = shown.iter().map(|file| file.bytes).sum();

        let mut gone_bytes = 0;
        let middle = shown.iter().position(|file| {
            gone_bytes += file.bytes;
            2 * gone_bytes >= total_bytes
        })?;

        let (files_before_seq, further_file_count) = shown[middle.min(shown.len().saturating_sub(2))].place;
        Some(Edits { files_before_seq, further_file_count, ..edits })
    }
}

fn file_bytes(piece: &Piece) -> Option<usize> {
    let Piece::File(file) = piece else { return None };
    Some(match &file.location {
        Some(Location::Content(bytes)) => bytes.len(),
        Some(Location::Uri(uri)) if uri.starts_with("data:") => uri.len(),
        _ => 0,
    })
}

#[cfg(test)]
mod tests {
    use std::iter::successors;

    use turnlog_model::{Entry, EntryBody};
    use turnlog_proto::v1::Artifact;

    use super::*;

    /// The sizes of the files that stay after each halving, of messages with files of these sizes.
    fn halvings(messages: &[&[usize]]) -> Vec<Vec<usize>> {
        let file = |bytes: &usize| {
            let location = Some(Location::Content(vec![0; *bytes].into()));
            Piece::File(Artifact { location, ..Artifact::default() })
        };
        let entries = (1..).zip(messages).map(|(seq, sizes)| {
            let body = EntryBody::User(sizes.iter().map(file).collect());
            Entry { seq, last_seq: seq, run_id: String::new(), body }
        });
        let mut whole = Conversation { entries: entries.collect(), ..Conversation::default() };
        let files = Files::of(&mut whole);

        let staying = |edits: Edits| {
            let mut conversation = whole.clone();
            conversation.elide_files(edits.files_before_seq, edits.further_file_count);
            Files::of(&mut conversation).0.iter().map(|file| file.bytes).collect()
        };
        successors(files.halve(Edits::default()), |edits| files.halve(*edits)).map(staying).collect()
    }

    #[test]
    fn the_oldest_files_go_first_whatever_message_they_are_in() {
        let expected = [vec![63, 64], vec![64], vec![]];
        assert_eq!(halvings(&[&[60, 61, 62, 63, 64]]), expected);
        assert_eq!(halvings(&[&[60], &[], &[61, 0, 62, 63], &[64]]), expected);
    }

    #[test]
    fn the_newest_file_is_tried_alone_however_large_it_is() {
        assert_eq!(halvings(&[&[1, 2, 90]]), [vec![90], vec![]]);
    }
}
