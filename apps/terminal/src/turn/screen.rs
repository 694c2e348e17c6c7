//! A run as it happens, on standard error: `tail`'s transcript, less what the command says in its own way.

use anyhow::Result;
use turnlog_client::v1::Event;
use turnlog_client::v1::event::Body;
use turnlog_command_line::output;

use crate::transcript::Printer;

const LONG_WAIT_MS: u64 = 2_000;

#[derive(Default)]
pub struct RunDisplay {
    /// Show the user's message too, which was not typed here.
    pub shows_message: bool,
    prints_events: bool,
    transcript: Printer,
    /// An error that may be about to fail the run, which would tell it a second time.
    held_error: Option<Event>,
    is_retrying: bool,
}

impl RunDisplay {
    pub fn new(prints_events: bool) -> RunDisplay {
        RunDisplay { prints_events, ..RunDisplay::default() }
    }

    pub fn show(&mut self, event: &Event) -> Result<()> {
        match &event.body {
            _ if self.prints_events => return output::json(event),
            Some(Body::ErrorNoted(_)) => self.note_error(event),
            Some(Body::RunCompleted(_)) => self.release_error(),
            // The person knows their own message, and a call has its own lines for what it asks and gets.
            Some(Body::ItemStarted(start)) if !start.input_id.is_empty() && !self.shows_message => {}
            Some(Body::InteractionRequested(_) | Body::InteractionResolved(_)) => {}
            Some(Body::ItemFailed(_) | Body::RunFailed(_) | Body::RunCanceled(_)) => {}
            Some(Body::RunInterrupted(_) | Body::InputWithdrawn(_)) => {}
            body => {
                self.is_retrying &= !matches!(body, Some(Body::UsageReported(_)));
                self.release_error();
                self.write(event);
            }
        }
        Ok(())
    }

    /// Puts the cursor at the start of a line.
    pub fn end_line(&mut self) {
        output::progress(self.transcript.end_line());
    }

    /// Of a series of retries only the first is told: once it is made, or at once if it is long in coming.
    fn note_error(&mut self, event: &Event) {
        let wait_ms = retry_in_ms(event);
        if wait_ms.is_some() && std::mem::replace(&mut self.is_retrying, true) {
            return;
        }

        self.release_error();
        self.held_error = Some(event.clone());
        if wait_ms > Some(LONG_WAIT_MS) {
            self.release_error();
        }
    }

    fn release_error(&mut self) {
        match self.held_error.take() {
            Some(event) if retry_in_ms(&event).is_some() => {
                output::progress(self.transcript.show_retry(&event))
            }
            Some(event) => self.write(&event),
            None => {}
        }
    }

    fn write(&mut self, event: &Event) {
        output::progress(self.transcript.show(event));
    }
}

/// How long the runner waits after an error that may pass. It says so even when it has no attempt left.
fn retry_in_ms(event: &Event) -> Option<u64> {
    let Some(Body::ErrorNoted(note)) = &event.body else { return None };
    serde_json::from_str::<serde_json::Value>(&note.error.as_ref()?.detail).ok()?["retry_in_ms"].as_u64()
}
