//! Why a server did not start, or stopped.

use std::io;
use std::path::{Path, PathBuf};

/// Why a server did not start, or stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A program is not installed.
    #[error("{program} is not installed. {advice}")]
    Missing {
        /// The program, with its version where that matters.
        program: String,
        /// How to install it on this system.
        advice: String,
    },
    /// Another process runs a server in the folder.
    #[error("{} is in use by process {owner}: stop it, or choose another folder", folder.display())]
    InUse {
        /// The server's folder.
        folder: PathBuf,
        /// The other process's id.
        owner: String,
    },
    /// A program exited, or did not do in time what it should.
    #[error("{what}. {} ends with:\n{quote}", log.display())]
    Failed {
        /// What happened.
        what: String,
        /// The log file.
        log: PathBuf,
        /// The last lines of the log.
        quote: String,
    },
    /// A file or a program could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file or program.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

/// Names the path in an I/O error.
pub(crate) fn at(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { path: path.as_ref().to_owned(), cause }
}
