//! The targets. Each is a module with `check` and `seeds`, and a name in the list below.

use crate::Target;

mod archive;
mod browser_tokens;
mod egress;
mod log_rows;
mod page_tokens;
mod printable;
mod providers;
mod redactor;
mod search;
mod sessions;
mod settings;
mod sources;
mod sse_ids;
mod surrogates;
mod text_calls;
mod verdicts;

macro_rules! targets {
    ($($name:ident),+) => { &[$(Target { name: stringify!($name), check: $name::check, seeds: $name::seeds }),+] };
}

/// All targets.
pub const TARGETS: &[Target] = targets![
    archive,
    browser_tokens,
    egress,
    log_rows,
    page_tokens,
    printable,
    providers,
    redactor,
    search,
    sessions,
    settings,
    sources,
    sse_ids,
    surrogates,
    text_calls,
    verdicts
];
