//! Periods of time as people write them, such as `30d`.

/// The letter, the name and the seconds of each unit, largest first.
pub const UNITS: [(char, &str, u32); 4] =
    [('d', "day", 86_400), ('h', "hour", 3_600), ('m', "minute", 60), ('s', "second", 1)];

/// Reads a whole number and its unit.
pub fn seconds(period: &str) -> Result<u32, &'static str> {
    let in_unit = |(letter, _, unit): (char, &str, u32)| {
        period.strip_suffix(letter)?.parse::<u32>().ok()?.checked_mul(unit)
    };
    let seconds = UNITS.into_iter().find_map(in_unit).filter(|seconds| *seconds > 0);
    seconds.ok_or("write a period from 1s to 49710d, such as 30d, 12h or 90m")
}
