//! The signals that stop a turn.

use std::io;

use futures::FutureExt;
use tokio::signal::unix::{Signal, SignalKind, signal};

/// While one of these exists, no such signal ends the process. Each hears every signal that comes after it.
pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    hangup: Signal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StopSignal {
    /// Ctrl-C, which is about what is going on.
    Interrupt,
    /// SIGTERM or SIGHUP, which are about the process.
    Leave,
}

impl Signals {
    pub fn listen() -> io::Result<Signals> {
        Ok(Signals {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: signal(SignalKind::hangup())?,
        })
    }

    pub async fn next(&mut self) -> StopSignal {
        tokio::select! {
            biased;
            _ = self.terminate.recv() => StopSignal::Leave,
            _ = self.hangup.recv() => StopSignal::Leave,
            _ = self.interrupt.recv() => StopSignal::Interrupt,
        }
    }

    /// Drains the pending signals, and returns the most severe.
    pub fn take(&mut self) -> Option<StopSignal> {
        std::iter::from_fn(|| self.next().now_or_never()).reduce(|gravest, _| gravest)
    }
}
