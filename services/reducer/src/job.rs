//! Commands as the reducer holds them, and the answers that it owes.

use std::collections::HashMap;

use prost::Message;
use turnlog_bus::{Bus, ReplyAddress};
use turnlog_core::{Fault, Needs, Reason, SessionKey, TenantId};
use turnlog_proto::internal::command::Kind;
use turnlog_proto::internal::{Append, Command, Envelope, Outcome, Reply, reply};
use turnlog_quotas::Share;
use uuid::Uuid;

use crate::cache::Session;

/// A command that waits to be decided.
pub(crate) struct Job {
    pub command: Command,
    pub ticket: Ticket,
    /// When its sender stops waiting for it.
    pub expire_time_us: Option<i64>,
}

/// Who is owed the outcome of a command.
pub(crate) struct Ticket {
    pub address: ReplyAddress,
    pub id: u64,
    /// The command's share of the memory for commands.
    pub share: Share,
}

/// The commands of one session that are decided and committed together.
pub(crate) struct Batch {
    pub key: SessionKey,
    pub jobs: Vec<Job>,
    pub needs: Needs,
}

impl Batch {
    pub fn new(key: SessionKey, jobs: Vec<Job>) -> Batch {
        let mut needs = Needs::default();
        jobs.iter().for_each(|job| needs.add(&job.command));
        Batch { key, jobs, needs }
    }

    /// Drops the commands whose senders have stopped waiting. They have sent them again, or have told their callers
    /// of a refusal or an outage.
    pub fn drop_expired(&mut self, now_us: i64) {
        self.jobs.retain(|job| job.expire_time_us.is_none_or(|expire_time_us| now_us <= expire_time_us));
    }

    pub fn size_bytes(&self) -> usize {
        self.jobs.iter().map(|job| job.ticket.share.size()).sum()
    }
}

pub(crate) fn open(envelope: &Envelope) -> Result<(SessionKey, Command), Fault> {
    let malformed =
        |error: &dyn std::fmt::Display| Reason::Internal.because(format!("a command is malformed: {error}"));

    let tenant = TenantId(Uuid::from_slice(&envelope.tenant_id).map_err(|error| malformed(&error))?);
    let command = Command::decode(&envelope.command[..]).map_err(|error| malformed(&error))?;
    Ok((SessionKey::new(tenant, &envelope.session_id)?, command))
}

/// Refuses a command that is meant for a session which has been deleted, even if another has taken its name since.
pub(crate) fn check_not_for_deleted(
    key: &SessionKey,
    session: &Session,
    command: &Command,
) -> Result<(), Fault> {
    if session.version > 0 && session.state.head_seq() == 0 && !is_explicit_create(command) {
        return Err(key.deleted());
    }

    let token = lease_token(command);
    if (1..=session.state.header().recreate_time_us.cast_unsigned()).contains(&token) {
        let message = format!("token {token} is of a deleted session that had the name {:?}", key.id());
        return Err(Reason::StaleFence.because(message));
    }
    Ok(())
}

/// Zero for a command that has none.
fn lease_token(command: &Command) -> u64 {
    match &command.kind {
        Some(Kind::Append(Append { request: Some(request), .. })) => request.lease_token,
        Some(Kind::KeepAlive(request)) => request.lease_token,
        Some(Kind::RenewLease(request)) => request.lease_token,
        Some(Kind::ReleaseLease(request)) => request.lease_token,
        Some(Kind::TakeSteering(request)) => request.lease_token,
        _ => 0,
    }
}

/// Whether a command may take the name of a deleted session: it is an import that expects an empty log.
fn is_explicit_create(command: &Command) -> bool {
    let Some(Kind::Append(Append { request: Some(request), dialect, .. })) = &command.kind else {
        return false;
    };
    !dialect.is_empty() && request.expected_seq == Some(0)
}

/// The reply for a command that could not be decided. With none, its sender tries again.
pub(crate) fn reply_to_fault(fault: &Fault) -> Option<Reply> {
    (fault.reason != Reason::Unavailable)
        .then(|| Reply { kind: Some(reply::Kind::Refusal(fault.clone().into())) })
}

/// Outcomes, gathered into one message for each sender.
#[derive(Default)]
pub(crate) struct Outbox(HashMap<ReplyAddress, Vec<Outcome>>);

impl Outbox {
    pub fn add(&mut self, address: ReplyAddress, id: u64, reply: Option<Reply>) {
        self.0.entry(address).or_default().push(Outcome { id, reply });
    }

    pub async fn send(self, bus: &Bus) {
        for (address, outcomes) in self.0 {
            bus.send_outcomes(&address, outcomes).await;
        }
    }
}
