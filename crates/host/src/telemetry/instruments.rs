//! The few kinds of instrument that the services use.
//!
//! Each is made after [`super::init`]. A label's values must come from a fixed set: never a tenant, a user's text
//! or a model's name.

pub use opentelemetry::KeyValue;
use opentelemetry::metrics::Meter;
pub use opentelemetry::metrics::{Counter, Gauge, Histogram};

/// From a commit on a fast disk to a sender's patience with an outage.
const SECONDS: [f64; 14] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 2.5, 5., 10., 30.];

/// The meter of the process, for an instrument of another kind.
pub fn meter() -> Meter {
    opentelemetry::global::meter("turnlog")
}

/// A counter, which a scrape shows with the suffix `_total`.
pub fn counter(name: &'static str, what: &'static str) -> Counter<u64> {
    meter().u64_counter(name).with_description(what).build()
}

/// A gauge. With the unit `s`, a scrape shows it with the suffix `_seconds`.
pub fn gauge(name: &'static str, unit: &'static str, what: &'static str) -> Gauge<f64> {
    meter().f64_gauge(name).with_unit(unit).with_description(what).build()
}

/// A histogram of seconds, which a scrape shows with the suffix `_seconds`.
pub fn latency(name: &'static str, what: &'static str) -> Histogram<f64> {
    meter().f64_histogram(name).with_unit("s").with_description(what).with_boundaries(SECONDS.into()).build()
}
