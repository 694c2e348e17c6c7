//! The agent-runner, against a scripted model. Most tests judge it by the requests that the model got.

mod answers;
pub mod backend;
mod budgets;
mod calls;
mod context;
mod credentials;
mod documents;
mod egress;
mod errors;
mod http_tools;
mod images;
mod interactions;
mod mcp;
mod model_limits;
mod parallel;
mod quirks;
mod quotas;
mod refusals;
mod secrets;
mod spans;
pub mod stage;
mod sub_agents;
mod takeover;
mod turns;
mod unanswered;
mod workspaces;
