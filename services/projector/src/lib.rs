//! The door for reads.
