//! Sending a command until a reducer has decided it.

mod dispatch;
mod trace;

use std::sync::LazyLock;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;
use prost::Message;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::Host;
use turnlog_host::telemetry::instruments::{Histogram, latency};
use turnlog_proto::internal::{Reply, command, reply};
use turnlog_proto::v1::Receipt;
use turnlog_quotas::FairSemaphore;

use crate::{Command, Journal, unexpected_reply};

/// Long enough for a reducer, NATS or Postgres to restart with no error that a caller sees.
const PATIENCE: Duration = Duration::from_secs(20);
/// After this long, a command or its outcome is taken for lost, and no reducer decides it any more.
const LOST_AFTER: Duration = Duration::from_secs(4);
/// How much longer a reducer may take an attempt to be valid, since its reading of the database's clock lags.
const CLOCK_MARGIN: Duration = Duration::from_millis(500);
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

/// One try at a command.
struct Attempt {
    key: SessionKey,
    command: Bytes,
    expire_time_us: i64,
    /// `None` tells the caller to try again. So does dropping it, but a reducer may then still hold the command.
    reply: oneshot::Sender<Option<Reply>>,
}

/// An attempt went unanswered, and a reducer may decide it until this moment.
struct Unanswered(Instant);

#[derive(Clone)]
pub(crate) struct Sender {
    attempts: mpsc::Sender<Attempt>,
    in_flight: FairSemaphore,
}

impl Sender {
    pub async fn start(host: &Host) -> Result<Sender, turnlog_bus::Error> {
        let (attempts, queue) = mpsc::channel(QUEUED_ATTEMPTS);
        host.spawn(dispatch::start(host.bus.clone(), queue).await?);
        Ok(Sender { attempts, in_flight: FairSemaphore::new(IN_FLIGHT_BYTES) })
    }

    async fn attempt(
        &self,
        key: &SessionKey,
        command: &Bytes,
        now_us: i64,
    ) -> Result<Option<Reply>, Unanswered> {
        let Some(_share) = self.in_flight.take(key.tenant(), command.len() + ATTEMPT_OVERHEAD_BYTES) else {
            return Ok(None);
        };
        let (expiry, expire_time_us) = (Instant::now() + LOST_AFTER, now_us + LOST_AFTER.as_micros() as i64);

        let (reply, replied) = oneshot::channel();
        self.attempts
            .send(Attempt { key: key.clone(), command: command.clone(), expire_time_us, reply })
            .await
            .ok();
        replied.await.map_err(|_| Unanswered(expiry + CLOCK_MARGIN))
    }
}

impl Journal {
    /// Has a command decided and committed, in the trace of the current span. A refusal is an error.
    ///
    /// After [`Reason::Unavailable`], the command may or may not have been committed.
    pub async fn send<C: Command>(&self, key: &SessionKey, command: C) -> Result<C::Reply, Fault> {
        let kind = command.into_kind();
        self.quotas.admit_command(key, &kind).await?;

        self.send_encoded::<C>(key, encode(kind)).await
    }

    /// Like [`Journal::send`], for a command that has been admitted. It holds little while it waits.
    pub(crate) async fn send_encoded<C: Command>(
        &self,
        key: &SessionKey,
        command: Bytes,
    ) -> Result<C::Reply, Fault> {
        let began = Instant::now();
        let reply = self.send_until(key, command, began + PATIENCE).await;
        DURATION.record(began.elapsed().as_secs_f64(), &[]);
        C::reply(reply?).ok_or_else(unexpected_reply)
    }

    async fn send_until(
        &self,
        key: &SessionKey,
        command: Bytes,
        give_up_at: Instant,
    ) -> Result<Option<reply::Kind>, Fault> {
        let (mut delays, mut unanswered_until) = (None, None);

        loop {
            let began = Instant::now();
            let attempt = self.sender.attempt(key, &command, self.store.estimate_now_us()).await;
            let reply = attempt.unwrap_or_else(|Unanswered(until)| {
                unanswered_until = Some(until);
                None
            });

            let wake_time = match (reply.map(|reply| reply.kind), unanswered_until) {
                // A refusal must be final, and a paused reducer could yet accept an earlier attempt.
                (Some(Some(kind)), Some(until)) if began < until && refuses(&kind) => until,
                (Some(Some(reply::Kind::Refusal(no))), _) => {
                    return Err(Fault::from_wire(&no.reason, &no.message));
                }
                (Some(kind), _) => return Ok(kind),
                (None, _) if Instant::now() >= give_up_at => break,
                (None, _) => {
                    Instant::now() + delays.get_or_insert_with(|| BACKOFF.build()).next().unwrap_or_default()
                }
            };
            sleep_until(wake_time).await;
        }
        Err(Reason::Unavailable.because(format!(
            "no reducer committed the command within {PATIENCE:?}: NATS, Postgres or every reducer is out of reach"
        )))
    }
}

/// A command as the bus carries it, in the trace of the current span.
pub(crate) fn encode(kind: command::Kind) -> Bytes {
    trace::traced(kind).encode_to_vec().into()
}

fn refuses(reply: &reply::Kind) -> bool {
    match reply {
        reply::Kind::Appended(response) => response.receipts.iter().any(Receipt::is_failure),
        other => matches!(other, reply::Kind::Refusal(_)),
    }
}
