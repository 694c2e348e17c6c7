//! The server and its telemetry, around a small real service on loopback.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod fixture;
mod grpc;
mod json;
mod lifecycle;
mod telemetry;
