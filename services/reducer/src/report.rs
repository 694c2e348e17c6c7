//! What operators are told of one session's part in a round: spans and counts, held back until it is committed.
//!
//! A command's span is in its sender's trace. A milestone's is in the trace that its run started in, whoever
//! caused it, and is over at once: a span is exported only when it ends, and a stuck run's never would.

use tracing::{Span, field};
use turnlog_core::{Anomaly, Decision, Fault, Milestone, Needs, Reason, SessionKey, SessionState, Standings};
use turnlog_host::telemetry;
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{Command, Reply, reply};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{RunStatus, Usage};

use crate::metrics::Metrics;

#[derive(Default)]
pub(crate) struct Report {
    /// One for each traced command, open until the commit is over.
    spans: Vec<Span>,
    passages: Vec<Passage>,
    anomalies: Vec<Anomaly>,
    usages: Vec<Usage>,
    event_count: u64,
    fenced_count: u64,
}

/// A command that is about to be decided.
pub(crate) struct Before {
    span: Option<Span>,
    standings: Standings,
    is_deadline_check: bool,
}

/// The milestones that one command took one run past.
struct Passage {
    run_id: String,
    trace_parent: String,
    milestones: Vec<Milestone>,
    is_by_deadline: bool,
    cause: Option<Span>,
}

impl Before {
    pub fn new(key: &SessionKey, state: &SessionState, command: &Command) -> Before {
        Before {
            span: (!command.trace_parent.is_empty()).then(|| command_span(key, command)),
            standings: state.standings(),
            is_deadline_check: matches!(command.kind, Some(Kind::CheckDeadline(_))),
        }
    }
}

impl Report {
    pub fn add(&mut self, before: Before, state: &SessionState, decision: &mut Decision) {
        self.event_count += decision.events.len() as u64;
        self.anomalies.append(&mut decision.anomalies);
        self.usages.extend(decision.events.iter().filter_map(|event| match &event.body {
            Some(Body::UsageReported(report)) => report.usage,
            _ => None,
        }));

        if let Some(reason) = refusal(&decision.reply) {
            self.fenced_count += u64::from(reason == Reason::StaleFence.name());
            before.span.as_ref().map(|span| span.record("refusal", reason));
        }

        for (run_id, run) in decision.changed_runs.iter().filter_map(|id| Some((id, state.run(id)?))) {
            let milestones = run.milestones(&before.standings, &decision.events);
            if !milestones.is_empty() {
                self.passages.push(Passage {
                    run_id: run_id.clone(),
                    trace_parent: run.trace_parent().to_owned(),
                    milestones,
                    is_by_deadline: before.is_deadline_check,
                    cause: before.span.clone(),
                });
            }
        }
        self.spans.extend(before.span);
    }

    /// The commit held. Gives the span that the projector is to carry on from.
    pub fn confirm(mut self, key: &SessionKey, metrics: &Metrics) -> Option<Span> {
        metrics.events.add(self.event_count, &[]);
        if self.fenced_count > 0 {
            metrics.fenced_writes.add(self.fenced_count, &[]);
        }
        self.anomalies.iter().for_each(|anomaly| metrics.count_anomaly(anomaly));
        self.usages.into_iter().for_each(|usage| metrics.count_usage(usage));

        let mut last_span = None;
        for passage in &self.passages {
            for milestone in &passage.milestones {
                metrics.count_milestone(milestone, passage.is_by_deadline);
                last_span = passage.span(key, milestone).or(last_span);
            }
        }
        self.spans.pop().or(last_span)
    }

    /// The commit did not hold, so nothing happened.
    pub fn retract(self, fault: &Fault) {
        self.spans.iter().for_each(|span| telemetry::fail(span, fault.reason.name()));
    }
}

impl Passage {
    fn span(&self, key: &SessionKey, milestone: &Milestone) -> Option<Span> {
        // A run that came whole, as thousands do in an import, was never there to be waited for.
        let came_whole = matches!(self.milestones[..], [Milestone::Started, Milestone::Stopped { .. }]);
        if came_whole || self.trace_parent.is_empty() {
            return None;
        }

        let (tenant, session, run) = (field::display(key.tenant()), key.id(), &self.run_id);
        macro_rules! span {
            ($name:literal, $($fields:tt)+) => {
                tracing::info_span!(parent: None, $name, tenant, session, run, $($fields)+)
            };
        }

        let span = match milestone {
            Milestone::Started => return None,
            Milestone::Claimed(holder) => span!("claim", holder),
            Milestone::TakenOver(holder) => span!("takeover", holder),
            Milestone::LeaseExpired(holder) => span!("lease_expired", holder),
            Milestone::Waiting { kind, subject_id, limit_ms } => {
                let subject = Some(subject_id).filter(|id| !id.is_empty());
                span!(
                    "wait",
                    otel.name = format!("wait {}", kind.word()),
                    subject,
                    limit_ms = i64::from(*limit_ms)
                )
            }
            Milestone::Stopped { status, awaited, .. } if self.is_by_deadline => {
                span!("deadline", status = status.word(), awaited = awaited.word())
            }
            Milestone::Stopped { status, .. } => span!("stop", status = status.word()),
        };

        telemetry::set_parent(&span, &self.trace_parent);
        span.follows_from(self.cause.as_ref().and_then(Span::id));
        if let Milestone::Stopped { status: RunStatus::Failed, error_code, .. } = milestone {
            telemetry::fail(&span, error_code);
            span.in_scope(|| tracing::info!(error_code, "a run failed"));
        }
        Some(span)
    }
}

fn command_span(key: &SessionKey, command: &Command) -> Span {
    let span = tracing::info_span!(
        parent: None,
        "commit",
        otel.kind = "consumer",
        tenant = %key.tenant(),
        session = key.id(),
        run = Needs::only_run(command),
        refusal = field::Empty,
    );
    telemetry::set_parent(&span, &command.trace_parent);
    span
}

/// The reason for which a command, or an event of its batch, was not taken.
fn refusal(reply: &Reply) -> Option<&str> {
    match reply.kind.as_ref()? {
        reply::Kind::Refusal(refusal) => Some(&refusal.reason),
        reply::Kind::Appended(done) => {
            Some(&done.receipts.iter().find(|receipt| receipt.is_failure())?.reason)
        }
        _ => None,
    }
}
