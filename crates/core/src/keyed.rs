//! Ids that follow from a retry key, so that a retry names what its first try made.
//!
//! A key may be as long as an id, so they hold its hash. Two keys need only differ within one session.

use std::collections::BTreeSet;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Feedback, InputQueued};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// The run that the message with this key starts.
pub fn run_id(key: &str) -> String {
    format!("run-{:016x}", xxh3_64(key.as_bytes()))
}

/// What an event is for, which lets one key serve several commands.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// Queuing a message.
    Input,
    /// Giving the session to a message's agent.
    Agent,
    /// Withdrawing a message.
    Withdraw,
    /// Claiming a tool call.
    Claim,
    /// Clearing the context.
    Clear,
    /// Taking back runs or items.
    Rewind,
    /// Making the session anew from an input.
    Replace,
    /// Creating the session for an end user, by their token.
    EndUser,
    /// Creating the session, by a token that names no end user.
    Create,
    /// Giving a new session its end user and labels.
    Describe,
    /// Changing the title or labels.
    Update,
    /// Giving feedback.
    Feedback,
}

/// The event that a command makes. Logs hold these ids, so their form is fixed.
pub fn event_id(purpose: Purpose, key: &str) -> String {
    hashed_event_id(purpose, xxh3_64(key.as_bytes()))
}

/// The first and the last id, in the order of their bytes, that [`event_id`] gives for this purpose.
pub fn event_id_range(purpose: Purpose) -> (String, String) {
    (hashed_event_id(purpose, 0), hashed_event_id(purpose, u64::MAX))
}

fn hashed_event_id(purpose: Purpose, hash: u64) -> String {
    let purpose = match purpose {
        Purpose::Input => "input",
        Purpose::Agent => "agent",
        Purpose::Withdraw => "withdraw",
        Purpose::Claim => "claim",
        Purpose::Clear => "clear",
        Purpose::Rewind => "rewind",
        Purpose::Replace => "replace",
        Purpose::EndUser => "end-user",
        Purpose::Create => "create",
        Purpose::Describe => "describe",
        Purpose::Update => "update",
        Purpose::Feedback => "feedback",
    };
    format!("turnlog:{purpose}:{hash:016x}")
}

/// The entries by which an event is found without a replay: its own id if it belongs to no run, and one for each of a
/// page's messages in it.
pub fn index_ids(event: &Event) -> impl Iterator<Item = String> {
    let of_pages: BTreeSet<String> = (event.client_messages().iter())
        .map(|message| format!("{}{:016x}", client_message_prefix(&message.id), event.seq))
        .collect();
    let of_feedback = match &event.body {
        Some(Body::FeedbackGiven(feedback)) => {
            Some(format!("{}{:016x}", feedback_prefixes(feedback).1, event.seq))
        }
        _ => None,
    };
    event.run_id.is_empty().then(|| event.event_id.clone()).into_iter().chain(of_pages).chain(of_feedback)
}

/// How the entries begin for all feedback on a run, and for that of one name and actor.
pub fn feedback_prefixes(feedback: &Feedback) -> (String, String) {
    let of_run = format!("\u{2}{:032x}:", xxh3_128(feedback.run_id.as_bytes()));
    let whose =
        Feedback { name: feedback.name.clone(), actor: feedback.actor.clone(), ..Feedback::default() };
    let own = format!("{of_run}{:032x}:", xxh3_128(&prost::Message::encode_to_vec(&whose)));
    (of_run, own)
}

/// How the entries for all versions of a page's message begin. No event's id has a control character.
pub fn client_message_prefix(id: &str) -> String {
    format!("\u{1}{:032x}:", xxh3_128(id.as_bytes()))
}

/// The event that queues a message, whose key is its `input_id`.
pub fn input_event(mut input: InputQueued) -> Event {
    input.assignment.get_or_insert_default().run_id = run_id(&input.input_id);
    Event::new(event_id(Purpose::Input, &input.input_id), "", Body::InputQueued(input))
}
