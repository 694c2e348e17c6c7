//! The rules of a session. There is no I/O, clock or randomness here.

mod id;
pub mod json;
pub mod limits;
pub mod parts;
mod reason;

pub use id::{SessionKey, TenantId, check_id, check_optional_id};
pub use reason::{ERROR_DOMAIN, Fault, Reason};
