//! What each service starts with: settings, auth, telemetry and shutdown.

mod auth;
mod host;
mod page_token;
mod room;
mod secrets;
pub mod server;
mod settings;
pub mod telemetry;

pub use auth::{Caller, StreamAccess, policy, token};
pub use host::Host;
pub use page_token::{PagePosition, PageTokens};
pub use room::{Room, Share};
pub use secrets::Seal;
pub use settings::{Settings, Sizes};
/// The types of [`Host::store`].
pub use turnlog_store as store;
