//! How long to wait before a request to a model or to a tool's server is sent again.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use turnlog_model::response::{Error, ErrorKind};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// Rates are mostly by the minute, which the default of four retries then outlasts.
const FIRST_RATE_BACKOFF: Duration = Duration::from_secs(5);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
/// The wait before each retry of a request to an MCP server or an HTTP tool.
pub const TOOL_RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// The wait after `retries` earlier retries, or `None` if the same request is no use. The caller bounds the retries,
/// and should give up on a wait beyond its time budget.
pub fn retry_delay(error: &Error, retries: u32) -> Option<Duration> {
    let (first, least_share) =
        if error.is_rate_limit { (FIRST_RATE_BACKOFF, 0.95) } else { (FIRST_BACKOFF, 0.5) };
    let backoff = first.saturating_mul(2_u32.saturating_pow(retries)).min(MAX_BACKOFF);
    let jittered = backoff.mul_f64(rand::random_range(least_share..=1.0));

    let may_pass =
        matches!(error.kind, ErrorKind::Retryable | ErrorKind::Unreachable) && !error.forbids_retry;
    may_pass.then(|| error.retry_after.unwrap_or(jittered))
}

/// The wait that a response asks for.
pub fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |name: &str| Duration::try_from_secs_f64(header(name)?.trim().parse().ok()?).ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?).ok()?;
        Some(date.duration_since(now).try_into().unwrap_or_default())
    };

    seconds("retry-after-ms").map(|time| time / 1_000).or_else(|| seconds("retry-after")).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_may_be_seconds_milliseconds_or_a_date() {
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        for (name, value, milliseconds) in [
            ("retry-after", "7", Some(7_000)),
            ("retry-after-ms", "250", Some(250)),
            ("retry-after", "Thu, 01 Jan 2026 00:01:00 GMT", Some(60_000)),
            ("retry-after", "Wed, 31 Dec 2025 00:00:00 GMT", Some(0)),
            ("retry-after", "-1", None),
            ("retry-after", "1e999", None),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(retry_after(&headers, now), milliseconds.map(Duration::from_millis), "{value}");
        }
    }

    #[test]
    fn backoff_grows_to_a_limit_and_only_passing_faults_get_one() {
        let busy = Error::retryable("busy");
        assert!(retry_delay(&busy, 0).unwrap() <= FIRST_BACKOFF);
        assert!((MAX_BACKOFF / 2..=MAX_BACKOFF).contains(&retry_delay(&busy, u32::MAX).unwrap()));
        assert_eq!(retry_delay(&Error::new(ErrorKind::ToolsRefused, "no"), 0), None);
        assert_eq!(retry_delay(&Error { forbids_retry: true, ..busy }, 0), None);
    }

    #[test]
    fn four_retries_outlast_a_limit_by_the_minute() {
        let limited = Error::from_response(429, "Slow down");
        let waited: Duration = (0..4).filter_map(|retries| retry_delay(&limited, retries)).sum();
        assert!(waited > Duration::from_secs(60), "{waited:?}");
    }
}
