//! Naming a new session after its first message.

use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, Part, SendMessageRequest, SessionUpdated};

use crate::display::text::clip;

/// The console uses the same one.
pub const EVENT_ID: &str = "first-message-title";
const COLUMNS: usize = 60;
/// Only the event that names its agent comes before the message that creates a session.
const FIRST_MESSAGE_SEQ: u64 = 2;

/// Gives the title if the message at `seq` began a session that has none. This is safe to repeat.
pub(super) async fn give(client: &Client, message: &SendMessageRequest, seq: u64) {
    if seq > FIRST_MESSAGE_SEQ
        || client.get_session(&message.session_id).await.is_ok_and(|session| !session.title.is_empty())
    {
        return;
    }

    let title = clip(message.parts.first().map_or("", Part::payload), COLUMNS);
    let update = SessionUpdated { title: Some(title), ..Default::default() };

    // The message has been taken, and its answer matters more than a title.
    let _ =
        client.append(&message.session_id, [Event::new(EVENT_ID, "", Body::SessionUpdated(update))]).await;
}
