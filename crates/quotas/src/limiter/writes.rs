//! What each kind of write costs, and whether it is refused or made to wait.

use std::time::Duration;

use prost::Message;
use tokio::time::{Instant, sleep_until};
use turnlog_core::quota::{Leeway, Quota, RunChanges};
use turnlog_core::{Fault, SessionKey, TenantId, keyed};
use turnlog_proto::internal::command::Kind;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, ForkRequest, InputQueued, Quotas};
use turnlog_store::Store;
use uuid::Uuid;

use super::rate::Shortage;
use super::{Account, QuotaLimiter, REFUSAL_DELAY};

/// Waiting alone frees neither, so these are only how often it is fair to ask.
const FULL_RETRY_AFTER: Duration = Duration::from_secs(10);
const BUSY_RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
struct Write {
    event_count: u64,
    size_bytes: u64,
    leeway: Leeway,
    /// It waits for a rate for however long that takes, as nobody is there to send it again.
    waits: bool,
}

impl Write {
    fn of(events: &[Event]) -> Write {
        let size_bytes = events.iter().map(|event| event.encoded_len() as u64).sum();
        Write { event_count: events.len() as u64, size_bytes, ..Write::default() }
    }

    fn one(message: &impl Message) -> Write {
        Write { event_count: 1, size_bytes: message.encoded_len() as u64, ..Write::default() }
    }
}

/// The places of the runs that a write starts. One that is not released expires.
#[must_use]
pub struct RunReservation(Option<(TenantId, Uuid)>);

impl RunReservation {
    /// Once the write is decided, its runs count for themselves.
    pub async fn release(self, store: &Store) {
        if let Some((tenant, reservation_id)) = self.0 {
            Box::pin(store.release_runs(tenant, reservation_id)).await.ok();
        }
    }
}

impl QuotaLimiter {
    /// Lets in what is stored outside any log: a blob, or a version of an agent.
    pub async fn admit_bytes(&self, tenant: TenantId, size_bytes: usize) -> Result<(), Fault> {
        let write = Write { size_bytes: size_bytes as u64, ..Write::default() };
        self.admit(&*self.account(tenant).await?, write).await
    }

    /// Lets a producer's batch in, whole or not at all. An import is a record of runs, so it needs no places.
    pub async fn admit_events(
        &self,
        key: &SessionKey,
        events: &[Event],
        is_import: bool,
    ) -> Result<RunReservation, Fault> {
        let account = self.account(key.tenant()).await?;
        if events.is_empty() || account.limits() == Quotas::default() {
            return Ok(RunReservation(None));
        }

        Box::pin(async {
            let leeway = self.leeway(&account, key, events).await?;
            let changes = if is_import { RunChanges::default() } else { RunChanges::of(events) };
            let write = Write { leeway, waits: is_import, ..Write::of(events) };
            self.admit_with_runs(&account, key, write, &changes).await
        })
        .await
    }

    /// Lets a message to an agent in.
    pub async fn admit_input(&self, key: &SessionKey, input: &InputQueued) -> Result<RunReservation, Fault> {
        let starting = vec![keyed::run_id(&input.input_id)];
        let changes = RunChanges { starting, ending: Vec::new(), waits_its_turn: true };
        self.admit_with_runs(&*self.account(key.tenant()).await?, key, Write::one(input), &changes).await
    }

    /// Lets the agent-runner's events in. What a model or a tool has given cannot be had again, so a full tenant
    /// is refused only the start of a further request or call.
    pub async fn admit_step(&self, tenant: TenantId, events: &[Event]) -> Result<(), Fault> {
        let account = self.account(tenant).await?;
        if account.limits() == Quotas::default() {
            return Ok(());
        }

        let begins =
            |event: &Event| matches!(event.body, Some(Body::ModelRequested(_) | Body::ToolStarting(_)));
        let leeway = if events.iter().any(begins) { Leeway::None } else { Leeway::Any };
        let write = Write { leeway, waits: true, ..Write::of(events) };
        Box::pin(self.admit(&account, write)).await
    }

    /// Lets in the commands that write and have no way in of their own. The others cost nothing: no quota may
    /// keep a run from being canceled, or a lease from being kept.
    pub async fn admit_command(&self, key: &SessionKey, command: &Kind) -> Result<(), Fault> {
        let write = match command {
            Kind::Answer(request) => {
                let ids = [&request.session_id, &request.run_id, &request.scope_id, &request.interaction_id];
                let own_bytes = request.encoded_len() - ids.iter().map(|id| id.len()).sum::<usize>();
                Write { leeway: Leeway::of_closing(own_bytes), ..Write::one(request) }
            }
            Kind::ClaimCall(request) => Write { leeway: Leeway::Any, ..Write::one(request) },
            Kind::ClearContext(request) => Write::one(request),
            Kind::Rewind(request) => Write::one(request),
            Kind::Fork(request) => return Box::pin(self.admit_fork(key.tenant(), request)).await,
            _ => return Ok(()),
        };
        Box::pin(async { self.admit(&*self.account(key.tenant()).await?, write).await }).await
    }

    /// A fork costs the bytes that it copies. They are measured only once the request itself has been let in.
    async fn admit_fork(&self, tenant: TenantId, request: &ForkRequest) -> Result<(), Fault> {
        let account = self.account(tenant).await?;
        self.admit(&account, Write::one(request)).await?;

        let Quotas { bytes_per_second, stored_bytes, .. } = account.limits();
        if bytes_per_second.or(stored_bytes).is_none() {
            return Ok(());
        }
        let through_seq = if request.at_seq == 0 { u64::MAX } else { request.at_seq };
        let size_bytes =
            self.0.store.log_bytes(&SessionKey::new(tenant, &request.session_id)?, through_seq).await?;
        self.admit(&account, Write { size_bytes, ..Write::default() }).await
    }

    /// The least leeway among the events. The ending of a session that does not exist would create it, and has none.
    async fn leeway(&self, account: &Account, key: &SessionKey, events: &[Event]) -> Result<Leeway, Fault> {
        if account.limits().stored_bytes.is_none() {
            return Ok(Leeway::None);
        }
        let leeway = events.iter().map(Leeway::of).min().unwrap_or_default();

        let ends_session = events.iter().any(|event| matches!(event.body, Some(Body::SessionEnded(_))));
        if leeway > Leeway::None && ends_session && self.0.store.session(key).await?.is_none() {
            return Ok(Leeway::None);
        }
        Ok(leeway)
    }

    async fn admit(&self, account: &Account, write: Write) -> Result<(), Fault> {
        self.pay(account, write).await?;
        account.books().count_stored(write.size_bytes);
        Ok(())
    }

    /// The rates come first and are not refunded, so that they bound how often Postgres is asked for places.
    async fn admit_with_runs(
        &self,
        account: &Account,
        key: &SessionKey,
        write: Write,
        changes: &RunChanges,
    ) -> Result<RunReservation, Fault> {
        self.pay(account, write).await?;
        let reservation = self.reserve(account, key, changes).await?;
        account.books().count_stored(write.size_bytes);
        Ok(reservation)
    }

    /// Checks that a write fits, and spends the rates on it. It waits for them while a refusal would be delayed.
    async fn pay(&self, account: &Account, write: Write) -> Result<(), Fault> {
        let start = Instant::now();

        loop {
            let overflowed = account.books().overflows(write.size_bytes, write.leeway);
            if let Some(limit) = overflowed {
                return Err(self.refuse(Quota::StoredBytes, limit, start, start + FULL_RETRY_AFTER).await);
            }

            let Some(Shortage { quota, per_second, end_time, ask_time }) = self.spend(account, write).await?
            else {
                return Ok(());
            };
            if !write.waits && end_time > start + REFUSAL_DELAY {
                return Err(self.refuse(quota, per_second, start, end_time).await);
            }
            sleep_until(ask_time).await;
        }
    }

    /// Spends both rates, or neither.
    async fn spend(&self, account: &Account, write: Write) -> Result<Option<Shortage>, Fault> {
        let (store, Quotas { events_per_second, bytes_per_second, .. }) = (&self.0.store, account.limits());

        if let Some(shortage) = account.events.spend(store, events_per_second, write.event_count).await? {
            return Ok(Some(shortage));
        }
        let shortage = account.bytes.spend(store, bytes_per_second, write.size_bytes).await?;
        if shortage.is_some() {
            account.events.refund(events_per_second, write.event_count);
        }
        Ok(shortage)
    }

    async fn reserve(
        &self,
        account: &Account,
        key: &SessionKey,
        changes: &RunChanges,
    ) -> Result<RunReservation, Fault> {
        let Some(limit) = account.limits().concurrent_runs.filter(|_| !changes.starting.is_empty()) else {
            return Ok(RunReservation(None));
        };
        let start = Instant::now();

        let asking = account.asking.lock().await;
        let reserved = self.0.store.reserve_runs(key, changes, limit).await?;
        drop(asking);

        match reserved {
            Some(reservation_id) => Ok(RunReservation(Some((key.tenant(), reservation_id)))),
            None => {
                Err(self.refuse(Quota::ConcurrentRuns, limit, start, Instant::now() + BUSY_RETRY_AFTER).await)
            }
        }
    }
}
