//! A tenant's quotas: their names, their refusals, and how they are written.

mod leeway;
mod run_changes;

use std::time::Duration;

use turnlog_proto::v1::Quotas;

pub use self::leeway::Leeway;
pub(crate) use self::leeway::closes;
pub use self::run_changes::RunChanges;
use crate::{Fault, Reason};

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

#[cfg(test)]
mod tests {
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
}
