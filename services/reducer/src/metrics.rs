//! Counting what producers get wrong.

use opentelemetry::metrics::Counter;
use opentelemetry::{KeyValue, global};
use turnlog_core::{Anomaly, AnomalyKind};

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

#[derive(Clone)]
pub(crate) struct Metrics {
    violations: Counter<u64>,
    reconciliations: Counter<u64>,
}

impl Metrics {
    pub fn new() -> Metrics {
        let meter = global::meter("turnlog-reducer");
        let counter =
            |name: &'static str, what: &'static str| meter.u64_counter(name).with_description(what).build();

        Metrics {
            violations: counter("stream_conformance_error", "Events that broke a rule and failed their run."),
            reconciliations: counter(
                "stream_projection_reconciled",
                "Snapshots that differed from their deltas.",
            ),
        }
    }

    pub fn count(&self, anomaly: &Anomaly) {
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
}
