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
use turnlog_bus::{Bus, ReplyAddress};
use turnlog_core::{Fault, SessionKey};
use turnlog_host::{Host, Room};
use turnlog_proto::internal::Envelope;
use turnlog_store::Store;

use crate::cache::{Cache, Session};
use crate::clock::Clock;
use crate::commit::{Released, Round};
use crate::job::{self, Job, Outbox, Ticket, Work, reply_to_fault};
use crate::metrics::Metrics;
use crate::turns::Turns;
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

type Commands = (ReplyAddress, Vec<Envelope>);
/// A session with what its commands need, or else its name, once they have been answered.
type Loaded = Result<(Work, Box<Session>), SessionKey>;

pub(crate) struct Scheduler {
    store: Store,
    bus: Bus,
    metrics: Arc<Metrics>,
    clock: Clock,
    cache: Cache,
    room: Room,
    /// Every session that has commands in any stage, with those that have yet to begin.
    waiting: HashMap<SessionKey, Vec<Job>>,
    /// The sessions with commands waiting and none under way.
    free: Turns<SessionKey>,
    /// Those that must be read first, with what the cache had of each.
    unread: Turns<(Work, Option<Box<Session>>)>,
    loaded: VecDeque<(Work, Box<Session>)>,
    loads: JoinSet<Loaded>,
    commits: JoinSet<Vec<Released>>,
}

impl Scheduler {
    pub fn new(host: &Host, clock: Clock) -> Scheduler {
        Scheduler {
            store: host.store.clone(),
            bus: host.bus.clone(),
            metrics: Metrics::new(),
            clock,
            cache: Cache::new(host.settings.sizes.cache_mib as usize * MIB),
            room: Room::new(QUEUE_BYTES),
            waiting: HashMap::new(),
            free: Turns::new(),
            unread: Turns::new(),
            loaded: VecDeque::new(),
            loads: JoinSet::new(),
            commits: JoinSet::new(),
        }
    }

    /// Takes commands until `stopped`, and then finishes those that it has.
    pub async fn run(mut self, commands: impl Stream<Item = Commands>, stopped: CancellationToken) {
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

    async fn accept(&mut self, (address, envelopes): Commands) {
        let mut turned_away = Outbox::default();

        for envelope in envelopes {
            let size_bytes = envelope.command.len() + JOB_OVERHEAD_BYTES;

            match job::open(&envelope) {
                Ok((key, command)) => match self.room.take(key.tenant(), size_bytes) {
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
        let mut round = Round::new(self.clock.now(), self.store.estimate_now_us());

        while round.session_count() < ROUND_SESSIONS
            && round.size_bytes < ROUND_BYTES
            && let Some((work, session)) = self.loaded.pop_front().or_else(|| self.next_cached())
        {
            round.decide(work, session);
        }

        let has_work = round.session_count() > 0;
        if has_work {
            self.commits.spawn(round.commit(self.store.clone(), self.bus.clone(), self.metrics.clone()));
        }
        has_work
    }

    /// The next free session that can be decided from memory. Those before it wait to be read.
    fn next_cached(&mut self) -> Option<(Work, Box<Session>)> {
        loop {
            let key = self.free.pop()?;
            let jobs = self.waiting.get_mut(&key).map(std::mem::take).unwrap_or_default();
            let cached = self.cache.take(&key);
            let work = Work::new(key, jobs);

            match cached {
                Some(session) if load::is_complete(&session, &work.needs) => return Some((work, session)),
                cached => self.unread.push(work.key.tenant(), (work, cached)),
            }
        }
    }

    /// While commits stall, reads stop too, since what they bring is outside the cache's bound.
    fn begin_reads(&mut self) {
        while self.loads.len() < READS_AT_ONCE
            && self.loaded.len() < ROUND_SESSIONS
            && let Some((work, cached)) = self.unread.pop()
        {
            self.loads.spawn(read(self.store.clone(), self.bus.clone(), work, cached));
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

async fn read(store: Store, bus: Bus, mut work: Work, cached: Option<Box<Session>>) -> Loaded {
    work.drop_expired(store.estimate_now_us());

    let fault: Fault = match load::load(&store, &work.key, cached, &work.needs).await {
        Ok(session) if fork::is_due(&work, &session) => {
            return Err(fork::make(&store, &bus, work, session.state).await);
        }
        Ok(session) => return Ok((work, session)),
        Err(error) => {
            let span = tracing::info_span!("load", tenant = %work.key.tenant(), session = work.key.id());
            span.in_scope(|| error.into())
        }
    };
    store.set_aside_if_unreadable(&work.key, &fault).await;

    let mut outbox = Outbox::default();
    for Job { ticket, .. } in work.jobs {
        outbox.add(ticket.address, ticket.id, reply_to_fault(&fault));
    }
    outbox.send(&bus).await;
    Err(work.key)
}

/// A task that panicked took its sessions with it, so the panic goes on, rather than leave them stuck.
fn joined<T>(result: Result<T, JoinError>) -> T {
    result.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
