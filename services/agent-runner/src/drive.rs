//! The agent loop: read the log, take the step that follows from it, and again.

use std::time::Duration;

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use turnlog_core::Fault;
use turnlog_quotas::{Budgets, Reservation, Work};

use crate::agent::Agent;
use crate::ask::ask;
use crate::client::ModelClient;
use crate::failure::Failure;
use crate::gen_ai;
use crate::log::Log;
use crate::next::{self, Execution, Step};
use crate::sink::{Sink, keep_alive};
use crate::toolbox::Toolbox;

/// How long a running tool is given to finish after a shutdown has begun. The host waits a little longer.
const TOOL_DRAIN: Duration = Duration::from_secs(8);
/// How long to stay for a client's result. That saves reading the log again for each of its quick calls.
const CLIENT_PATIENCE: Duration = Duration::from_secs(3);

/// What the loop is handed.
pub struct Driver<'a> {
    pub agent: &'a Agent,
    pub model: &'a ModelClient,
    pub toolbox: &'a Toolbox<'a>,
    pub sink: &'a Sink<'a>,
    pub work: &'a Work,
    pub budgets: &'a Budgets,
    pub draining: &'a CancellationToken,
}

impl Driver<'_> {
    /// Takes steps until there is none to take here. Whatever is dropped on the way, the log says what is left.
    pub async fn drive(&self, log: &mut Log) -> Result<(), Failure> {
        while !self.draining.is_cancelled() {
            let (step, memory) = tokio::select! {
                next = Box::pin(self.next_step(log)) => next?,
                fault = self.keep_alive() => return Err(fault.into()),
                () = self.draining.cancelled() => break,
            };

            let (step, grace) = match step {
                Step::Leave => break,
                Step::AwaitClient if log.grows_within(CLIENT_PATIENCE).await? => continue,
                Step::AwaitClient => break,
                Step::TakeSteering(queued) => {
                    // If the reducer will not give it, nothing in the log would ever say so.
                    log.turn.steered_seq = queued.seq;
                    (Step::TakeSteering(queued), Duration::ZERO)
                }
                step @ (Step::Execute(_) | Step::Write(_)) => (step, TOOL_DRAIN),
                step => (step, Duration::ZERO),
            };

            let span = gen_ai::step(&step, &log.turn, self.sink.claim, self.agent, self.model);
            tokio::select! {
                taken = Box::pin(self.take(step, memory).instrument(span)) => taken?,
                ended = log.follow_to_end() => ended?,
                fault = self.keep_alive() => return Err(fault.into()),
                () = self.drained(grace) => break,
            }
        }
        Ok(())
    }

    /// The step, with the memory for its request. This may wait for memory.
    async fn next_step(&self, log: &mut Log) -> Result<(Step, Reservation), Failure> {
        log.catch_up(self.sink.head_seq()).await?;
        let step = self.within_budget(next::step(&log.turn, self.agent, log.now_us())?, log).await?;
        if !matches!(step, Step::Draft) {
            return Ok((step, self.work.charge(0)));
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
            .budgets
            .bar(self.work.tenant(), &log.end_user, self.agent.unpriced_model(), log.now_us())
            .await?;
        Ok(match (step, bar) {
            (step, None) => step,
            (Step::Name(naming), Some(_)) => Step::Write(naming.ending),
            (_, Some(reason)) => Step::Write(next::ending::blocked(&log.turn, reason)),
        })
    }

    async fn take(&self, step: Step, memory: Reservation) -> Result<(), Fault> {
        match step {
            Step::Write(bodies) => self.sink.append(bodies).await,
            Step::TakeSteering(queued) => self.sink.take_steering(&queued.input_id).await,
            Step::Ask(question) => ask(*question, memory, self.agent, self.model, self.sink).await,
            Step::Name(naming) => self.sink.append(naming.ask(memory, self.agent, self.model).await).await,
            Step::Execute(execution) => self.execute(&execution).await,
            Step::Pause(delay) => {
                sleep(delay).await;
                Ok(())
            }
            Step::Draft | Step::AwaitClient | Step::Leave => Ok(()),
        }
    }

    /// A tool starts only once the log says so, which a runner that has lost its lease cannot make it say.
    async fn execute(&self, execution: &Execution) -> Result<(), Fault> {
        self.sink.append(vec![execution.starting.clone()]).await?;
        let (output, images) = self.toolbox.run(&execution.means, &execution.call).await;
        gen_ai::executed(self.agent, &output);
        self.sink.append(execution.result(&self.agent.redactor, output, images)).await
    }

    /// Every step has a time limit of its own, so a run that is silent during one is not idle.
    async fn keep_alive(&self) -> Fault {
        keep_alive(self.sink.claim, self.agent.limits.idle_timeout).await
    }

    async fn drained(&self, grace: Duration) {
        self.draining.cancelled().await;
        sleep(grace).await;
    }
}
