//! Naming a new session after its first message.

use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, GetEventRequest, Part, SendMessageRequest, SessionUpdated};
use turnlog_command_line::display::text::clip;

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

    // The stored message has no secret in it. The one that was sent may, and a part of one would not be masked.
    let request = GetEventRequest { session_id: message.session_id.clone(), seq };
    let Ok(stored) = client.sessions().get_event(request).await else { return };
    let stored = stored.into_inner().event.unwrap_or_default();

    let title = clip(stored.parts().first().map_or("", Part::payload), COLUMNS);
    let update = SessionUpdated { title: Some(title), ..Default::default() };

    // The message has been taken, and its answer matters more than a title.
    let _ =
        client.append(&message.session_id, [Event::new(EVENT_ID, "", Body::SessionUpdated(update))]).await;
}
