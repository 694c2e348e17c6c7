//! A scripted model server and MCP server on loopback, for tests and benchmarks.
//!
//! One script serves `openai-chat`, `openai-responses` and `anthropic`: the path of each request decides how
//! its [`Reply`] is spelled. The server shares no code with the providers that it tests.

pub mod checkers;
mod gate;
mod reply;
mod request;
mod server;
mod tools;
mod wire;

pub use gate::Gate;
pub use reply::Reply;
pub use request::Request;
pub use server::ScriptedModel;
pub use tools::ScriptedTools;
