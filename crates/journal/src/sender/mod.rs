//! Sending a command until a reducer has decided it.

mod dispatch;
mod trace;

use std::sync::LazyLock;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;
use prost::Message;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::telemetry::instruments::{Histogram, latency};
use turnlog_host::{Host, Room};
use turnlog_proto::internal::{Reply, command, reply};

use crate::Journal;

/// Long enough for a reducer, NATS or Postgres to restart with no error that a caller sees.
const PATIENCE: Duration = Duration::from_secs(20);
const QUEUED_ATTEMPTS: usize = 4_096;
/// The commands that may be queued or in flight at once. A tenant that has had its part waits to try again.
const IN_FLIGHT_BYTES: usize = 128 * 1_024 * 1_024;
/// What a command is charged for beyond its own bytes.
const ATTEMPT_OVERHEAD_BYTES: usize = 512;

const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(2))
    .with_max_delay(Duration::from_millis(200))
    .with_jitter()
    .without_max_times();

static DURATION: LazyLock<Histogram<f64>> = LazyLock::new(|| {
    latency("turnlog_command_duration", "How long a sender waited for a command's commit, retries included.")
});

/// One try at a command. Dropping `reply` tells the caller to try again.
struct Attempt {
    key: SessionKey,
    command: Bytes,
    reply: oneshot::Sender<Reply>,
}

#[derive(Clone)]
pub(crate) struct Sender {
    attempts: mpsc::Sender<Attempt>,
    room: Room,
}

impl Sender {
    pub async fn start(host: &Host) -> Result<Sender, turnlog_bus::Error> {
        let (attempts, queue) = mpsc::channel(QUEUED_ATTEMPTS);
        host.spawn(dispatch::start(host.bus.clone(), queue).await?);
        Ok(Sender { attempts, room: Room::new(IN_FLIGHT_BYTES) })
    }

    async fn attempt(&self, key: &SessionKey, command: &Bytes) -> Option<Reply> {
        let _share = self.room.take(key.tenant(), command.len() + ATTEMPT_OVERHEAD_BYTES)?;

        let (reply, replied) = oneshot::channel();
        self.attempts.send(Attempt { key: key.clone(), command: command.clone(), reply }).await.ok()?;
        replied.await.ok()
    }
}

impl Journal {
    /// Has a command decided and committed, in the trace of the current span. A refusal is an error.
    ///
    /// After [`Reason::Unavailable`], the command may or may not have been committed.
    pub async fn send(&self, key: &SessionKey, kind: command::Kind) -> Result<Option<reply::Kind>, Fault> {
        self.gate.admit_command(key, &kind).await?;

        let began = Instant::now();
        let reply = self.send_until(key, trace::traced(kind).encode_to_vec().into(), began + PATIENCE).await;
        DURATION.record(began.elapsed().as_secs_f64(), &[]);
        reply
    }

    async fn send_until(
        &self,
        key: &SessionKey,
        command: Bytes,
        give_up_at: Instant,
    ) -> Result<Option<reply::Kind>, Fault> {
        let mut delays = None;

        loop {
            match self.sender.attempt(key, &command).await.map(|reply| reply.kind) {
                Some(Some(reply::Kind::Refusal(no))) => {
                    return Err(Fault::from_wire(&no.reason, &no.message));
                }
                Some(kind) => return Ok(kind),
                None if Instant::now() >= give_up_at => break,
                None => sleep(delays.get_or_insert_with(|| BACKOFF.build()).next().unwrap_or_default()).await,
            }
        }
        Err(Reason::Unavailable.because(format!(
            "no reducer committed the command within {PATIENCE:?}: NATS, Postgres or every reducer is out of reach"
        )))
    }

    /// Like [`Journal::send`], for a command whose result is a place in the log.
    pub async fn send_for_seq(&self, key: &SessionKey, kind: command::Kind) -> Result<u64, Fault> {
        match self.send(key, kind).await? {
            Some(reply::Kind::Seq(seq)) => Ok(seq),
            _ => Err(unexpected_reply()),
        }
    }
}

/// The fault for a reply that is not of its command's kind.
pub fn unexpected_reply() -> Fault {
    Reason::Internal.because("the reducer's reply does not fit the command")
}
