//! The commands that a reducer takes, each with the type of its reply.

use turnlog_core::{Fault, Reason};
use turnlog_proto::internal::{Append, CheckDeadline, EndInput, Grant, SendInput, command, reply};
use turnlog_proto::v1::{
    AcquireLeaseRequest, AnswerRequest, AnswerResponse, AppendResponse, CancelRequest, CancelResponse,
    ClaimCallRequest, ClearContextRequest, ForkRequest, ForkResponse, KeepAliveRequest, KeepAliveResponse,
    Lease, ReleaseLeaseRequest, RenewLeaseRequest, RewindRequest, SendMessageResponse, TakeSteeringRequest,
};

/// Something for a reducer to decide. Every command is safe to send twice.
pub trait Command {
    /// What it gives once it is committed.
    type Reply;

    /// The command as the bus carries it.
    fn into_kind(self) -> command::Kind;

    /// Its reply, if that is what this is.
    fn reply(kind: Option<reply::Kind>) -> Option<Self::Reply>;
}

/// Takes the lease on a run, if it waits for a worker.
pub struct ClaimRun(pub AcquireLeaseRequest);

impl From<ClaimRun> for AcquireLeaseRequest {
    fn from(ClaimRun(request): ClaimRun) -> AcquireLeaseRequest {
        request
    }
}

macro_rules! commands {
    ($($kind:ident($command:ty) -> $reply:ty = $pattern:pat => $value:expr;)+) => {$(
        impl Command for $command {
            type Reply = $reply;

            fn into_kind(self) -> command::Kind {
                command::Kind::$kind(self.into())
            }

            fn reply(kind: Option<reply::Kind>) -> Option<$reply> {
                use reply::Kind::*;
                match kind {
                    Some(Refusal(_)) => None,
                    $pattern => Some($value),
                    #[allow(unreachable_patterns, reason = "some commands take any reply")]
                    _ => None,
                }
            }
        }
    )+};
}

commands! {
    Append(Append) -> AppendResponse = Some(Appended(response)) => response;
    KeepAlive(KeepAliveRequest) -> KeepAliveResponse = Some(Alive(response)) => response;
    AcquireLease(AcquireLeaseRequest) -> Lease = Some(Lease(lease)) => lease;
    RenewLease(RenewLeaseRequest) -> Lease = Some(Lease(lease)) => lease;
    ReleaseLease(ReleaseLeaseRequest) -> () = _ => ();
    Cancel(CancelRequest) -> CancelResponse = Some(Canceled(response)) => response;
    Answer(AnswerRequest) -> AnswerResponse = Some(Answered(response)) => response;
    EndInput(EndInput) -> () = _ => ();
    CheckDeadline(CheckDeadline) -> () = _ => ();
    SendInput(SendInput) -> SendMessageResponse = Some(Sent(response)) => response;
    ClearContext(ClearContextRequest) -> u64 = Some(Seq(seq)) => seq;
    Rewind(RewindRequest) -> u64 = Some(Seq(seq)) => seq;
    ClaimCall(ClaimCallRequest) -> u64 = Some(Seq(seq)) => seq;
    ClaimRun(ClaimRun) -> Grant = Some(Granted(grant)) => grant;
    TakeSteering(TakeSteeringRequest) -> u64 = Some(Seq(seq)) => seq;
    Fork(ForkRequest) -> ForkResponse = Some(Forked(response)) => response;
}

/// The fault for a reply that does not fit its command.
pub fn unexpected_reply() -> Fault {
    Reason::Internal.because("the reducer's reply does not fit the command")
}
