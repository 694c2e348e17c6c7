//! The cases, a file and a line each.

mod across;
mod append;
mod catch_up;
mod crowding;
mod disk;
mod flood;
mod import;
mod last_page;
mod latency;
mod long_history;
mod long_run;
mod many_sessions;
mod parallel_reads;
mod projectors;
mod runner;
mod unary;

use anyhow::Result;
use futures::FutureExt;
use futures::future::LocalBoxFuture;

use crate::Bench;
use crate::figure::Figure;

pub struct Case {
    /// The names of its figures begin with this.
    pub name: &'static str,
    pub measure: fn(&Bench) -> LocalBoxFuture<'_, Result<Vec<Figure>>>,
}

impl Case {
    /// Whether a word is part of its name, or the name of one of its figures.
    pub fn is_named_by(&self, word: &str) -> bool {
        self.name.contains(word) || word.starts_with(self.name)
    }
}

pub fn listing() -> String {
    let names: Vec<&str> = ALL.iter().map(|case| case.name).collect();
    format!("The cases are {}.", names.join(", "))
}

pub const ALL: &[Case] = &[
    Case { name: "append-256", measure: |bench| append::measure(bench, &append::BATCHES).boxed_local() },
    Case { name: "append-1000", measure: |bench| append::measure(bench, &append::SINGLES).boxed_local() },
    Case { name: "unary-1-event", measure: |bench| unary::measure(bench, &unary::SINGLES).boxed_local() },
    Case { name: "unary-16-events", measure: |bench| unary::measure(bench, &unary::BATCHES).boxed_local() },
    Case { name: "latency-idle", measure: |bench| latency::measure(bench, &latency::IDLE).boxed_local() },
    Case { name: "latency-100", measure: |bench| latency::measure(bench, &latency::BUSY).boxed_local() },
    Case { name: "long-run", measure: |bench| long_run::measure(bench).boxed_local() },
    Case { name: "disk", measure: |bench| disk::measure(bench).boxed_local() },
    Case { name: "many-sessions", measure: |bench| many_sessions::measure(bench).boxed_local() },
    Case { name: "catch-up", measure: |bench| catch_up::measure(bench).boxed_local() },
    Case { name: "last-page", measure: |bench| last_page::measure(bench).boxed_local() },
    Case { name: "across", measure: |bench| across::measure(bench).boxed_local() },
    Case { name: "import", measure: |bench| import::measure(bench).boxed_local() },
    Case { name: "flood", measure: |bench| flood::measure(bench).boxed_local() },
    Case { name: "runner", measure: |bench| runner::measure(bench).boxed_local() },
    Case { name: "parallel-reads", measure: |bench| parallel_reads::measure(bench).boxed_local() },
    Case { name: "long-history", measure: |bench| long_history::measure(bench).boxed_local() },
    Case { name: "projectors", measure: |bench| projectors::measure(bench).boxed_local() },
    Case {
        name: "crowding-screenshots",
        measure: |bench| crowding::screenshots::measure(bench).boxed_local(),
    },
    Case { name: "crowding-uploads", measure: |bench| crowding::uploads::measure(bench).boxed_local() },
    Case { name: "crowding-exports", measure: |bench| crowding::exports::measure(bench).boxed_local() },
    Case { name: "crowding-viewers", measure: |bench| crowding::viewers::measure(bench).boxed_local() },
    Case { name: "crowding-huge-lines", measure: |bench| crowding::huge_lines::measure(bench).boxed_local() },
    Case {
        name: "crowding-small-sessions",
        measure: |bench| crowding::small_sessions::measure(bench).boxed_local(),
    },
    Case { name: "crowding-workspace", measure: |bench| crowding::workspace::measure(bench).boxed_local() },
];
