//! Times and durations. One that is not stated is the empty string.

use turnlog_client::Timestamp;
use turnlog_proto::time::to_micros;

/// How far `time` is from now: `3m ago`, `in 9m`.
pub fn relative(time: Option<Timestamp>) -> String {
    let Some(time) = time else { return String::new() };
    match jiff::Timestamp::now().as_second().saturating_sub(time.seconds) {
        0 => "just now".to_owned(),
        seconds @ 1.. => format!("{} ago", span(seconds.unsigned_abs())),
        seconds => format!("in {}", span(seconds.unsigned_abs())),
    }
}

/// `time` in UTC, and how far it is from now.
pub fn moment(time: Option<Timestamp>) -> String {
    match time.map(|time| jiff::Timestamp::from_second(time.seconds)) {
        Some(Ok(utc)) => format!("{} ({})", utc.strftime("%Y-%m-%d %H:%M:%S UTC"), relative(time)),
        _ => relative(time),
    }
}

/// How long it is from `start` to `end`.
pub fn between(start: Option<Timestamp>, end: Option<Timestamp>) -> String {
    match start.zip(end).map(|(start, end)| to_micros(end).saturating_sub(to_micros(start)) / 1_000) {
        Some(millis @ 0..1_000) => format!("{millis}ms"),
        Some(millis @ 1_000..) => span(millis.unsigned_abs() / 1_000),
        _ => String::new(),
    }
}

/// The largest unit of which there are at least two.
fn span(seconds: u64) -> String {
    match seconds {
        0..120 => format!("{seconds}s"),
        120..7_200 => format!("{}m", seconds / 60),
        7_200..172_800 => format!("{}h", seconds / 3_600),
        _ => format!("{}d", seconds / 86_400),
    }
}
