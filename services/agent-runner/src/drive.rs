//! The agent loop: read the log, take the step that follows from it, and again.

use std::convert::identity;
use std::ops::ControlFlow;
use std::time::Duration;

use futures::future::try_join_all;
use tokio::time::sleep;
use tracing::Instrument;
use turnlog_core::Fault;
use turnlog_model::context::Scope;
use turnlog_proto::v1::event::Body;
use turnlog_quotas::Reservation;

use crate::agent::{Agent, ParentAgent};
use crate::ask::ask;
use crate::client::ModelClient;
use crate::delegate::Delegation;
use crate::failure::Failure;
use crate::gen_ai;
use crate::log::Log;
use crate::meter::{Meter, Payer};
use crate::next::{self, Execution, Step};
use crate::offer::Means;
use crate::run::Job;
use crate::sink::{Sink, keep_alive};
use crate::toolbox::Toolbox;

/// How long a running tool is given to finish after a shutdown has begun. The host waits a little longer.
const TOOL_DRAIN: Duration = Duration::from_secs(8);
/// How long to stay for a client's result. That saves reading the log again for each of its quick calls.
const CLIENT_PATIENCE: Duration = Duration::from_secs(3);

/// What the loop is handed.
pub struct Driver<'a> {
    pub job: &'a Job<'a>,
    pub agent: &'a Agent,
    pub model: &'a ModelClient,
    pub toolbox: &'a Toolbox<'a>,
    pub sink: &'a Sink<'a>,
    pub payer: Payer,
}

/// Why the loop has stopped.
pub enum Stopped {
    /// There is no step to take here: the run has ended or waits for somebody, or the host drains.
    Left,
    /// A sub-agent is done. These events would end a run, and it is for its caller to end its scope.
    Done(Vec<Body>),
}

impl Driver<'_> {
    /// Takes steps until there is none to take here. Whatever is dropped on the way, the log says what is left.
    pub async fn drive(&self, log: &mut Log) -> Result<Stopped, Failure> {
        let (draining, scope) = (&self.job.runner.host.draining, log.turn.scope.clone());

        while !draining.is_cancelled() {
            let (step, memory) = tokio::select! {
                next = Box::pin(self.next_step(log)) => next?,
                fault = self.keep_alive() => return Err(fault.into()),
                () = draining.cancelled() => break,
            };

            let (step, grace) = match step {
                Step::Leave => break,
                Step::AwaitClient if log.grows_within(CLIENT_PATIENCE).await? => continue,
                Step::AwaitClient => break,
                Step::Write(bodies)
                    if !scope.is_root()
                        && bodies.iter().any(|body| matches!(body, Body::RunCompleted(_))) =>
                {
                    return Ok(Stopped::Done(bodies));
                }
                Step::TakeSteering(queued) => {
                    // If the reducer will not give it, nothing in the log would ever say so.
                    log.turn.steered_seq = queued.seq;
                    (Step::TakeSteering(queued), Duration::ZERO)
                }
                step @ (Step::Execute(_) | Step::Write(_)) => (step, TOOL_DRAIN),
                step => (step, Duration::ZERO),
            };

            let span = gen_ai::step(&step, &log.turn, self.sink.claim, self.agent, self.model);
            let taking = Box::pin(self.take(step, memory, &scope, log.now_us()).instrument(span));
            tokio::select! {
                taken = taking => if taken?.is_break() { break },
                ended = log.follow_to_end() => ended?,
                fault = self.keep_alive() => return Err(fault.into()),
                () = self.drained(grace) => break,
            }
        }
        Ok(Stopped::Left)
    }

    /// The step, with the memory for its request. This may wait for memory.
    async fn next_step(&self, log: &mut Log) -> Result<(Step, Reservation), Failure> {
        log.catch_up(self.sink.head_seq()).await?;
        let step = self.within_budget(next::step(&log.turn, self.agent, log.now_us())?, log).await?;
        if !matches!(step, Step::Draft) {
            return Ok((step, self.job.work.charge(0)));
        }

        let (conversation, edits, mut memory) = log.conversation(!self.agent.compacts_only).await?;
        let step = next::draft(&log.turn, self.agent, conversation, edits, log.now_us())?;
        memory.set(if let Step::Ask(question) = &step { question.body.json.capacity() } else { 0 });
        Ok((step, memory))
    }

    /// The step, unless it would ask the model and a budget forbids that.
    async fn within_budget(&self, step: Step, log: &Log) -> Result<Step, Fault> {
        if !matches!(step, Step::Draft | Step::Name(_)) {
            return Ok(step);
        }

        let bar = self
            .job
            .runner
            .budgets
            .bar(self.job.work.tenant(), &log.end_user, self.agent.unpriced_model(), log.now_us())
            .await?;
        Ok(match (step, bar) {
            (step, None) => step,
            (Step::Name(naming), Some(_)) => Step::Write(naming.ending),
            (_, Some(reason)) => Step::Write(next::ending::over_budget(&log.turn, reason)),
        })
    }

    /// Carries out a step. It returns `Break` if a sub-agent has paused, since its caller must then pause too.
    async fn take(
        &self,
        step: Step,
        memory: Reservation,
        scope: &Scope,
        now_us: i64,
    ) -> Result<ControlFlow<()>, Fault> {
        match step {
            Step::Write(bodies) => self.sink.append(bodies).await?,
            Step::TakeSteering(queued) => self.sink.take_steering(&queued.input_id).await?,
            Step::Ask(question) => {
                let meter =
                    Meter::new(self.job, self.agent, self.payer.clone(), question.requested.history_seq);
                ask(*question, memory, self.agent, self.model, self.sink, meter).await?
            }
            Step::Name(naming) => self.sink.append(naming.ask(memory, self.agent, self.model).await).await?,
            Step::Execute(batch) => {
                let outcomes = try_join_all(batch.iter().map(|execution| {
                    let span = gen_ai::execute_tool(execution, self.sink.claim, self.agent);
                    Box::pin(self.execute(execution, scope, now_us).instrument(span))
                }));
                return Ok(outcomes.await?.into_iter().try_for_each(identity));
            }
            Step::Pause(delay) => sleep(delay).await,
            Step::Draft | Step::AwaitClient | Step::Leave => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    /// A tool runs only after its start is committed, which fences off a runner that has lost its lease.
    async fn execute(
        &self,
        execution: &Execution,
        scope: &Scope,
        now_us: i64,
    ) -> Result<ControlFlow<()>, Fault> {
        let (mut events, output, images) = match execution.means {
            Means::SubAgent { version, only_reads } => {
                let deadline_us = now_us + execution.time_left.as_micros() as i64;
                let caller = ParentAgent { scope: scope.clone(), limits: self.agent.limits, deadline_us };
                let delegation =
                    Delegation { driver: self, call: &execution.call, caller, version, only_reads };

                let Some((ending, output)) = delegation.run().await? else {
                    return Ok(ControlFlow::Break(()));
                };
                (ending, output, Vec::new())
            }
            _ => {
                self.sink.append(vec![execution.starting(self.agent)]).await?;
                let start = std::time::Instant::now();
                let (output, images) = self.toolbox.run(&execution.means, &execution.call).await;
                gen_ai::ran(&execution.means, &output, start.elapsed());
                (Vec::new(), output, images)
            }
        };

        gen_ai::executed(self.agent, &output);
        events.extend(self.sink.events(execution.result(&self.agent.redactor, output, images)));
        self.sink.append_events(events).await.map(ControlFlow::Continue)
    }

    /// Every step has a time limit of its own, so a run that is silent during one is not idle.
    async fn keep_alive(&self) -> Fault {
        keep_alive(self.sink.claim, self.agent.limits.idle_timeout).await
    }

    async fn drained(&self, grace: Duration) {
        self.job.runner.host.draining.cancelled().await;
        sleep(grace).await;
    }
}
