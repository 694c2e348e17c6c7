//! Work that takes a processor for long.

use turnlog_core::{Fault, Reason};

/// Runs work on `size_bytes` of text, on a thread of its own if it would hold up other tasks.
pub(crate) async fn compute<T: Send + 'static>(
    size_bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Fault> {
    if size_bytes < 16 * 1_024 {
        return Ok(work());
    }
    tokio::task::spawn_blocking(work).await.map_err(|error| Reason::Internal.because(error.to_string()))
}
