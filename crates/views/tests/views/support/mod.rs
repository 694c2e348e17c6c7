//! Logs for tests: built by hand, generated from a seed, or the one sample that has a bit of everything.

mod generate;
mod log;
pub mod parts;
mod sample;

use serde_json::Value;
use turnlog_proto::v1::Event;

pub use self::generate::for_generated_logs;
pub use self::log::Log;
pub use self::sample::sample;

pub const SESSION_ID: &str = "session-1";
pub const PROVIDERS: [&str; 3] = ["openai-chat", "openai-responses", "anthropic"];

/// In all that only `events` may show: every field of a source, and a request's settings.
pub const INTERNAL: &str = "INTERNAL";
/// Begins all provider data, and is followed by a dash and the provider's name.
pub const OPAQUE: &str = "OPAQUE";

pub fn export(format: &str, events: &[Event]) -> String {
    turnlog_views::format(format).unwrap().export(SESSION_ID, events)
}

/// The JSON values in an export: one for each line, or the one document.
pub fn values(export: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(export).into_iter().map(Result::unwrap).collect()
}
