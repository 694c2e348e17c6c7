//! Every reason for which Turnlog says no, and the one place where each gets its status code.

use std::fmt;
use std::time::Duration;

use tonic::metadata::MetadataMap;
use tonic::{Code, Status};
use tonic_types::{ErrorDetail, ErrorInfo, RetryInfo, StatusExt};
use turnlog_proto::internal::Refusal;
use turnlog_proto::v1;

use crate::quota::Excess;

/// The `domain` of every `google.rpc.ErrorInfo` that Turnlog sends.
pub const ERROR_DOMAIN: &str = "turnlog";

macro_rules! reasons {
    ($($(#[doc = $doc:literal])+ $variant:ident = $name:literal, $code:ident;)+) => {
        /// A stable name for the cause of a failure. Clients may match on it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Reason {
            $($(#[doc = $doc])+ $variant,)+
        }

        impl Reason {
            /// All reasons.
            pub const ALL: &[Reason] = &[$(Reason::$variant),+];

            /// The name that clients see.
            pub fn name(self) -> &'static str {
                match self { $(Reason::$variant => $name,)+ }
            }

            /// The gRPC status code of a call that fails for this reason.
            pub fn code(self) -> Code {
                match self { $(Reason::$variant => Code::$code,)+ }
            }

            /// What it means, in a sentence.
            pub fn meaning(self) -> &'static str {
                match self { $(Reason::$variant => concat!($($doc),+).trim_start(),)+ }
            }
        }
    };
}

reasons! {
    /// The call has no key, or one that is not known.
    InvalidKey = "invalid_key", Unauthenticated;
    /// The call needs the operator's key and has a tenant's, or the other way round.
    WrongKey = "wrong_key", PermissionDenied;
    /// The key has been revoked, or the key that minted the token has.
    KeyRevoked = "key_revoked", Unauthenticated;
    /// The key has expired, or the key that minted the token has.
    KeyExpired = "key_expired", Unauthenticated;
    /// The browser token has expired. A new one will work.
    TokenExpired = "token_expired", Unauthenticated;
    /// The key's scope is too small for the call.
    InsufficientScope = "insufficient_scope", PermissionDenied;
    /// The browser token lacks the right, or no token may do this.
    InsufficientRights = "insufficient_rights", PermissionDenied;
    /// The operator has suspended the tenant.
    TenantSuspended = "tenant_suspended", PermissionDenied;
    /// A field of the request is missing or malformed.
    InvalidRequest = "invalid_request", InvalidArgument;
    /// A body or a line is not the JSON that it should be.
    InvalidJson = "invalid_json", InvalidArgument;
    /// A field of an event is missing or malformed.
    InvalidEvent = "invalid_event", InvalidArgument;
    /// A page token or a `Last-Event-ID` is not one that this query gave out.
    InvalidCursor = "invalid_cursor", InvalidArgument;
    /// A cursor lies past the session's newest event, or names one that a database failover has lost.
    CursorPastHead = "cursor_past_head", OutOfRange;
    /// The change feed no longer keeps the changes that follow the cursor.
    CursorExpired = "cursor_expired", OutOfRange;
    /// No source has that name, or none recognises the input.
    UnknownSource = "unknown_source", InvalidArgument;
    /// No format has that name, or it cannot be used in that way.
    UnknownFormat = "unknown_format", InvalidArgument;
    /// No method or route has that path.
    UnknownRoute = "unknown_route", Unimplemented;
    /// Something is larger, or more numerous, than a limit allows. The message names the limit.
    LimitExceeded = "limit_exceeded", InvalidArgument;
    /// The tenant writes faster than its quota allows. The same call will pass after the wait that it is given.
    RateLimited = "rate_limited", ResourceExhausted;
    /// The tenant has as many stored bytes, open streams or running runs as its quota allows.
    QuotaExceeded = "quota_exceeded", ResourceExhausted;
    /// The tenant has no session with that id.
    SessionNotFound = "session_not_found", NotFound;
    /// The session has been deleted. Only an import or a fork takes its name again.
    SessionDeleted = "session_deleted", NotFound;
    /// The tenant was deleted while the call was under way.
    TenantDeleted = "tenant_deleted", NotFound;
    /// A tenant's archive is cut short, damaged, or from a newer release.
    InvalidArchive = "invalid_archive", InvalidArgument;
    /// The session has no such run, event, message or part, or the tenant no such blob.
    NotFound = "not_found", NotFound;
    /// The name is taken.
    AlreadyExists = "already_exists", AlreadyExists;
    /// Postgres, NATS or every reducer is out of reach. The call is safe to repeat.
    Unavailable = "unavailable", Unavailable;
    /// Postgres's disk is full. Reads go on, and the call is safe to repeat once the operator has made room.
    StorageFull = "storage_full", Unavailable;
    /// The object store that keeps files is out of reach. Text goes on, and the call is safe to repeat.
    BlobStoreUnavailable = "blob_store_unavailable", Unavailable;
    /// Stored data was written by a newer release, or is damaged.
    UnreadableSession = "unreadable_session", DataLoss;
    /// A fault in Turnlog. The server's log has the details.
    Internal = "internal", Internal;

    /// The run has been leased, and the token is not the newest.
    StaleFence = "stale_fence", Aborted;
    /// Another writer holds a lease that has not expired.
    LeaseHeld = "lease_held", Aborted;
    /// The run has been taken over too often, and has failed.
    TooManyTakeovers = "too_many_takeovers", FailedPrecondition;
    /// The event's id is known, with other content.
    ConflictingEventId = "conflicting_event_id", AlreadyExists;
    /// The session's newest event is not the expected one.
    UnexpectedSeq = "unexpected_seq", Aborted;
    /// The session was written in another dialect than the import's.
    SourceMismatch = "source_mismatch", FailedPrecondition;
    /// The session has ended.
    SessionEnded = "session_ended", FailedPrecondition;
    /// The run is not known.
    RunNotStarted = "run_not_started", FailedPrecondition;
    /// The run has completed, failed or been canceled.
    RunAlreadyTerminal = "run_already_terminal", FailedPrecondition;
    /// An input with that id is already waiting.
    InputAlreadyQueued = "input_already_queued", FailedPrecondition;
    /// No input with that id is waiting.
    InputNotQueued = "input_not_queued", FailedPrecondition;
    /// A run is running, and the request is not one that waits.
    SessionBusy = "session_busy", FailedPrecondition;
    /// The tenant has no agent with that name, or it has no such version.
    AgentNotFound = "agent_not_found", NotFound;
    /// Another client has claimed the call, and may have run it.
    CallAlreadyClaimed = "call_already_claimed", FailedPrecondition;
    /// The server has no `TURNLOG_SECRET_KEY`, or not the one that the secret was stored with.
    SecretsUnavailable = "secrets_unavailable", FailedPrecondition;

    /// A run was started twice, or interrupted while interrupted.
    InvalidRunTransition = "invalid_run_transition", FailedPrecondition;
    /// A sub-agent sent a run event other than progress.
    ChildRunLifecycle = "child_run_lifecycle", FailedPrecondition;
    /// A scope is unknown, has ended, was started twice, or has an unknown parent.
    InvalidExecutionScope = "invalid_execution_scope", FailedPrecondition;
    /// A known item was started again.
    ItemAlreadyStarted = "item_already_started", FailedPrecondition;
    /// An unknown item was updated, completed or failed.
    ItemNotStarted = "item_not_started", FailedPrecondition;
    /// An event states a kind other than its item's.
    IncompatibleItemKind = "incompatible_item_kind", FailedPrecondition;
    /// The item has completed or failed.
    ItemAlreadyClosed = "item_already_closed", FailedPrecondition;
    /// A part id appears twice in one snapshot.
    DuplicatePartId = "duplicate_part_id", FailedPrecondition;
    /// An append is of another type than its part.
    IncompatiblePartKind = "incompatible_part_kind", FailedPrecondition;
    /// An append is not text to text, a list to a list, or a fragment of a call's arguments.
    UnsupportedPartAppend = "unsupported_part_append", FailedPrecondition;
    /// A run was completed while an item was open.
    RunCompletedWithOpenItems = "run_completed_with_open_items", FailedPrecondition;
    /// An output ref names an item that is missing or not completed, or a missing part.
    InvalidOutputRef = "invalid_output_ref", FailedPrecondition;
    /// A known interaction was requested again.
    InteractionAlreadyRequested = "interaction_already_requested", FailedPrecondition;
    /// An unknown interaction was resolved.
    InteractionNotRequested = "interaction_not_requested", FailedPrecondition;
    /// An interaction was resolved twice.
    InteractionAlreadyResolved = "interaction_already_resolved", FailedPrecondition;
    /// A resolution states a kind other than its request's.
    IncompatibleInteractionKind = "incompatible_interaction_kind", FailedPrecondition;
    /// A known continuation was created again.
    ContinuationAlreadyCreated = "continuation_already_created", FailedPrecondition;
    /// An unknown continuation was resumed.
    ContinuationNotCreated = "continuation_not_created", FailedPrecondition;
    /// A resumption states a kind other than its continuation's.
    IncompatibleContinuationKind = "incompatible_continuation_kind", FailedPrecondition;
}

impl Reason {
    /// The reason with this name.
    pub fn named(name: &str) -> Option<Reason> {
        Reason::ALL.iter().copied().find(|reason| reason.name() == name)
    }

    /// A fault for this reason.
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault { reason: self, message: message.into(), excess: None }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// An expected failure: a reason for programs, and a message for people.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}: {message}")]
pub struct Fault {
    /// The cause.
    pub reason: Reason,
    /// What exactly was wrong, and where possible what to do.
    pub message: String,
    /// Set if a quota refused the call.
    pub excess: Option<Excess>,
}

impl Fault {
    /// A fault that crossed the wire. A reason from a newer release is kept in the message.
    pub fn from_wire(reason: &str, message: &str) -> Fault {
        match Reason::named(reason) {
            Some(reason) => reason.because(message),
            None => Reason::Internal.because(format!("{reason}: {message}")),
        }
    }

    /// Whether the cause is ours and will pass, so that what must go on should try again.
    pub fn is_outage(&self) -> bool {
        self.reason.code() == Code::Unavailable
    }

    /// The gRPC status for this fault, with `metadata` in its `ErrorInfo`.
    pub fn into_status_with<const N: usize>(self, metadata: [(String, String); N]) -> Status {
        let mut info = ErrorInfo::new(self.reason.name(), ERROR_DOMAIN, metadata);
        let (mut retry, mut headers) = (None, MetadataMap::new());

        if let Some(Excess { quota, retry_after_ms }) = self.excess {
            info.metadata.insert("limit".to_owned(), quota.name().to_owned());
            info.metadata.insert("retry_after_ms".to_owned(), retry_after_ms.to_string());
            retry = Some(RetryInfo::new(Some(Duration::from_millis(retry_after_ms.into()))).into());
            headers.insert("retry-after", retry_after_ms.div_ceil(1_000).into());
        }
        let details = [ErrorDetail::from(info)].into_iter().chain(retry);

        // A status travels in a header, whose size clients limit, and a message may quote its input.
        let message = &self.message[..self.message.floor_char_boundary(1_024)];
        Status::with_error_details_vec_and_metadata(self.reason.code(), message, details, headers)
    }
}

impl From<Fault> for Status {
    fn from(fault: Fault) -> Status {
        fault.into_status_with([])
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Refusal {
        Refusal { reason: fault.reason.name().to_owned(), message: fault.message }
    }
}

impl From<Fault> for v1::Error {
    fn from(fault: Fault) -> v1::Error {
        v1::Error { code: fault.reason.name().to_owned(), message: fault.message, detail: String::new() }
    }
}
