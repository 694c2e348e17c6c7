//! One run: the fold of its events, beside the lease and keep-alives that the log does not hold.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use turnlog_proto::internal::{LeaseRecord, RunControl, RunRecord};
use turnlog_proto::time::{from_micros, to_micros};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    ContinuationKind, Event, InteractionKind, Run, RunStarted, RunStatus, Wait, WaitKind,
};

use super::wait::{Timer, Waits};
use super::{Item, ItemContent, Seen, node_bytes};
use crate::scopes;

/// Roughly what an entry in one of a scope's maps costs, its content aside.
const ENTRY_BYTES: usize = 160;
/// And what the ids and names in a run's description cost.
const STRING_BYTES: usize = 256;

/// A run, as far as the rules need it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunState {
    /// The fields of the description that follow from the log.
    pub(crate) summary: Run,
    pub(crate) control: RunControl,
    /// The root scope is the one with the empty id.
    pub(crate) scopes: BTreeMap<String, Scope>,
    pub(crate) seen: Seen,
    /// The framework that started the run.
    pub(crate) framework: String,
    /// It was interrupted because its input stopped, so any new event resumes it.
    pub(crate) awaits_input: bool,
    /// Its worker is only to compact the history.
    pub(crate) compact_only: bool,
    /// The inputs that its items have taken off the queue.
    pub(crate) delivered_inputs: BTreeSet<String>,
    pub(crate) waits: Waits,
    idle_timeout_ms: u32,
    worker_timeout_ms: u32,
    last_resolution_seq: u64,
    last_event_us: i64,
    scope_bytes: usize,
    open_bytes: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Scope {
    pub ended: bool,
    pub items: BTreeMap<String, Item>,
    pub interactions: BTreeMap<String, Interaction>,
    pub continuations: BTreeMap<String, ContinuationKind>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Interaction {
    pub kind: InteractionKind,
    pub call_id: String,
    pub is_staff_only: bool,
    pub claimed: bool,
    pub resolved: bool,
}

impl RunState {
    /// Whether the agent-runner does its work. An imported or forked copy of such a run is not.
    pub fn is_hosted(&self) -> bool {
        self.control.dispatch.is_some_and(|dispatch| dispatch.hosted)
    }

    /// A stored run, to which the caller then folds its events.
    pub fn stored(control: RunControl) -> RunState {
        RunState { control, ..RunState::default() }
    }

    /// Whether it is neither interrupted nor over.
    pub fn is_running(&self) -> bool {
        self.summary.status() == RunStatus::Running
    }

    /// When to look at the run again, in microseconds since 1970. Only a running run has a deadline.
    pub fn deadline_us(&self) -> Option<i64> {
        let deadline_us = self.timer()?.deadline_us();
        Some(self.watched_lease().map_or(deadline_us, |lease| deadline_us.min(lease.expire_time_us)))
    }

    /// Whether a worker may claim it.
    pub fn awaits_worker(&self) -> bool {
        if !self.is_running() || self.control.dispatch.is_none() {
            return false;
        }

        // An answer counts from the lease's start, since its holder may have let go without seeing it.
        match &self.control.lease {
            None => true,
            Some(lease) if lease.released => {
                !self.waits.has_interactions() || self.last_resolution_seq > lease.acquired_seq
            }
            Some(lease) => lease.lapsed,
        }
    }

    /// The run as readers see it.
    pub fn describe(&self) -> Run {
        let lease = self.control.lease.as_ref().filter(|lease| !lease.released && self.is_running());
        let wait = self.timer().map(|timer| Wait {
            kind: timer.kind.into(),
            since_time: Some(from_micros(timer.since_us)),
            deadline_time: Some(from_micros(timer.deadline_us())),
        });

        Run {
            wait,
            pending_interactions: self.waits.oldest_interactions(),
            lease_holder: lease.map(|lease| lease.holder.clone()).unwrap_or_default(),
            lease_expire_time: lease.map(|lease| from_micros(lease.expire_time_us)),
            trace_id: self.control.trace_parent.split('-').nth(1).unwrap_or_default().to_owned(),
            ..self.summary.clone()
        }
    }

    /// What is stored of the run beside its events.
    pub fn record(&self) -> RunRecord {
        RunRecord { run: Some(self.describe()), control: Some(self.control.clone()) }
    }

    /// Applies one of this run's stored events. This never validates and never fails.
    pub fn fold(&mut self, event: &Event) {
        let now_us = event.commit_time.map_or(0, to_micros);
        self.summary.last_seq = event.seq;
        self.last_event_us = now_us;
        self.seen.remember(event);
        self.waits.fold(event, now_us);

        if let Some(body) = &event.body {
            self.fold_lifecycle(event, body, now_us);
            self.fold_scope(event, body);
            self.fold_work(event.seq, body);
        }
    }

    /// The wait that limits the run now. The idle limit rests while there is any other.
    pub(crate) fn timer(&self) -> Option<Timer> {
        let last_heard_us = self.last_event_us.max(self.control.alive_time_us);
        if self.awaits_worker() {
            return Some(Timer::new(WaitKind::Worker, last_heard_us, self.worker_timeout_ms));
        }

        let idle = Timer::new(WaitKind::Producer, last_heard_us, self.idle_timeout_ms);
        self.is_running().then(|| self.waits.earliest().unwrap_or(idle))
    }

    /// The lease whose expiry would offer the run to other workers.
    pub(crate) fn watched_lease(&self) -> Option<&LeaseRecord> {
        let lease = self.control.lease.as_ref()?;
        (self.control.dispatch.is_some() && !lease.released && !lease.lapsed).then_some(lease)
    }

    /// The scope and id of each open item, ordered by scope and then by id.
    pub(crate) fn open_items(&self) -> impl Iterator<Item = (&str, &str)> {
        self.scopes.iter().flat_map(|(scope_id, scope)| {
            let open = scope.items.iter().filter(|(_, item)| item.open_parts().is_some());
            open.map(|(item_id, _)| (scope_id.as_str(), item_id.as_str()))
        })
    }

    pub(crate) fn item(&self, scope_id: &str, item_id: &str) -> Option<&Item> {
        scopes::find(&self.scopes, scope_id)?.items.get(item_id)
    }

    /// Roughly how much memory it holds.
    pub fn size_bytes(&self) -> usize {
        // Nearly all runs have one scope, and looking at each of many would make every event cost more.
        let scope = self.scopes.values().next();
        let node_bytes = node_bytes(&self.scopes)
            + self.scopes.len()
                * scope.map_or(0, |scope| node_bytes(&scope.items) + node_bytes(&scope.interactions));
        let own_bytes = size_of::<RunState>()
            + STRING_BYTES
            + self.summary.error.as_ref().map_or(0, Message::encoded_len);

        own_bytes + node_bytes + self.seen.size_bytes() + self.scope_bytes + self.open_bytes
    }

    /// What its items count towards [`crate::limits::OPEN_BYTES`]. The end of a run settles them all.
    pub(crate) fn open_bytes(&self) -> u64 {
        if self.summary.status().is_terminal() { 0 } else { self.open_bytes as u64 }
    }

    pub(crate) fn wait_count(&self) -> usize {
        self.waits.count()
    }

    fn fold_lifecycle(&mut self, event: &Event, body: &Body, now_us: i64) {
        let summary = &mut self.summary;

        let status = match body {
            Body::RunStarted(started) => {
                summary.run_id.clone_from(&event.run_id);
                summary.agent.clone_from(&started.agent);
                summary.first_seq = event.seq;
                summary.start_time = event.happened_at();
                self.idle_timeout_ms = started.idle_timeout_ms;
                self.framework =
                    event.source.as_ref().map(|source| source.framework.clone()).unwrap_or_default();
                self.scopes.entry(String::new()).or_default();
                RunStatus::Running
            }
            Body::RunProgress(_) if summary.status() == RunStatus::Interrupted => {
                self.waits.restart(now_us);
                RunStatus::Running
            }
            Body::RunInterrupted(_) => RunStatus::Interrupted,
            Body::RunCompleted(completed) => {
                summary.task_status = completed.task_status;
                summary.output.clone_from(&completed.output);
                RunStatus::Completed
            }
            Body::RunFailed(failed) => {
                summary.error.clone_from(&failed.error);
                if let Some(offending) = &failed.offending_event {
                    self.seen.remember_violation(offending, event.seq);
                }
                RunStatus::Failed
            }
            Body::RunCanceled(canceled) => {
                summary.discarded = canceled.discard;
                RunStatus::Canceled
            }
            Body::UsageReported(report) => {
                return *summary.usage.get_or_insert_default() += report.usage.unwrap_or_default();
            }
            _ => return,
        };

        summary.set_status(status);
        summary.reason = reason(body).to_owned();
        summary.end_time = event.happened_at().filter(|_| status.is_terminal());
        self.awaits_input = matches!(body, Body::RunInterrupted(interrupted) if interrupted.input_ended);
    }

    /// What bears on a worker's task.
    fn fold_work(&mut self, seq: u64, body: &Body) {
        match body {
            Body::RunStarted(RunStarted { assignment: Some(assignment), .. }) => {
                self.summary.agent_version = assignment.agent_version;
                self.worker_timeout_ms = assignment.worker_timeout_ms;
                self.compact_only = assignment.compact_only;
            }
            Body::ItemStarted(started) if !started.input_id.is_empty() => {
                self.delivered_inputs.insert(started.input_id.clone());
            }
            Body::InteractionResolved(_) => self.last_resolution_seq = seq,
            _ => {}
        }
    }

    fn fold_scope(&mut self, Event { seq, scope_id, .. }: &Event, body: &Body) {
        if matches!(body, Body::ScopeStarted(_)) {
            self.scopes.entry(scope_id.to_owned()).or_default();
        }
        let Some(scope) = scopes::find_mut(&mut self.scopes, scope_id) else { return };

        match body {
            Body::ItemStarted(started) => {
                let content = ItemContent::Open(started.parts.clone());
                let item = Item { seq: *seq, kind: started.kind(), content };
                self.scope_bytes += ENTRY_BYTES;
                self.open_bytes += item.open_bytes();
                scope.items.insert(started.item_id.clone(), item);
            }
            Body::InteractionRequested(request) => {
                let interaction = Interaction {
                    kind: request.kind(),
                    call_id: request.call_id.clone(),
                    is_staff_only: request.staff_only,
                    claimed: false,
                    resolved: false,
                };
                self.scope_bytes += ENTRY_BYTES;
                scope.interactions.insert(request.interaction_id.clone(), interaction);
            }
            Body::InteractionResolved(resolved) => {
                if let Some(interaction) = scope.interactions.get_mut(&resolved.interaction_id) {
                    interaction.resolved = true;
                }
            }
            Body::ToolStarting(claim) => {
                if let Some(interaction) = scope.interactions.get_mut(&claim.interaction_id) {
                    interaction.claimed = true;
                }
            }
            Body::ContinuationCreated(created) => {
                self.scope_bytes += ENTRY_BYTES;
                scope.continuations.insert(created.continuation_id.clone(), created.kind());
            }
            Body::ScopeStarted(_) => self.scope_bytes += ENTRY_BYTES,
            Body::ScopeEnded(_) => scope.ended = true,
            _ => {
                if let Some(item) = body.item().and_then(|(item_id, _)| scope.items.get_mut(item_id)) {
                    self.open_bytes -= item.open_bytes();
                    item.fold(body);
                    self.open_bytes += item.open_bytes();
                }
            }
        }
    }
}

fn reason(body: &Body) -> &str {
    match body {
        Body::RunInterrupted(interrupted) => &interrupted.reason,
        Body::RunCompleted(completed) => &completed.reason,
        Body::RunCanceled(canceled) => &canceled.reason,
        _ => "",
    }
}
