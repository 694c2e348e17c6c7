//! The tests of all views, in one binary. Every log in them has passed the real rules.

#![allow(clippy::panic, clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod agreement;
mod checkpoints;
mod clients;
mod contract;
mod front_ends;
mod history;
mod ksadk;
mod live;
mod markdown;
mod model_history;
mod model_providers;
mod model_reshape;
mod properties;
mod support;
mod surfaces;
