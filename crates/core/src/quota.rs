//! A tenant's quotas: their names, how they are written, and what a batch of events asks of them.

use std::collections::BTreeSet;
use std::time::Duration;

use prost::Message;
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Artifact, Event, Part, Quotas};

use crate::{Fault, Reason, check_id};

/// The largest event that a full tenant may still close something with.
const CLOSING_BYTES: usize = 64 * 1_024;

/// What a closing takes that brings nothing of its own, beside the ids of its run and scope.
const BARE_BYTES: usize = 256;
/// The least by which closings that bring content may take a tenant past its quota.
const MIN_GRACE_BYTES: u64 = 1 << 20;

const UNITS: [(&str, u64); 4] = [("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40)];

macro_rules! quotas {
    ($($variant:ident = $field:ident,)+) => {
        /// One of the things that a tenant may have only so much of.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Quota {
            $(#[doc = concat!("`", stringify!($field), "`.")] $variant,)+
        }

        impl Quota {
            /// All quotas.
            pub const ALL: &[Quota] = &[$(Quota::$variant),+];

            /// The name in refusals, settings and metrics.
            pub fn name(self) -> &'static str {
                match self { $(Quota::$variant => stringify!($field),)+ }
            }

            /// Its amount among `amounts`.
            pub fn of(self, amounts: &Quotas) -> Option<u64> {
                match self { $(Quota::$variant => amounts.$field,)+ }
            }

            /// Sets its amount among `amounts`.
            pub fn set(self, amounts: &mut Quotas, amount: Option<u64>) {
                match self { $(Quota::$variant => amounts.$field = amount,)+ }
            }
        }
    };
}

quotas! {
    EventsPerSecond = events_per_second,
    BytesPerSecond = bytes_per_second,
    StoredBytes = stored_bytes,
    OpenStreams = open_streams,
    ConcurrentRuns = concurrent_runs,
}

/// Which quota refused a call, and when to try it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Excess {
    /// The quota.
    pub quota: Quota,
    /// The wait, which is never zero.
    pub retry_after_ms: u32,
}

impl Quota {
    /// The refusal of a call that would go past `limit`.
    pub fn refusal(self, limit: u64, retry_after: Duration) -> Fault {
        let retry_after_ms = u32::try_from(retry_after.as_millis() + 1).unwrap_or(u32::MAX);

        let (reason, advice) = match self {
            Quota::EventsPerSecond | Quota::BytesPerSecond => {
                (Reason::RateLimited, format!("try again in {:.3} s", f64::from(retry_after_ms) / 1_000.0))
            }
            Quota::StoredBytes => (Reason::QuotaExceeded, "delete sessions to make room".to_owned()),
            Quota::OpenStreams => (Reason::QuotaExceeded, "close a stream first".to_owned()),
            Quota::ConcurrentRuns => {
                (Reason::QuotaExceeded, "wait for a run to end, or cancel one".to_owned())
            }
        };
        let message =
            format!("this would pass the tenant's quota {}, which is {limit}; {advice}", self.name());
        Fault { excess: Some(Excess { quota: self, retry_after_ms }), ..reason.because(message) }
    }
}

/// Reads limits such as `events_per_second=1000,stored_bytes=10GiB,open_streams=none`. `none` gives zero.
pub fn parse(text: &str) -> Result<Quotas, String> {
    let mut limits = Quotas::default();

    for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
        let (name, amount) = setting.split_once('=').ok_or(format!("{setting:?} is not NAME=LIMIT"))?;
        let quota = Quota::ALL.iter().find(|quota| quota.name() == name.trim()).ok_or_else(|| {
            let names: Vec<_> = Quota::ALL.iter().map(|quota| quota.name()).collect();
            format!("there is no quota {name:?}; the quotas are {}", names.join(", "))
        })?;

        let limit = parse_limit(amount.trim())
            .ok_or(format!("{amount:?} is not a whole number above 0, a size such as 10GiB, or `none`"))?;
        quota.set(&mut limits, Some(limit));
    }
    Ok(limits)
}

/// Somebody who writes 0 may well mean "nothing at all", so it is not taken for `none`.
fn parse_limit(text: &str) -> Option<u64> {
    if text == "none" {
        return Some(0);
    }

    let with_unit = UNITS.iter().find_map(|(unit, factor)| Some((text.strip_suffix(unit)?, *factor)));
    let (number, factor) = with_unit.unwrap_or((text, 1));
    number.trim_end().parse::<u64>().ok()?.checked_mul(factor).filter(|limit| *limit > 0)
}

/// How far past `stored_bytes` a write may take a tenant, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leeway {
    /// Not at all.
    #[default]
    None,
    /// By a tenth. Without a bound, each small thing that was opened would buy a large closing.
    Grace,
    /// However far, so that whatever is open can always be ended.
    Any,
}

impl Leeway {
    /// The leeway for an event. Only one that closes what is already open has any.
    pub fn of(event: &Event) -> Leeway {
        if !only_closes(event) {
            return Leeway::None;
        }
        Leeway::of_closing(event.encoded_len() - event.run_id.len() - event.scope_id.len())
    }

    /// The leeway for a closing of this size, beside the ids that say where it goes.
    pub fn of_closing(size_bytes: usize) -> Leeway {
        if size_bytes <= BARE_BYTES { Leeway::Any } else { Leeway::Grace }
    }

    /// The most that a tenant with this limit may store after the write.
    pub fn ceiling(self, limit: u64) -> u64 {
        match self {
            Leeway::None => limit,
            Leeway::Grace => limit.saturating_add(MIN_GRACE_BYTES.max(limit / 10)),
            Leeway::Any => u64::MAX,
        }
    }
}

fn only_closes(event: &Event) -> bool {
    let closes = event.ends_run()
        || matches!(
            event.body,
            Some(
                Body::ItemCompleted(_)
                    | Body::ItemFailed(_)
                    | Body::ScopeEnded(_)
                    | Body::InteractionResolved(_)
                    | Body::RunInterrupted(_)
                    | Body::InputWithdrawn(_)
                    | Body::SessionEnded(_)
            )
        );

    // Such an artifact becomes a blob even if its event is then refused.
    let brings_blob = |part: &Part| {
        matches!(part.content, Some(Content::Artifact(Artifact { location: Some(Location::Content(_)), .. })))
    };
    closes && event.encoded_len() <= CLOSING_BYTES && !event.parts().iter().any(brings_blob)
}

/// What a write does to the running runs of its session.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct RunChanges {
    /// The most of its own runs that are running at once.
    pub starting: Vec<String>,
    /// The runs that it ends before it starts any.
    pub ending: Vec<String>,
    /// It is a message, which in a busy session starts nothing until another run has ended.
    pub waits_its_turn: bool,
}

impl RunChanges {
    /// What these events need, wherever their batch stops. An ending that comes later may never be reached.
    pub fn of(events: &[Event]) -> RunChanges {
        let Some(first_start) = events.iter().position(Event::starts_run) else {
            return RunChanges::default();
        };
        let (before, rest) = events.split_at(first_start);

        let mut running = BTreeSet::new();
        let counts = rest.iter().map(|event| note(&mut running, event));
        let (_, peak_length) = counts.zip(1..).max().unwrap_or_default();

        running.clear();
        for event in &rest[..peak_length] {
            note(&mut running, event);
        }

        let ended = before.iter().filter(|event| event.ends_run()).map(|event| event.run_id.as_str());
        RunChanges { starting: valid_ids(running), ending: valid_ids(ended), waits_its_turn: false }
    }
}

/// Applies an event to the set of running runs, and gives their number.
fn note<'a>(running: &mut BTreeSet<&'a str>, event: &'a Event) -> usize {
    if event.starts_run() {
        running.insert(&event.run_id);
    } else if event.ends_run() {
        running.remove(event.run_id.as_str());
    }
    running.len()
}

/// The rules refuse any other id, and the database could not even be asked about one with U+0000.
fn valid_ids<'a>(run_ids: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    run_ids.into_iter().filter(|run_id| check_id("run_id", run_id).is_ok()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use turnlog_proto::v1::{ItemCompleted, RunCompleted, RunStarted, Snapshot};

    use super::*;

    #[test]
    fn limits_are_numbers_sizes_or_none() {
        let limits = parse(" events_per_second=50, stored_bytes = 2 GiB,open_streams=none,");
        let (events_per_second, stored_bytes, open_streams) = (Some(50), Some(2 << 30), Some(0));

        assert_eq!(limits, Ok(Quotas { events_per_second, stored_bytes, open_streams, ..Quotas::default() }));
    }

    #[test]
    fn a_bad_limit_is_quoted_in_its_error() {
        for amount in ["0", "-1", "1.5GiB", "10GB", "", "99999999999TiB"] {
            let error = parse(&format!("stored_bytes={amount}")).unwrap_err();
            assert!(error.starts_with(&format!("{amount:?} is not")), "{error}");
        }
        assert!(parse("runs=1").unwrap_err().contains("concurrent_runs"));
        assert!(parse("stored_bytes").unwrap_err().contains("NAME=LIMIT"));
    }

    #[test]
    fn a_closing_event_is_no_way_to_store_much() {
        let completed = |part: Part| {
            let snapshot = Some(Snapshot { parts: vec![part] });
            Event::new("e", "r", Body::ItemCompleted(ItemCompleted { snapshot, ..Default::default() }))
        };
        let artifact = Artifact { location: Some(Location::Content("PNG".into())), ..Artifact::default() };

        let text = |size_bytes| Part::text("", "x".repeat(size_bytes));
        let file = Part { content: Some(Content::Artifact(artifact)), ..Part::default() };

        assert_eq!(
            [text(5), text(BARE_BYTES), text(CLOSING_BYTES), file].map(|part| Leeway::of(&completed(part))),
            [Leeway::Any, Leeway::Grace, Leeway::None, Leeway::None]
        );
        assert_eq!([1, 100 << 20].map(|limit| Leeway::Grace.ceiling(limit)), [1 + (1 << 20), 110 << 20]);
    }

    #[test]
    fn a_batch_needs_places_for_the_most_runs_that_it_has_at_once() {
        let start = |run_id| Event::new("s", run_id, Body::RunStarted(RunStarted::default()));
        let end = |run_id| Event::new("e", run_id, Body::RunCompleted(RunCompleted::default()));
        let events =
            [end("old"), start("a"), end("a"), start("b"), start("c"), end("c"), end("b"), end("later")];

        assert_eq!(RunChanges::of(&events).starting, ["b", "c"]);
        assert_eq!(RunChanges::of(&events).ending, ["old"]);
        assert_eq!(RunChanges::of(&[start("\0")]), RunChanges::default());
    }
}
