//! A run as it happens, on standard error: `tail`'s transcript, less what the command says in its own way.

use anyhow::Result;
use turnlog_client::v1::Event;
use turnlog_client::v1::event::Body;

use crate::display::transcript::Transcript;
use crate::output;

#[derive(Default)]
pub struct Screen {
    /// Show the user's message too, which was not typed here.
    pub shows_message: bool,
    prints_events: bool,
    transcript: Transcript,
    /// An error that may be about to fail the run, which would tell it a second time.
    held_error: Option<Event>,
    is_retrying: bool,
}

impl Screen {
    pub fn new(prints_events: bool) -> Screen {
        Screen { prints_events, ..Screen::default() }
    }

    pub fn show(&mut self, event: &Event) -> Result<()> {
        match &event.body {
            _ if self.prints_events => return output::json(event),
            Some(Body::ErrorNoted(note)) => match &note.error {
                // The runner gives details only when it means to try again, which may take minutes.
                Some(error) if !error.detail.is_empty() => {
                    if !std::mem::replace(&mut self.is_retrying, true) {
                        self.write(event);
                    }
                }
                _ => {
                    self.release_error();
                    self.held_error = Some(event.clone());
                }
            },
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

    fn release_error(&mut self) {
        if let Some(event) = self.held_error.take() {
            self.write(&event);
        }
    }

    fn write(&mut self, event: &Event) {
        output::progress(self.transcript.show(event));
    }
}
