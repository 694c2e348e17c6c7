//! What each service starts with: settings, a server, telemetry and shutdown.

mod host;
mod page_token;
pub mod server;
mod settings;
pub mod telemetry;

pub use host::Host;
pub use page_token::{PagePosition, PageTokens};
pub use settings::{Settings, Sizes, secret_key};
