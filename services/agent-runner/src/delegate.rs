//! A call to a sub-agent: starting its scope, driving it, and ending that with the call's result.
//!
//! The scope starts in one commit with its prompt, and ends in one with the result. In between, the sub-agent's own events
//! say how far it has come, so any runner can go on with it.

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Deserialize;
use tracing::{Instrument, Span};
use turnlog_core::{Fault, Reason, cut};
use turnlog_host::telemetry;
use turnlog_model::context::Scope;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    self, AgentMode, Assignment, Error, Event, ItemKind, Role, RunOptions, ScopeEnded, ScopeStarted,
    TaskStatus,
};
use turnlog_tools::{Output, parse_arguments};

use crate::agent::ParentAgent;
use crate::drive::{Driver, Stopped};
use crate::failure::Failure;
use crate::gen_ai;
use crate::log::Log;
use crate::next::ending;
use crate::quote::presentable;
use crate::run::Worker;
use crate::sink::{Sink, whole_item};
use crate::turn::{Call, Progress, Turn};

/// What the caller is given of an answer.
const MAX_ANSWER_BYTES: usize = 256 * 1_024;

/// The arguments of a call to a sub-agent.
#[derive(Default, Deserialize)]
pub struct Task {
    pub prompt: String,
}

/// The events that end a sub-agent's scope, and the result of its call.
type Conclusion = (Vec<Event>, Output);

pub struct Delegation<'a> {
    /// The caller's.
    pub driver: &'a Driver<'a>,
    pub call: &'a Call,
    pub caller: ParentAgent,
    /// The version to start, if none has been.
    pub version: u32,
    /// The caller takes it to change nothing.
    pub only_reads: bool,
}

impl<'a> Delegation<'a> {
    /// Gives nothing if the sub-agent waits for somebody, or the host drains.
    pub fn run(self) -> BoxFuture<'a, Result<Option<Conclusion>, Fault>> {
        async move {
            let (job, scope) = (self.driver.job, self.caller.scope.child(&self.call.item_id));
            let sink = self.driver.sink.in_scope(&scope.id);
            let version = match self.call.progress {
                Progress::Delegated(version) => version,
                _ => sink.append(self.start()).await.map(|()| self.version)?,
            };

            let agent = job.runner.host.store.agent(job.claim.key.tenant(), &self.call.name, version).await?;
            let agent = agent.ok_or_else(|| Reason::AgentNotFound.because("the sub-agent has gone"))?;
            let span = gen_ai::agent_span(job.claim, Some(&agent));
            self.drive(agent, scope, &sink).instrument(span).await
        }
        .boxed()
    }

    fn start(&self) -> Vec<Body> {
        let started = ScopeStarted {
            parent_scope_id: self.caller.scope.id.clone(),
            name: self.call.name.clone(),
            call_id: self.call.id.clone(),
            agent_version: self.version,
        };
        let Task { prompt } = parse_arguments(&self.call.arguments).unwrap_or_default();
        let prompt = whole_item("prompt".to_owned(), ItemKind::Message, Role::User, prompt);
        [Body::ScopeStarted(started)].into_iter().chain(prompt).collect()
    }

    async fn drive(
        &self,
        agent: v1::Agent,
        scope: Scope,
        sink: &Sink<'_>,
    ) -> Result<Option<Conclusion>, Fault> {
        let (job, caller) = (self.driver.job, self.driver.agent);
        let mut log = Log::read_scope(&job.runner.journal, &job.work, job.claim, scope).await?;

        let options = RunOptions {
            mode: self.mode(&agent).into(),
            context: caller.context.clone(),
            ..RunOptions::default()
        };
        let worker = Worker {
            agent,
            assignment: Assignment { hosted: true, options: Some(options), ..Assignment::default() },
            callers: caller.callers.iter().chain([&self.caller]).cloned().collect(),
        };

        let ending = match job.drive(worker, &mut log, sink).await {
            Ok(Stopped::Left) => return Ok(None),
            Ok(Stopped::Done(ending)) => ending,
            Err(Failure::Elsewhere(fault)) => return Err(fault),
            Err(Failure::Run(mut error) | Failure::Turn(mut error)) => {
                error.message = presentable(&error.message, &job.redactor);
                log.catch_up(sink.head_seq()).await?;
                ending::failed(&log.turn, *error)
            }
        };
        let (bodies, output) = conclude(ending, &log.turn);
        Ok(Some((sink.events(bodies), output)))
    }

    /// The strictest of its own mode and its caller's.
    fn mode(&self, agent: &v1::Agent) -> AgentMode {
        let (own, caller) =
            (agent.spec.as_ref().map(|spec| spec.mode()).unwrap_or_default(), &self.driver.agent.policy);

        if caller.read_only || own == AgentMode::ReadOnly {
            AgentMode::ReadOnly
        } else if caller.dry_run || own == AgentMode::DryRun {
            AgentMode::DryRun
        } else if self.only_reads {
            AgentMode::ReadOnly
        } else {
            AgentMode::Normal
        }
    }
}

/// Turns the events that would end a run into those that end a scope, and the call's result.
fn conclude(ending: Vec<Body>, turn: &Turn) -> (Vec<Body>, Output) {
    let (mut bodies, mut outcome) = (Vec::new(), Err(Error::default()));
    let error =
        |code: &str, message: String| Err(Error { code: code.to_owned(), message, ..Error::default() });

    for body in ending {
        outcome = match body {
            Body::RunFailed(failed) => Err(failed.error.unwrap_or_default()),
            Body::RunCompleted(end) if end.limit_reached => error("run_blocked", end.reason),
            Body::RunCompleted(end) if end.task_status() == TaskStatus::Failed => {
                error("answer_refused", end.reason)
            }
            Body::RunCompleted(end) if !end.output.is_empty() => Ok(end.output),
            Body::RunCompleted(end) => {
                let words = turn.answer.as_ref().map(|answer| turn.words(answer)).unwrap_or_default();
                let remark =
                    if end.reason.is_empty() { String::new() } else { format!("\n\n[{}]", end.reason) };
                Ok(cut(&words, MAX_ANSWER_BYTES) + &remark)
            }
            // A sub-agent has no later turn that this one could fail.
            Body::Rewound(_) => continue,
            other => {
                bodies.push(other);
                continue;
            }
        };
    }

    bodies.push(Body::ScopeEnded(ScopeEnded { error: outcome.clone().err() }));
    let output = outcome.map(Output::success).unwrap_or_else(|error| {
        telemetry::fail(&Span::current(), &error.code);
        Output::error(format!("The agent did not finish, and what it had done stands: {}", error.message))
    });
    (bodies, output)
}
