//! Turnlog's services as separate processes, for tests and benchmarks.
