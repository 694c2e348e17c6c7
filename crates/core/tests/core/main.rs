//! The rules, through `decide` and `fold` alone.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail by panicking, as the test does")]

mod bodies;
mod deadlines;
mod docs;
mod generator;
mod layers;
mod leases;
mod milestones;
mod properties;
mod retries;
mod rules;
mod session;
mod shape;
mod verifier;
