//! Quotas, sizes and periods as people write them.

use turnlog_core::period;
use turnlog_core::quota::{self, Quota};

use crate::input::texts;

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);

    if let Ok(seconds) = period::seconds(&text) {
        let units = [("s", 1), ("m", 60), ("h", 60 * 60), ("d", 24 * 60 * 60)];
        assert!(seconds > 0 && u128::from(seconds) == amount(&text, &units));
    }

    let Ok(quotas) = quota::parse(&text) else { return };
    for quota in Quota::ALL {
        let mut settings = text.split(',').filter_map(|setting| setting.split_once('='));
        let written = settings.rfind(|(name, _)| name.trim() == quota.name()).map(|(_, limit)| limit.trim());

        // Only `none` lifts a limit: no number may wrap or round to it.
        assert_eq!(quota.of(&quotas) == Some(0), written == Some("none"));
        let units = [("none", 0), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("TiB", 1 << 40)];
        assert_eq!(quota.of(&quotas).map(u128::from), written.map(|limit| amount(limit, &units)));
    }
}

/// The digits times the unit, in numbers that cannot overflow.
fn amount(text: &str, units: &[(&str, u128)]) -> u128 {
    let digits = text.chars().filter_map(|character| character.to_digit(10));
    let factor = units.iter().find(|(unit, _)| text.ends_with(unit)).map_or(1, |(_, factor)| *factor);
    digits.fold(0, |number, digit| number * 10 + u128::from(digit)) * factor
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&["events_per_second=1000, stored_bytes = 16777215 TiB,open_streams=none", "49710d", "90m"])
}
