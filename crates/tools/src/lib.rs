//! File and command tools for agents, and the policy that says when they may run.
//!
//! A [`Workspace`] runs the tools in one folder. The runner and the CLI both use it, and differ only in
//! where commands run. Nothing here knows of sessions or of the log.

mod builtin;
mod cutter;
mod files;
mod output;
mod policy;
mod process;
mod sandbox;
mod tool;
mod undo;
mod walk;
mod workspace;

pub use builtin::ask_user::AskUser;
pub use builtin::remember::Remember;
pub use builtin::{TOOLS, find};
pub use cutter::Cutter;
pub use output::Output;
pub use policy::{Decision, Policy, Rule};
pub use process::HIDDEN_VARIABLES;
pub use sandbox::{NoSandbox, Sandbox, SandboxLimits};
pub use tool::{Effect, Tool, parse_arguments};
pub use undo::Undone;
pub use workspace::{Commands, DiskRoom, FileChange, Limits, Workspace};
