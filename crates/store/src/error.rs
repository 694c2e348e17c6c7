//! How the store fails, and what a caller is told of it.

use sqlx::migrate::MigrateError;
use turnlog_core::{Fault, Reason};

use crate::{SEALED_FORMAT, room};

/// Postgres's SQLSTATE for a file that could not grow.
const DISK_FULL: &str = "53100";
/// And for a lock that was not had in time.
const LOCK_TIMEOUT: &str = "55P03";
/// The classes for connections, rollbacks, resources, shutdowns and I/O; a read-only server; a transaction that was
/// idle for too long; and the lock.
const TRANSIENT: [&str; 8] = ["08", "40", "53", "57", "58", "25006", "25P03", LOCK_TIMEOUT];

/// The result of a call to the store.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call to the store failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Postgres was out of reach, or refused the statement.
    #[error("Postgres: {0}")]
    Database(#[source] sqlx::Error),
    /// The schema could not be brought up to date.
    #[error("migrating the schema: {0}")]
    Migration(#[from] MigrateError),
    /// The address leads to a standby, or to a server that has been made read-only.
    #[error("Postgres is read-only")]
    ReadOnly,
    /// A commit has long been waiting, as for a disk or a synchronous standby.
    #[error("a commit is stalled")]
    CommitStalled,
    /// Turnlog cannot keep its promises on this database, for this cause.
    #[error("{0}")]
    Unsuitable(String),
    /// The log ends before a head that was read a moment ago, as after a failover to a replica that lagged.
    #[error("the log has lost its newest events")]
    HeadMovedBack,
    /// A newer release wrote the data.
    #[error("it is stored in format {0}, and this release reads format {SEALED_FORMAT} at most")]
    NewerFormat(i16),
    /// Stored bytes are not what they should be.
    #[error("its stored bytes are damaged: {0}")]
    Undecodable(#[from] prost::DecodeError),
    /// A sealed stretch of the log is not what it should be.
    #[error("a sealed stretch of its log is damaged: {0}")]
    Segment(#[from] std::io::Error),
    /// The log lacks an event that it should have.
    #[error("its log lacks seq {0}")]
    Hole(u64),
    /// The session was found unreadable before, for this cause.
    #[error("{0}; it is set aside until the operator brings it back")]
    SetAside(String),
    /// The session was deleted while it was being read.
    #[error("the session has been deleted")]
    SessionDeleted,
    /// A row was not read, since it has this many bytes and its reader had the memory for fewer.
    #[error("a row of {0} bytes is larger than its reader expected")]
    Oversize(usize),
    /// The tenant is no more.
    #[error("the tenant has been deleted")]
    TenantDeleted,
    /// A blob was erased between the sending of an event that refers to it and its commit.
    #[error("a blob went with the last session that referred to it; send its content again")]
    BlobErased,
    /// The bucket was out of reach or refused the request, for this cause.
    #[error("the blob store: {0}")]
    BlobStore(String),
    /// The bucket lacks the object of this blob, or the end of it.
    #[error("blob {0} is missing from the blob store; uploading the same file again repairs it")]
    ObjectMissing(String),
    /// The object of this blob has other bytes than were stored.
    #[error("blob {0} is damaged in the blob store; uploading the same file again repairs it")]
    ObjectDamaged(String),
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Error {
        if has_code(&error, DISK_FULL) {
            room::note_refusal();
        }
        let violation = error.as_database_error().filter(|error| error.is_foreign_key_violation());

        match violation.and_then(|error| error.constraint()) {
            Some("blob_exists") => Error::BlobErased,
            Some(name) if name.ends_with("_tenant_id_fkey") => Error::TenantDeleted,
            _ => Error::Database(error),
        }
    }
}

fn has_code(error: &sqlx::Error, wanted: &str) -> bool {
    error.as_database_error().and_then(|error| error.code()).is_some_and(|code| code.starts_with(wanted))
}

impl Error {
    pub(crate) fn is_storage_full(&self) -> bool {
        matches!(self, Error::Database(cause) if has_code(cause, DISK_FULL))
    }

    pub(crate) fn is_lock_timeout(&self) -> bool {
        matches!(self, Error::Database(cause) if has_code(cause, LOCK_TIMEOUT))
    }

    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        let cause = match self {
            Error::Database(cause)
            | Error::Migration(MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _)) => {
                cause
            }
            Error::ReadOnly | Error::CommitStalled | Error::HeadMovedBack | Error::BlobStore(_) => {
                return true;
            }
            _ => return false,
        };

        match cause {
            sqlx::Error::Database(_) => TRANSIENT.iter().any(|code| has_code(cause, code)),
            sqlx::Error::Io(_)
            | sqlx::Error::Tls(_)
            | sqlx::Error::Protocol(_)
            | sqlx::Error::PoolTimedOut => true,
            _ => false,
        }
    }
}

impl From<Error> for Fault {
    /// What Postgres said goes to the operator's log, and not to a tenant.
    fn from(error: Error) -> Fault {
        match error {
            Error::SessionDeleted => return Reason::SessionDeleted.because(error.to_string()),
            Error::TenantDeleted => return Reason::TenantDeleted.because(error.to_string()),
            Error::BlobErased => return Reason::NotFound.because(error.to_string()),
            Error::BlobStore(_) => {
                tracing::warn!(%error, "the blob store is unavailable");
                return Reason::BlobStoreUnavailable.because(
                    "the blob store is out of reach, so files cannot be stored or read now; text can",
                );
            }
            // The operator is told of these two once, and not for each call.
            Error::SetAside(_) => return Reason::UnreadableSession.because(error.to_string()),
            _ if error.is_storage_full() => {
                return Reason::StorageFull
                    .because("the database's disk is full; try again once there is room");
            }
            _ => {}
        }
        if error.is_transient() {
            tracing::warn!(%error, "the database is unavailable");
            return Reason::Unavailable.because("the database is unavailable");
        }

        tracing::error!(%error, "a call to the store failed");
        match error {
            Error::Database(_) | Error::Migration(_) | Error::Unsuitable(_) | Error::Oversize(_) => {
                Reason::Internal.because("the database refused a statement")
            }
            unreadable => {
                Reason::UnreadableSession.because(format!("the session cannot be read: {unreadable}"))
            }
        }
    }
}

impl From<Error> for tonic::Status {
    fn from(error: Error) -> tonic::Status {
        Fault::from(error).into()
    }
}

pub(crate) fn check_format(format: i16) -> Result<()> {
    if format > SEALED_FORMAT { Err(Error::NewerFormat(format)) } else { Ok(()) }
}
