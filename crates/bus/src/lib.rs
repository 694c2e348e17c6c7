//! All NATS subjects and routing.
