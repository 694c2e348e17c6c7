//! The agent-runner, against a scripted model. Most tests judge it by the requests that the model got.

mod budgets;
mod calls;
mod context;
mod egress;
mod errors;
mod images;
mod interactions;
mod mcp;
mod model_limits;
mod quirks;
mod quotas;
mod refusals;
mod secrets;
mod spans;
pub mod stage;
mod takeover;
mod turns;
mod unanswered;
mod workspaces;
