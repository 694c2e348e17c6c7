//! The door for writes.
