//! What the reducer counts. Only what has been committed is counted, so a command that is decided twice counts once.

use std::sync::Arc;
use std::time::Duration;

use turnlog_core::{Anomaly, AnomalyKind, Milestone};
use turnlog_host::telemetry::instruments::{Counter, Histogram, KeyValue, counter, latency};
use turnlog_proto::v1::{RunStatus, Usage, WaitKind};

/// A framework's name is a producer's own text, and a label must have few values.
const FRAMEWORKS: &[&str] = &[
    "a2a",
    "adk",
    "ag-ui",
    "claude-code",
    "codex",
    "ksadk",
    "langgraph",
    "opencode",
    "recording",
    "turnlog",
];

const STOPS: [RunStatus; 4] =
    [RunStatus::Interrupted, RunStatus::Completed, RunStatus::Failed, RunStatus::Canceled];

pub(crate) struct Metrics {
    pub events: Counter<u64>,
    pub fenced_writes: Counter<u64>,
    commit_duration: Histogram<f64>,
    uncommitted: Counter<u64>,
    violations: Counter<u64>,
    reconciliations: Counter<u64>,
    tokens: Counter<u64>,
    starts: Counter<u64>,
    stops: Counter<u64>,
    takeovers: Counter<u64>,
    deadlines: Counter<u64>,
}

impl Metrics {
    pub fn new() -> Arc<Metrics> {
        let metrics = Metrics {
            events: counter("turnlog_events", "Events that were committed."),
            fenced_writes: counter("turnlog_fenced_writes", "Commands refused for a stale lease token."),
            commit_duration: latency("turnlog_commit_duration", "How long Postgres took over a round."),
            uncommitted: counter("turnlog_commit_failures", "Sessions whose part of a round did not hold."),
            violations: counter("stream_conformance_error", "Events that broke a rule and failed their run."),
            reconciliations: counter("stream_projection_reconciled", "Snapshots unlike their deltas."),
            tokens: counter("turnlog_tokens", "Tokens in reports of usage, from any producer."),
            starts: counter("turnlog_runs_started", "Runs that started."),
            stops: counter("turnlog_runs_stopped", "Runs that ended or were interrupted."),
            takeovers: counter("turnlog_takeovers", "Leases taken from a holder who had not let go."),
            deadlines: counter("turnlog_deadlines", "Runs that were stopped for waiting too long."),
        };
        metrics.start_at_zero();
        Arc::new(metrics)
    }

    /// Prometheus sees no increase in a series that begins at one.
    fn start_at_zero(&self) {
        for counter in [&self.events, &self.fenced_writes, &self.uncommitted, &self.starts, &self.takeovers] {
            counter.add(0, &[]);
        }
        STOPS.iter().for_each(|status| self.stops.add(0, &[KeyValue::new("status", status.word())]));
        WaitKind::ALL.iter().for_each(|kind| self.deadlines.add(0, &[KeyValue::new("awaited", kind.word())]));
        self.count_usage(Usage::default());
    }

    pub fn count_round(&self, duration: Duration, failure_count: usize) {
        self.commit_duration.record(duration.as_secs_f64(), &[]);
        self.uncommitted.add(failure_count as u64, &[]);
    }

    pub fn count_anomaly(&self, anomaly: &Anomaly) {
        let source = match anomaly.framework.as_str() {
            "" => "turnlog",
            framework => FRAMEWORKS.iter().copied().find(|known| *known == framework).unwrap_or("other"),
        };
        let counter = match anomaly.kind {
            AnomalyKind::Violation => &self.violations,
            AnomalyKind::Reconciliation => &self.reconciliations,
        };
        counter.add(1, &[KeyValue::new("source", source), KeyValue::new("reason", anomaly.reason)]);
    }

    pub fn count_usage(&self, usage: Usage) {
        let buckets = [
            ("input", usage.input_tokens),
            ("cache_read", usage.cache_read_tokens),
            ("cache_write", usage.cache_write_tokens),
            ("output", usage.output_tokens),
            ("reasoning", usage.reasoning_tokens),
        ];
        for (kind, tokens) in buckets {
            // Any tenant may report any number, and must not overflow a counter that all of them share.
            self.tokens.add(tokens.min(u32::MAX.into()), &[KeyValue::new("kind", kind)]);
        }
    }

    pub fn count_milestone(&self, milestone: &Milestone, is_by_deadline: bool) {
        match milestone {
            Milestone::Started => self.starts.add(1, &[]),
            Milestone::TakenOver(_) => self.takeovers.add(1, &[]),
            Milestone::Stopped { status, awaited, .. } => {
                self.stops.add(1, &[KeyValue::new("status", status.word())]);
                if is_by_deadline {
                    self.deadlines.add(1, &[KeyValue::new("awaited", awaited.word())]);
                }
            }
            _ => {}
        }
    }
}
