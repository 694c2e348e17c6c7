//! Private Postgres and NATS servers on loopback.
