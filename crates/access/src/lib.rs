//! Who is calling, what they may do, and what they may see.
//!
//! [`serve`] puts the guard before every method and route. It finds the [`Caller`] by key, token or [`sign_in`], and checks the
//! [`policy`]. A handler reads a session through a [`Reader`] or a [`Viewer`], which carry the caller's filter.

mod audit;
mod browser_filter;
mod caller;
mod credential;
mod guard;
mod identity;
pub mod policy;
mod reader;
mod revocation;
mod secrets;
mod session_access;
pub mod sign_in;
mod standings;
pub mod token;
mod viewer;
mod webhook_keys;

pub use browser_filter::BrowserFilter;
pub use caller::Caller;
pub use guard::serve;
pub use identity::IdentityKey;
pub use reader::Reader;
pub use secrets::{Cipher, OwnSecret, Secrets};
pub use viewer::Viewer;
pub use webhook_keys::WebhookKeys;
