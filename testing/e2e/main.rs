//! End-to-end tests: the real services as separate processes, over real Postgres and NATS.
//!
//! They are one binary because each binary costs a link and a Postgres of its own.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail by panicking, as the test does")]

mod access;
mod across;
mod agents;
mod append;
mod append_stream;
mod bridges;
mod chat;
mod checkpoints;
mod cli;
mod customers;
mod data;
mod dev;
mod endings;
mod failover;
mod faults;
mod front_ends;
mod harness;
mod import;
mod import_folder;
mod install;
mod limits;
mod memory;
mod messaging;
mod metrics;
mod openai;
mod paging;
mod projectors;
mod queries;
mod quotas;
mod record;
mod releases;
mod run;
mod runner;
mod sealing;
mod storage;
mod streams;
mod tasks;
mod tenants;
mod traces;
mod transcripts;
mod viewers;
mod workers;
