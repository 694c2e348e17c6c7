//! The manual's tables of reasons and limits, which must say what the code says.

use turnlog_core::{Reason, limits};

fn assert_has_rows(page: &str, rows: impl Iterator<Item = String>) {
    let text = std::fs::read_to_string(format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let missing: Vec<String> = rows.filter(|row| !text.contains(row)).collect();
    assert!(missing.is_empty(), "docs/{page} lacks these rows:\n{}", missing.join("\n"));
}

#[test]
fn every_reason_is_listed_with_its_code_and_meaning() {
    let row = |reason: &Reason| format!("| `{reason}` | {:?} | {} |", reason.code(), reason.meaning());
    assert_has_rows("reference/errors.md", Reason::ALL.iter().map(row));
}

#[test]
fn every_limit_is_listed_with_its_value() {
    let row = |limit: &limits::Limit| match limit.max {
        max if max % (1 << 20) == 0 => format!("| `{}` | {} MiB |", limit.name, max >> 20),
        max => format!("| `{}` | {max} |", limit.name),
    };
    assert_has_rows("reference/limits.md", limits::ALL.iter().map(row));
}
