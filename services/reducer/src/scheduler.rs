//! Which commands are decided when.
//!
//! A session is in one read or one commit at a time, and its further commands gather behind that. There is no
//! timer: a round takes whatever gathered while the last ones were being committed. Reads run beside the
//! rounds, so a session with a long log to replay holds up no other. Tenants take turns at both.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::pin::pin;
use std::sync::Arc;

use futures::{FutureExt, Stream, StreamExt};
use tokio::task::{JoinError, JoinSet};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use turnlog_bus::{Bus, Interest, ReplyAddress};
use turnlog_core::SessionKey;
use turnlog_host::{Host, telemetry};
use turnlog_journal::Journal;
use turnlog_proto::internal::Envelope;
use turnlog_quotas::{FairQueue, FairSemaphore, MemoryBudget, Reservation};
use turnlog_store::Store;

use crate::cache::{Cache, Session};
use crate::clock::Clock;
use crate::commit::{Released, Round};
use crate::job::{self, Batch, Job, Outbox, Ticket, reply_to_fault};
use crate::metrics::Metrics;
use crate::{fork, load};

const MIB: usize = 1_024 * 1_024;
/// The encoded commands that may be held at once. Beyond it, or a tenant's part of it, senders try again.
const QUEUE_BYTES: usize = 64 * MIB;
/// What a command is charged for beyond its own bytes.
const JOB_OVERHEAD_BYTES: usize = 512;
/// Two, so that one round is decided and sent while the other waits for the disk.
const COMMITS_AT_ONCE: usize = 2;
/// More would only queue for connections, where tenants do not take turns.
const READS_AT_ONCE: usize = 32;
const ROUND_SESSIONS: usize = 512;
const ROUND_BYTES: usize = 4 * MIB;

type Arrival = (ReplyAddress, Vec<Envelope>);
/// A session with what its commands need, or else its name, once they have been answered.
type Loaded = Result<(Batch, Box<Session>), SessionKey>;

pub(crate) struct Scheduler {
    store: Store,
    journal: Journal,
    /// For the sessions that are being read.
    memory: MemoryBudget,
    bus: Bus,
    interest: Interest,
    metrics: Arc<Metrics>,
    clock: Clock,
    cache: Cache,
    queue_space: FairSemaphore,
    /// Every session that has commands in any stage, with those that have yet to begin.
    waiting: HashMap<SessionKey, Vec<Job>>,
    /// The sessions with commands waiting and none under way.
    free: FairQueue<SessionKey>,
    /// Those that must be read first, with what the cache had of each.
    unread: FairQueue<(Batch, Option<Box<Session>>)>,
    loaded: VecDeque<(Batch, Box<Session>)>,
    loads: JoinSet<Loaded>,
    commits: JoinSet<Vec<Released>>,
}

impl Scheduler {
    pub fn new(host: &Host, journal: &Journal, clock: Clock, interest: Interest) -> Scheduler {
        Scheduler {
            store: host.store.clone(),
            journal: journal.clone(),
            memory: host.settings.sizes.memory_budget(),
            bus: host.bus.clone(),
            interest,
            metrics: Metrics::new(),
            clock,
            cache: Cache::new(host.settings.sizes.cache_mib as usize * MIB),
            queue_space: FairSemaphore::new(QUEUE_BYTES),
            waiting: HashMap::new(),
            free: FairQueue::default(),
            unread: FairQueue::default(),
            loaded: VecDeque::new(),
            loads: JoinSet::new(),
            commits: JoinSet::new(),
        }
    }

    /// Takes commands until `stopped`, and then finishes those that it has.
    pub async fn run(mut self, commands: impl Stream<Item = Arrival>, stopped: CancellationToken) {
        let mut commands = pin!(commands.take_until(stopped.cancelled()).fuse());

        loop {
            tokio::select! {
                Some(arrived) = commands.next() => self.accept(arrived).await,
                Some(loaded) = self.loads.join_next() => match joined(loaded) {
                    Ok(ready) => self.loaded.push_back(ready),
                    Err(key) => self.release((key, None)),
                },
                Some(released) = self.commits.join_next() => {
                    joined(released).into_iter().for_each(|session| self.release(session));
                }
                else => return,
            }

            while let Some(Some(arrived)) = commands.next().now_or_never() {
                self.accept(arrived).await;
            }
            while self.commits.len() < COMMITS_AT_ONCE && self.begin_round() {}
            self.begin_reads();
        }
    }

    async fn accept(&mut self, (address, envelopes): Arrival) {
        let mut turned_away = Outbox::default();

        for envelope in envelopes {
            let size_bytes = envelope.command.len() + JOB_OVERHEAD_BYTES;

            match job::open(&envelope) {
                Ok((key, command)) => match self.queue_space.take(key.tenant(), size_bytes) {
                    Some(share) => {
                        let ticket = Ticket { address: address.clone(), id: envelope.id, share };
                        self.enqueue(key, Job { command, ticket, expire_time_us: envelope.expire_time_us });
                    }
                    None => turned_away.add(address.clone(), envelope.id, None),
                },
                Err(fault) => turned_away.add(address.clone(), envelope.id, reply_to_fault(&fault)),
            }
        }
        turned_away.send(&self.bus).await;
    }

    fn enqueue(&mut self, key: SessionKey, job: Job) {
        match self.waiting.entry(key) {
            Entry::Occupied(entry) => entry.into_mut().push(job),
            Entry::Vacant(entry) => {
                self.free.push(entry.key().tenant(), entry.key().clone());
                entry.insert(vec![job]);
            }
        }
    }

    /// Decides and commits what is ready, and tells whether there was any.
    fn begin_round(&mut self) -> bool {
        let (mut ready, mut size_bytes) = (Vec::new(), 0);
        while ready.len() < ROUND_SESSIONS
            && size_bytes < ROUND_BYTES
            && let Some((batch, session)) = self.loaded.pop_front().or_else(|| self.next_cached())
        {
            size_bytes += batch.size_bytes();
            ready.push((batch, session));
        }
        if ready.is_empty() {
            return false;
        }

        // Each round is decided in its own task, so rounds and the taking of commands use a core each.
        let mut round = Round::new(self.clock.now(), self.store.estimate_now_us(), ready.len());
        let (store, bus, interest) = (self.store.clone(), self.bus.clone(), self.interest.clone());
        let metrics = Arc::clone(&self.metrics);
        self.commits.spawn(async move {
            ready.into_iter().for_each(|(batch, session)| round.decide(batch, session));
            round.commit(store, bus, interest, metrics).await
        });
        true
    }

    /// The next free session that can be decided from memory. Those before it wait to be read.
    fn next_cached(&mut self) -> Option<(Batch, Box<Session>)> {
        loop {
            let key = self.free.pop()?;
            let jobs = self.waiting.get_mut(&key).map(std::mem::take).unwrap_or_default();
            let cached = self.cache.take(&key);
            let batch = Batch::new(key, jobs);

            match cached {
                Some(session) if load::is_complete(&session, &batch.needs) => return Some((batch, session)),
                cached => self.unread.push(batch.key.tenant(), (batch, cached)),
            }
        }
    }

    /// While commits stall, reads stop too, since what they bring is outside the cache's bound.
    fn begin_reads(&mut self) {
        while self.loads.len() < READS_AT_ONCE
            && self.loaded.len() < ROUND_SESSIONS
            && let Some((batch, cached)) = self.unread.pop()
        {
            let memory = self.memory.work(batch.key.tenant()).charge(0);
            self.loads.spawn(read(self.journal.clone(), memory, self.bus.clone(), batch, cached));
        }
    }

    fn release(&mut self, (key, session): Released) {
        if self.waiting.get(&key).is_some_and(Vec::is_empty) {
            self.waiting.remove(&key);
        } else {
            self.free.push(key.tenant(), key.clone());
        }

        if let Some(session) = session {
            self.cache.put(key, session);
        }
    }
}

async fn read(
    journal: Journal,
    mut memory: Reservation,
    bus: Bus,
    mut batch: Batch,
    cached: Option<Box<Session>>,
) -> Loaded {
    let store = journal.store();
    batch.drop_expired(store.estimate_now_us());

    let span = tracing::info_span!("load", tenant = %batch.key.tenant(), session = batch.key.id());
    telemetry::discard(&span);

    let fault =
        match load::load(&journal, &mut memory, &batch.key, cached, &batch.needs).instrument(span).await {
            Ok(session) if fork::is_due(&batch, &session) => {
                return Err(fork::make(&journal, memory, &bus, batch, session.state).await);
            }
            Ok(session) => return Ok((batch, session)),
            Err(fault) => fault,
        };
    store.set_aside_if_unreadable(&batch.key, &fault).await;

    let mut outbox = Outbox::default();
    for Job { ticket, .. } in batch.jobs {
        outbox.add(ticket.address, ticket.id, reply_to_fault(&fault));
    }
    outbox.send(&bus).await;
    Err(batch.key)
}

/// A task that panicked took its sessions with it, so the panic goes on, rather than leave them stuck.
fn joined<T>(result: Result<T, JoinError>) -> T {
    result.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
