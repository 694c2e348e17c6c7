//! The entries by which an event is found without a replay.
//!
//! One is the event's own id, if it belongs to no run. Each other kind begins with a control character of its own, which
//! no id has, and ends with the event's seq, so that those with one prefix lie together in order.

use std::collections::BTreeSet;

use prost::Message;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Feedback};
use xxhash_rust::xxh3::xxh3_128;

/// How the entry for a rewind begins.
pub const REWINDS: &str = "\u{3}";
/// How the entry for kept lines begins.
pub const LINES: &str = "\u{4}";
const CLEARS: char = '!';

/// All entries of an event.
pub fn entries(event: &Event) -> impl Iterator<Item = String> {
    let mut prefixes: BTreeSet<String> =
        event.client_messages().iter().map(|message| client_message_prefix(&message.id)).collect();

    match &event.body {
        Some(Body::FeedbackGiven(feedback)) => prefixes.extend([feedback_prefixes(feedback).1]),
        Some(Body::Rewound(_)) => prefixes.extend([REWINDS.to_owned()]),
        Some(Body::LinesKept(lines)) => {
            let mark = if lines.clears { CLEARS } else { ':' };
            prefixes.extend([format!("{LINES}{}{LINES}{mark}", lines.transcript)]);
        }
        Some(Body::ItemStarted(item)) => {
            prefixes.extend(item.client_messages.iter().map(|message| item_prefix(&message.id)));
        }
        _ => {}
    }

    let seq = event.seq;
    let own = event.run_id.is_empty().then(|| event.event_id.clone());
    own.into_iter().chain(prefixes.into_iter().map(move |prefix| format!("{prefix}{seq:016x}")))
}

/// How the entries for all versions of a page's message begin.
pub fn client_message_prefix(id: &str) -> String {
    format!("\u{1}{:032x}:", xxh3_128(id.as_bytes()))
}

/// How the entries begin for all feedback on a run, and for that of one name and actor.
pub fn feedback_prefixes(feedback: &Feedback) -> (String, String) {
    let of_run = format!("\u{2}{:032x}:", xxh3_128(feedback.run_id.as_bytes()));
    let whose =
        Feedback { name: feedback.name.clone(), actor: feedback.actor.clone(), ..Feedback::default() };
    let own = format!("{of_run}{:032x}:", xxh3_128(&whose.encode_to_vec()));
    (of_run, own)
}

/// The transcript of an entry for kept lines, and whether they clear it.
pub fn read_lines_entry(entry: &str) -> Option<(&str, bool)> {
    let (transcript, rest) = entry.strip_prefix(LINES)?.split_once(LINES)?;
    Some((transcript, rest.starts_with(CLEARS)))
}

/// How the entries begin for the items that a client knows by this id.
pub fn item_prefix(id: &str) -> String {
    format!("\u{5}{:032x}:", xxh3_128(id.as_bytes()))
}
