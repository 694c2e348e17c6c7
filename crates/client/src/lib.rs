//! The Rust client for Turnlog.
