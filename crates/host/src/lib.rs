//! What each service starts with: settings, auth, telemetry and shutdown.
