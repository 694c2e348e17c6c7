//! What is left to do of a run that an earlier bridge began. Its process cannot be joined, but its transcript
//! tells whether the prompt was taken, and how far the answer got.

use std::fs::File;
use std::time::Duration;

use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, ItemCompleted, ItemKind, ItemStarted, Part, Role};

use super::home::Home;
use super::reconcile::{self, LoggedRun};
use crate::{BridgedRun, Stop};

/// What the model is told in place of a prompt that it has already had.
pub const REMINDER: &str = "Your process was restarted in the middle of this turn. Go on from where you stopped. \
    A tool call that was cut short may have taken effect, so check before you repeat one.";

const LOCK_POLL: Duration = Duration::from_millis(100);

pub enum Remainder {
    /// The prompt never reached Claude Code.
    Everything,
    /// The turn was cut short in this native session.
    TheRest(String),
    Nothing,
}

/// Waits until no earlier process works on the run. The run's idle timeout bounds the wait.
pub async fn lock(home: &Home, turn: &mut BridgedRun) -> Result<File, Stop> {
    loop {
        if let Some(lock) = home.try_lock().map_err(unusable)? {
            return Ok(lock);
        }
        if let Ok(request) = tokio::time::timeout(LOCK_POLL, turn.request()).await {
            request?;
        }
    }
}

/// Writes what the transcript has and the log lacks.
pub async fn reconcile(home: &Home, turn: &mut BridgedRun) -> Result<Remainder, Stop> {
    let references = turn.references.clone();
    let message_ids: Vec<_> =
        references.iter().filter_map(|known| known.native_message_id.as_deref()).collect();
    let Some(last) = references.last() else { return Ok(Remainder::Everything) };

    // A new native session takes the id of its first message.
    let session_id = last.native_session_id.clone().or(last.native_message_id.clone()).unwrap_or_default();
    let transcript = match home.transcript(&session_id).map_err(unusable)? {
        Some(path) => reconcile::read_turn(&path, &message_ids).await.map_err(unusable)?,
        None => None,
    };
    let Some(transcript) = transcript else {
        let has_begun = message_ids.len() < references.len();
        return if has_begun {
            Err(lost("its transcript lacks the turn"))
        } else {
            Ok(Remainder::Everything)
        };
    };

    turn.commit(&last.input_id, Some(&session_id), None).await?;
    let events = LoggedRun::of(&turn.job).await?.catch_up(transcript);
    turn.write(events).await?;
    Ok(if turn.has_ended { Remainder::Nothing } else { Remainder::TheRest(session_id) })
}

/// The reminder as an item, so that the log shows all that the model was told.
pub fn reminder(message_id: &str, run_id: &str) -> [Event; 2] {
    let item = ItemStarted {
        item_id: message_id.to_owned(),
        kind: ItemKind::Message.into(),
        role: Role::System.into(),
        parts: vec![Part::text("", REMINDER)],
        ..ItemStarted::default()
    };
    let completed = ItemCompleted { item_id: message_id.to_owned(), ..ItemCompleted::default() };
    [("start", Body::ItemStarted(item)), ("end", Body::ItemCompleted(completed))]
        .map(|(step, body)| Event::new(format!("{message_id}:{step}"), run_id, body))
}

pub fn lost(cause: &str) -> Stop {
    let message = format!(
        "a bridge stopped in mid-turn, and {cause}; the prompt is not sent again, since its tools may have run"
    );
    Stop::failed("turn_lost", message)
}

pub fn unusable(error: impl std::fmt::Display) -> Stop {
    Stop::backend_failed(format!("cannot use Claude Code's folder: {error}"))
}
