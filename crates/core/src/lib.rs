//! The rules of a session, as two functions: [`decide`] turns a command into events and a reply, and
//! [`fold`] applies an event to the state.
//!
//! There is no I/O, clock or randomness here. Live handling and replay share the one fold, and the fold
//! never validates, so a tighter rule cannot break an old log.

pub mod agent;
pub mod catalog;
pub mod changes;
pub mod chat;
mod cut;
mod decide;
mod enums;
mod id;
pub mod index;
pub mod json;
pub mod keyed;
pub mod limits;
mod needs;
pub mod parts;
pub mod period;
mod pool;
mod printable;
pub mod quota;
mod reason;
mod rules;
pub mod scopes;
mod settle;
mod shape;
mod state;
pub mod template;
pub mod tool_name;
pub mod tool_rules;
pub mod tool_servers;
mod verifier;

pub use cut::{cut, cut_mark};
pub use decide::{
    Anomaly, AnomalyKind, Decision, IMPORT_EDITION, Moment, NATIVE_DIALECT, decide, decide_fork,
};
pub use id::{SessionKey, TenantId, check_id, check_optional_id};
pub use needs::Needs;
pub use pool::WorkerPool;
pub use printable::{printable, split_unfinished};
pub use reason::{ERROR_DOMAIN, Fault, Reason};
pub use state::{Milestone, RunState, SessionState, Standings, fold};
pub use verifier::{Findings, Verifier};
