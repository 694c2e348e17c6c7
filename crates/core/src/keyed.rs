//! Ids that follow from a retry key, so that a retry names what its first try made.
//!
//! A key may be as long as an id, so they hold its hash. Two keys need only differ within one session.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, InputQueued};
use xxhash_rust::xxh3::xxh3_64;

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
    /// Keeping lines of a transcript.
    Lines,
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
        Purpose::Lines => "lines",
    };
    format!("turnlog:{purpose}:{hash:016x}")
}

/// The event that queues a message, whose key is its `input_id`.
pub fn input_event(mut input: InputQueued) -> Event {
    input.assignment.get_or_insert_default().run_id = run_id(&input.input_id);
    Event::new(event_id(Purpose::Input, &input.input_id), "", Body::InputQueued(input))
}
