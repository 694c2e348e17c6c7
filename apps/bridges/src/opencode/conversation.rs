//! One run, in one of opencode's sessions.
//!
//! A new run, a takeover and a broken connection all take the same path: open the bus, catch up from
//! opencode's history, send what opencode does not have, and follow the bus. The bus is the truth: a call
//! that succeeds says only that opencode has heard it.

use std::collections::VecDeque;
use std::time::Duration;

use futures::StreamExt;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};
use turnlog_client::v1::InteractionResolved;
use turnlog_command_line::output;
use turnlog_sources::OpencodeFollower;

use super::api::{Api, ApiError};
use super::request;
use crate::prompt::{self, AgentSettings};
use crate::turn::UserAction;
use crate::{BridgedRun, Stop, continuation};

const PAUSE: Duration = Duration::from_millis(250);
/// How often opencode's status is asked for, unless a limit calls for more.
const STATUS_PERIOD: Duration = Duration::from_secs(5);
/// How many of the bus's events go into one append, at most.
const BATCH_RECORDS: usize = 256;

pub struct OpencodeRun<'a> {
    api: &'a Api<'a>,
    turn: &'a mut BridgedRun,
    settings: AgentSettings,
    patience: Duration,
    /// The answers that opencode has not yet been given.
    answers: VecDeque<InteractionResolved>,
    unreachable_since: Option<Instant>,
}

impl<'a> OpencodeRun<'a> {
    pub fn new(api: &'a Api, turn: &'a mut BridgedRun, patience: Duration) -> Result<OpencodeRun<'a>, Stop> {
        let settings = AgentSettings::of(turn.job.claimed())?;
        Ok(OpencodeRun { api, turn, settings, patience, answers: VecDeque::new(), unreachable_since: None })
    }

    pub async fn run(mut self) -> Result<(), Stop> {
        let outcome = self.follow_to_end().await;

        // If this does not get through, the session's next run tries again.
        if let (Err(Stop::Ended | Stop::Failed(_)), Some(session_id)) = (&outcome, self.session_id())
            && let Err(trouble) = self.api.abort(&session_id).await
        {
            output::note(format!("opencode was not told to stop: {trouble}"));
        }
        outcome
    }

    fn session_id(&self) -> Option<String> {
        self.turn.references.first()?.native_session_id.clone()
    }

    async fn follow_to_end(&mut self) -> Result<(), Stop> {
        loop {
            let cause = match self.follow().await {
                Ok(()) => return Ok(()),
                Err(ApiError::Unreachable(cause)) => cause,
                Err(ApiError::Stop(stop)) => return Err(stop),
                Err(refusal) => return Err(Stop::backend_failed(refusal.to_string())),
            };
            if self.unreachable_since.get_or_insert_with(Instant::now).elapsed() >= self.patience {
                return Err(Stop::failed(
                    "backend_unreachable",
                    format!("opencode is out of reach: {cause}"),
                ));
            }

            if let Ok(request) = tokio::time::timeout(PAUSE, self.turn.request()).await {
                self.accept(request?).await?;
            }
        }
    }

    /// Follows the run for as long as one connection lasts.
    async fn follow(&mut self) -> Result<(), ApiError> {
        let mut bus = self.api.subscribe().await?.ready_chunks(BATCH_RECORDS);
        let (session_id, mut follower) = self.catch_up().await?;
        let mut sent_count = 0;

        let period = self.status_period();
        let mut ticks = interval_at(Instant::now() + period, period);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut busy_at = Instant::now();

        while !self.turn.has_ended {
            while sent_count < self.turn.inputs.len() {
                self.send_input(sent_count, &session_id, &mut follower).await?;
                (sent_count, busy_at) = (sent_count + 1, Instant::now());
            }
            self.send_answers().await?;
            self.unreachable_since = None;

            tokio::select! {
                biased;
                request = self.turn.request() => self.accept(request?).await?,
                _ = ticks.tick() => self.check_life(&session_id, &mut busy_at, &mut follower).await?,
                Some(records) = bus.next() => self.relay(records, &mut follower).await?,
            }
        }
        Ok(())
    }

    /// Finds the native session, and writes what the log lacks of this run's part in it.
    async fn catch_up(&mut self) -> Result<(String, OpencodeFollower), ApiError> {
        let Some(session_id) = self.session_id() else {
            let session_id = self.session_at_rest().await?;
            let follower = OpencodeFollower::new(&session_id);
            return Ok((session_id, follower));
        };

        // An input that has no intent yet gets one first, or the history could end the run without it.
        let mut follower = OpencodeFollower::new(&session_id);
        for index in 0..self.turn.inputs.len() {
            follower.expect(&self.intent(index, &session_id).await?);
        }

        let outputs = follower
            .restore(&self.api.snapshot(&session_id).await?)
            .map_err(|fault| Stop::backend_failed(format!("opencode's history is unreadable: {fault}")))?;
        self.turn.relay(outputs).await?;
        Ok((session_id, follower))
    }

    /// The session to go on in. It may still be at work on a run that ended while no bridge was there.
    async fn session_at_rest(&self) -> Result<String, ApiError> {
        let Some(session_id) = continuation::earlier_session(&self.turn.job, self.turn.backend).await? else {
            return self.api.create_session().await;
        };
        if !self.api.has_session(&session_id).await? {
            let message =
                format!("opencode has no session {session_id}: clear the context to start a new one");
            return Err(Stop::backend_failed(message).into());
        }

        let since = Instant::now();
        while self.api.busy_sessions().await?.contains(&session_id) {
            if since.elapsed() >= self.patience {
                return Err(Stop::backend_failed("opencode does not stop its last turn").into());
            }
            self.api.abort(&session_id).await?;
            sleep(PAUSE).await;
        }
        Ok(session_id)
    }

    /// The native id of an input's message, which is in the log before opencode hears of it.
    async fn intent(&mut self, index: usize, session_id: &str) -> Result<String, ApiError> {
        let input_id = self.turn.inputs[index].0.clone();
        let known = self.turn.references.iter().find(|reference| reference.input_id == input_id);
        if let Some(message_id) = known.and_then(|reference| reference.native_message_id.clone()) {
            return Ok(message_id);
        }

        let message_id = self.api.new_message_id().await?;
        self.turn.commit(&input_id, Some(session_id), Some(&message_id)).await?;
        Ok(message_id)
    }

    async fn send_input(
        &mut self,
        index: usize,
        session_id: &str,
        follower: &mut OpencodeFollower,
    ) -> Result<(), ApiError> {
        let message_id = self.intent(index, session_id).await?;
        follower.expect(&message_id);
        if follower.has_seen(&message_id) {
            return Ok(());
        }

        let pieces = prompt::pieces(self.turn.job.client(), &self.turn.inputs[index].1).await?;
        self.api.prompt(session_id, &request::prompt(&message_id, pieces, &self.settings)).await
    }

    async fn send_answers(&mut self) -> Result<(), ApiError> {
        while let Some(answer) = self.answers.front() {
            if let Some((path, body)) = request::reply(answer) {
                self.api.reply(&path, &body).await?;
            }
            self.answers.pop_front();
        }
        Ok(())
    }

    async fn accept(&mut self, request: UserAction) -> Result<(), Stop> {
        match request {
            UserAction::Answer(answer) => self.answers.push_back(answer),
            UserAction::Steer(input) => {
                let is_known = self.turn.inputs.iter().any(|(input_id, _)| *input_id == input.input_id);
                if !is_known && self.turn.job.take_steering(&input.input_id).await? {
                    self.turn.inputs.push((input.input_id, input.parts));
                }
            }
        }
        Ok(())
    }

    async fn relay(
        &mut self,
        records: Vec<Result<String, ApiError>>,
        follower: &mut OpencodeFollower,
    ) -> Result<(), ApiError> {
        let whole = records.iter().map_while(|record| record.as_ref().ok());
        self.turn.relay(whole.flat_map(|record| follower.read(record)).collect()).await?;

        let breakage = records.into_iter().find_map(Result::err).filter(|_| !self.turn.has_ended);
        breakage.map_or(Ok(()), Err)
    }

    /// Resets the idle timeout while opencode is busy, and fails a turn that it has dropped, which would never end.
    async fn check_life(
        &self,
        session_id: &str,
        busy_at: &mut Instant,
        follower: &mut OpencodeFollower,
    ) -> Result<(), ApiError> {
        if self.api.busy_sessions().await?.contains(session_id) {
            self.turn.job.keep_alive().await?;
            *busy_at = Instant::now();
        } else if busy_at.elapsed() >= self.patience {
            let lost = || Stop::failed("turn_lost", "opencode is idle, and has not finished the turn");
            return Err(follower.last_error().map_or_else(lost, Stop::Failed).into());
        }
        Ok(())
    }

    fn status_period(&self) -> Duration {
        let idle_limit_ms =
            self.turn.job.claimed().assignment.as_ref().map(|assigned| assigned.idle_timeout_ms);
        let idle_limit = idle_limit_ms.filter(|ms| *ms > 0).map(|ms| Duration::from_millis(ms.into()));
        (idle_limit.unwrap_or(Duration::MAX).min(self.patience) / 3).clamp(PAUSE, STATUS_PERIOD)
    }
}
