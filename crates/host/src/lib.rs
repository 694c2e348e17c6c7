//! What each service starts with: settings, auth, telemetry and shutdown.

pub mod server;
pub mod shutdown;
pub mod telemetry;
