//! A fuzz target for each parser that Turnlog has of its own. `scripts/fuzz` runs them under libFuzzer.
//!
//! A target is an ordinary function that panics when a property does not hold. So the usual tests run each on its
//! seeds, and no target rots.

#![allow(clippy::panic, clippy::unwrap_used, reason = "a panic is how a target reports what it finds")]

mod commands;
mod input;
pub mod mutate;
mod session;
mod targets;

pub use targets::TARGETS;

/// One parser, with its properties.
pub struct Target {
    /// The name of its module.
    pub name: &'static str,
    /// Panics if the input breaks a property.
    pub check: fn(&[u8]),
    /// The inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

#[test]
fn every_target_holds_for_its_seeds() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);

        for (number, seed) in seeds.iter().enumerate() {
            // Output shows only on a failure, whose seed is then the last one.
            println!("{}, seed {number}", target.name);
            (target.check)(seed);
        }
    }
}
