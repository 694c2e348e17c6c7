//! Turns SIGTERM and SIGINT into a request to drain.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// A token that the first SIGTERM or SIGINT cancels. A second signal ends the process at once.
///
/// Call it once, inside the runtime.
pub fn on_signal() -> CancellationToken {
    let token = CancellationToken::new();

    // The handlers are installed before this returns, so that no signal slips in ahead of the task.
    let signals =
        signal(SignalKind::terminate()).and_then(|first| Ok((first, signal(SignalKind::interrupt())?)));
    let (mut terminate, mut interrupt) = match signals {
        Ok(signals) => signals,
        Err(error) => {
            tracing::warn!(%error, "signals cannot be caught, so this process will not drain");
            return token;
        }
    };

    let shutdown = token.clone();
    tokio::spawn(async move {
        let mut next_signal = async || {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };

        next_signal().await;
        tracing::info!("shutting down; a second signal exits at once");
        shutdown.cancel();

        next_signal().await;
        std::process::exit(INTERRUPTED);
    });
    token
}
