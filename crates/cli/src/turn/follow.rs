//! One message and its run, from the sending to the ending.

use std::collections::VecDeque;

use anyhow::{Context, Result, anyhow};
use futures::future::{Fuse, FusedFuture, LocalBoxFuture};
use futures::{FutureExt, StreamExt, TryStreamExt};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    CancelRequest, Event, RunCompleted, SendMessageRequest, SendMessageResponse, WithdrawMessageRequest,
};
use turnlog_client::{Client, Stream};
use turnlog_core::Reason;

use super::answer::Answer;
use super::attendant::{Attendant, Request};
use super::screen::Screen;
use super::{Outcome, insist, unclaimed};
use crate::display::entry::describe_error;
use crate::display::text::joined;
use crate::output;

/// How a run completed, or why it did not.
type Ending = Result<RunCompleted>;

/// The futures of its methods may be dropped at any point, and lose no event.
pub struct Turn<'a> {
    client: &'a Client,
    message: SendMessageRequest,
    sending: Sending,
    screen: Screen,
    answer: Answer,
}

enum Sending {
    Unconfirmed,
    Refused,
    Stored(SendMessageResponse, Stream<Event>),
}

impl<'a> Turn<'a> {
    pub fn new(client: &'a Client, message: SendMessageRequest, prints_events: bool) -> Turn<'a> {
        let screen = Screen::new(prints_events);
        Turn { client, message, sending: Sending::Unconfirmed, screen, answer: Answer::default() }
    }

    /// Follows the run to its end. An error means that it could not, and the run may go on.
    ///
    /// Requests are attended to in order, while the log is still read. So a command is killed, and a question is
    /// dropped, as soon as the run is canceled or somebody else answers.
    pub async fn follow(&mut self, attendant: Option<&Attendant>) -> Result<Ending> {
        let sent = self.send().await?;
        let mut requests: VecDeque<Request> = VecDeque::new();
        let mut work: Fuse<LocalBoxFuture<Result<()>>> = Fuse::terminated();
        let (client, session_id) = (self.client, self.message.session_id.clone());
        let mut may_be_unclaimed = true;

        loop {
            if let (true, Some(request), Some(attendant)) =
                (work.is_terminated(), requests.front(), attendant)
            {
                self.screen.end_line();
                work = attendant.attend(request.clone()).boxed_local().fuse();
            }

            let event = tokio::select! {
                event = self.next_event() => event?,
                done = &mut work => {
                    requests.pop_front();
                    done?;
                    continue;
                }
                // Each event starts this anew, so only a silent run is asked about.
                () = unclaimed::report(client, &session_id, &sent.run_id), if may_be_unclaimed => {
                    may_be_unclaimed = false;
                    continue;
                }
            };
            if !concerns(&event, &sent) {
                continue;
            }

            self.answer.apply(&event);
            self.screen.show(&event)?;
            if let Some(ending) = ending(&event) {
                return Ok(ending);
            }

            if requests.front().is_some_and(|request| request.is_resolved_by(&event)) {
                work = Fuse::terminated();
            }
            requests.retain(|request| !request.is_resolved_by(&event));
            requests.extend(Request::of(event));
        }
    }

    /// Withdraws the message, or cancels its run and takes in what it had said by then.
    pub async fn stop(&mut self, reason: String) -> Result<()> {
        if matches!(self.sending, Sending::Refused) {
            return Ok(());
        }
        // Only the answer to the same message again tells whether the first one arrived.
        let SendMessageResponse { input_id, run_id, .. } = self.send().await?;
        let (client, session_id) = (self.client, self.message.session_id.clone());

        let withdrawal = WithdrawMessageRequest { session_id: session_id.clone(), input_id };
        match insist(|| async { client.control().withdraw_message(withdrawal.clone()).await }).await {
            Err(error) if error.reason() == Some(Reason::InputNotQueued.name()) => {}
            withdrawn => return Ok(withdrawn.map(drop)?),
        }

        let reason = turnlog_tools::output::cut(&reason, 1_024);
        let cancel = CancelRequest { session_id, run_id, reason, discard: false };
        insist(|| async { client.control().cancel(cancel.clone()).await }).await?;

        // The run has stopped, whether or not its last words can be read.
        let _ = self.follow(None).await;
        Ok(())
    }

    pub fn finish(mut self, ending: Ending) -> Outcome {
        self.screen.end_line();
        Outcome { answer: self.answer.text(), said: self.answer.all_text(), ending }
    }

    async fn send(&mut self) -> Result<SendMessageResponse> {
        if let Sending::Stored(sent, _) = &self.sending {
            return Ok(sent.clone());
        }

        let (client, message) = (self.client, &self.message);
        let sent = insist(|| async { client.control().send_message(message.clone()).await }).await;
        let sent = sent.inspect_err(|_| self.sending = Sending::Refused)?;
        if sent.queued {
            output::note("The session is busy, so the message waits for its turn.");
        }

        let filler = client.clone();
        let events = client.subscribe(&message.session_id, sent.seq).and_then(move |event| {
            let client = filler.clone();
            async move { client.fill_event(event).await }
        });
        self.sending = Sending::Stored(sent.clone(), events.boxed());
        Ok(sent)
    }

    async fn next_event(&mut self) -> Result<Event> {
        let event = match &mut self.sending {
            Sending::Stored(_, events) => events.try_next().await?,
            _ => None,
        };
        event.context("the session has ended")
    }
}

fn concerns(event: &Event, sent: &SendMessageResponse) -> bool {
    match &event.body {
        Some(Body::InputWithdrawn(input)) => input.input_id == sent.input_id,
        _ => event.run_id == sent.run_id,
    }
}

fn ending(event: &Event) -> Option<Ending> {
    let failure = match event.body.as_ref()? {
        Body::RunCompleted(completed) => return Some(Ok(completed.clone())),
        Body::RunFailed(failed) => failed.error.as_ref().map_or("the run failed".to_owned(), describe_error),
        Body::RunCanceled(canceled) => joined(": ", ["the run was canceled", &canceled.reason]),
        // A run that pauses for an interaction resumes with the answer to it.
        Body::RunInterrupted(pause) if pause.interaction_id.is_empty() => {
            joined(": ", ["the run was interrupted", &pause.reason])
        }
        Body::InputWithdrawn(_) => "the message was withdrawn".to_owned(),
        _ => return None,
    };
    Some(Err(anyhow!(failure)))
}
