//! Foreign agent streams turned into events.
