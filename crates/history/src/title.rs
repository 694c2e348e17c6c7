//! A session's title: one that was set, or else one that its model suggested, or else its first message's words.

use turnlog_core::printable;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, Message, MessageKind, Role, Session, TitleSource};

const MAX_CHARACTERS: usize = 80;
/// How much of a text is looked through for its first words.
const SCANNED_BYTES: usize = 4_096;

/// The beginning of a text, as one line that fits a list.
pub fn as_title(text: &str) -> String {
    let text = text.trim_start();
    let text = printable(&text[..text.floor_char_boundary(SCANNED_BYTES)]);
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");

    if line.chars().count() <= MAX_CHARACTERS {
        return line;
    }
    format!("{}…", line.chars().take(MAX_CHARACTERS - 1).collect::<String>().trim_end())
}

/// `message` is the one that the event is about, and `title_seq` the first message's seq.
pub(crate) fn apply(session: &mut Session, title_seq: &mut u64, event: &Event, message: Option<&Message>) {
    let source = session.title_source();
    let (title, source) = match &event.body {
        Some(Body::SessionUpdated(update)) if update.title.is_some() => {
            (update.title().to_owned(), TitleSource::Stated)
        }
        _ if source == TitleSource::Stated => return,
        Some(Body::SessionUpdated(update)) if !update.suggested_title.is_empty() => {
            (update.suggested_title.clone(), TitleSource::Suggested)
        }
        // Words that were taken back must not live on in the list.
        Some(Body::Rewound(rewound))
            if rewound.takes_run(*title_seq) || rewound.item_seqs().any(|seq| seq == *title_seq) =>
        {
            (String::new(), TitleSource::Unspecified)
        }
        _ => {
            let is_first = |message: &&Message| match source {
                TitleSource::FirstMessage => message.seq == *title_seq,
                _ => source == TitleSource::Unspecified,
            };
            let Some((seq, words)) = message.filter(is_first).and_then(words) else { return };
            *title_seq = seq;
            (words, TitleSource::FirstMessage)
        }
    };
    (session.title, session.title_source) = (title, source.into());
}

/// The seq of a user's message, and its first words or else its first file's name.
fn words(message: &Message) -> Option<(u64, String)> {
    let is_prompt = (message.role(), message.kind()) == (Role::User, MessageKind::Message);
    if !is_prompt || !message.scope_id.is_empty() || message.rewind_seq > 0 {
        return None;
    }

    let contents = || message.parts.iter().filter_map(|part| part.content.as_ref());
    let texts =
        contents().filter_map(|content| if let Content::Text(text) = content { Some(text) } else { None });
    let names = contents()
        .filter_map(|content| if let Content::Artifact(file) = content { Some(&file.name) } else { None });
    texts
        .chain(names)
        .map(|text| as_title(text))
        .find(|title| !title.is_empty())
        .map(|title| (message.seq, title))
}
