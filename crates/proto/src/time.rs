//! Timestamps as microseconds since 1970, which is the precision of Postgres.

use crate::Timestamp;

const MICROS_PER_SECOND: i64 = 1_000_000;

/// The timestamp at `micros`.
pub fn from_micros(micros: i64) -> Timestamp {
    let nanos = micros.rem_euclid(MICROS_PER_SECOND) as i32 * 1_000;
    Timestamp { seconds: micros.div_euclid(MICROS_PER_SECOND), nanos }
}

/// The microseconds of `time`.
pub fn to_micros(time: Timestamp) -> i64 {
    time.seconds.saturating_mul(MICROS_PER_SECOND).saturating_add(i64::from(time.nanos / 1_000))
}
