//! One run, from its beginning to its ending.

use std::collections::VecDeque;

use anyhow::{Result, anyhow};
use futures::FutureExt;
use futures::future::{Fuse, FusedFuture, LocalBoxFuture};
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{CancelRequest, Event, RunCompleted, WithdrawMessageRequest};
use turnlog_command_line::display::entry::describe_error;
use turnlog_command_line::display::text::joined;
use turnlog_command_line::output;
use turnlog_core::Reason;
use turnlog_model::{Conversation, ModelHistory};

use super::attendant::{Attendant, PendingRequest};
use super::opening::{Opening, RunEvents};
use super::screen::RunDisplay;
use super::{Interrupted, Outcome, answer, unclaimed, with_retries};

const LEFT_OUT: &str = "the message is left out of the model's history";

/// How a run completed, or why it did not.
type Ending = Result<RunCompleted>;

/// The futures of its methods may be dropped at any point, and lose no event.
pub struct FollowedRun<'a> {
    client: &'a Client,
    opening: Opening,
    is_refused: bool,
    feed: Option<RunEvents>,
    screen: RunDisplay,
    /// The items that the run gave as its output.
    output_ids: Vec<String>,
    /// What the run adds to the model's history.
    history: ModelHistory,
    has_ended: bool,
}

impl<'a> FollowedRun<'a> {
    pub fn new(client: &'a Client, opening: Opening, prints_events: bool) -> FollowedRun<'a> {
        let mut screen = RunDisplay::new(prints_events);
        screen.shows_message = matches!(opening, Opening::Running(_));
        FollowedRun {
            client,
            opening,
            is_refused: false,
            feed: None,
            screen,
            output_ids: Vec::new(),
            history: ModelHistory::default(),
            has_ended: false,
        }
    }

    /// Follows the run to its end. An error means that it could not, and the run may go on.
    ///
    /// Requests are attended to in order, while the log is still read. So a command is killed, and a question is
    /// dropped, as soon as the run is canceled or somebody else answers.
    pub async fn follow(&mut self, attendant: Option<&Attendant>) -> Result<Ending> {
        let mut requests: VecDeque<PendingRequest> = VecDeque::new();
        let mut work: Fuse<LocalBoxFuture<Result<()>>> = Fuse::terminated();
        let client = self.client;
        let RunEvents { session_id, run_id, .. } = self.feed().await?;
        let (session_id, run_id) = (session_id.clone(), run_id.clone());
        let mut may_be_unclaimed = true;

        loop {
            // A request from before this client came may have its answer further on in the log.
            let attendant_now =
                attendant.filter(|_| self.feed.as_ref().is_some_and(RunEvents::has_caught_up));
            if let (true, Some(request), Some(attendant)) =
                (work.is_terminated(), requests.front(), attendant_now)
            {
                self.screen.end_line();
                work = self.attend(attendant, request.clone()).fuse();
            }

            let feed = self.feed().await?;
            let event = tokio::select! {
                event = feed.next(attendant.is_some()) => event?,
                done = &mut work => {
                    requests.pop_front();
                    done?;
                    continue;
                }
                // Each event starts this anew, so only a silent run is asked about. One that waits for this client
                // may be between two workers for a moment, which holds nothing up.
                () = unclaimed::report(client, &session_id, &run_id), if may_be_unclaimed && work.is_terminated() => {
                    may_be_unclaimed = false;
                    continue;
                }
            };
            if !feed.concerns(&event) {
                continue;
            }

            attendant.inspect(|attendant| attendant.notice(&event));
            self.output_ids = answer::output_ids(&event);
            self.history.apply(&event);
            self.has_ended |= event.ends_run();
            self.screen.show(&event)?;
            if let Some(ending) = ending(&event) {
                let is_left_out = self.is_left_out();
                return Ok(
                    ending.map_err(|error| if is_left_out { anyhow!("{error}; {LEFT_OUT}") } else { error })
                );
            }

            if requests.front().is_some_and(|request| request.is_resolved_by(&event)) {
                work = Fuse::terminated();
            }
            requests.retain(|request| !request.is_resolved_by(&event));
            requests.extend(PendingRequest::of(event));
        }
    }

    /// Withdraws the message, or cancels its run and takes in what it had said by then.
    pub async fn stop(&mut self, reason: String) -> Result<()> {
        if self.is_refused {
            return Ok(());
        }
        // Resending with the same idempotency key is the only way to learn whether the message arrived.
        let client = self.client;
        let feed = self.feed().await?;
        let (session_id, run_id) = (feed.session_id.clone(), feed.run_id.clone());

        if let Some(input_id) = feed.input_id.clone() {
            let withdrawal = WithdrawMessageRequest { session_id: session_id.clone(), input_id };
            match with_retries(|| async { client.control().withdraw_message(withdrawal.clone()).await }).await
            {
                Err(error) if error.reason() == Some(Reason::InputNotQueued.name()) => {}
                withdrawn => return Ok(withdrawn.map(drop)?),
            }
        }

        let reason = turnlog_core::cut(&reason, 1_024);
        let cancel = CancelRequest { session_id, run_id, reason, discard: false };
        with_retries(|| async { client.control().cancel(cancel.clone()).await }).await?;

        // The run has stopped, whether or not its last words can be read.
        let _ = self.follow(None).await;
        Ok(())
    }

    pub fn finish(mut self, ending: Ending) -> Outcome {
        self.screen.end_line();
        if ending.as_ref().is_err_and(|error| error.is::<Interrupted>()) && self.is_left_out() {
            output::note(format!("There was no answer yet, so {LEFT_OUT}."));
        }
        let messages = self.history.messages();
        Outcome { answer: answer::text(messages, &self.output_ids), said: answer::all_text(messages), ending }
    }

    /// Whether this client's message came to nothing, so that the model's history is as it was before.
    fn is_left_out(&self) -> bool {
        let is_message = matches!(self.opening, Opening::Message { .. });
        is_message && self.has_ended && self.history.conversation() == Conversation::default()
    }

    /// The run's events. The first call that gets through sets the run going.
    async fn feed(&mut self) -> Result<&mut RunEvents> {
        let feed = match self.feed.take() {
            Some(feed) => feed,
            None => self.opening.open(self.client).await.inspect_err(|_| self.is_refused = true)?,
        };
        Ok(self.feed.insert(feed))
    }

    fn attend<'b>(
        &self,
        attendant: &'b Attendant,
        request: PendingRequest,
    ) -> LocalBoxFuture<'b, Result<()>> {
        if let Opening::Running(run) = &self.opening
            && !attendant.stands_in_for(&request, run.may_work_here)
        {
            output::note("The run waits for the client that began it, or for `turnlog sessions answer`.");
            return async { Ok(()) }.boxed_local();
        }
        attendant.attend(request).boxed_local()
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
