//! The agent-runner: claims runs, and drives the model and the tools.

pub mod estimate;
pub mod mcp;
pub mod provider;
pub mod redact;
pub mod repetition;
pub mod text_calls;
