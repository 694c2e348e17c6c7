//! Routing attempts to reducers, many to a message, and noticing those that will get no answer.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::pin::pin;
use std::time::{Duration, Instant};

use futures::StreamExt;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{MissedTickBehavior, interval};
use turnlog_bus::{Answer, Bus, Presence, ReducerId, Roster, SenderId};
use turnlog_proto::internal::{Envelope, Reply};
use uuid::Uuid;

use super::{Attempt, LOST_AFTER};

/// The most attempts that are gathered into one round of messages.
const GATHER: usize = 256;
const TICK: Duration = Duration::from_millis(100);
/// After this long, NATS is asked whether the reducer is still there. That finds a dead one at once.
const PROBE_AFTER: Duration = Duration::from_millis(200);

struct Dispatch {
    bus: Bus,
    id: SenderId,
    roster: Roster,
    next_envelope_id: u64,
    in_flight: HashMap<u64, InFlight>,
}

struct InFlight {
    reducer: ReducerId,
    sent_at: Instant,
    reply: oneshot::Sender<Option<Reply>>,
}

/// Subscribes, and gives the loop to run.
pub(super) async fn start(
    bus: Bus,
    mut queue: mpsc::Receiver<Attempt>,
) -> Result<impl Future<Output = ()> + Send, turnlog_bus::Error> {
    let id = SenderId(Uuid::new_v4());
    let (answers, presences) = (bus.answers(id).await?, bus.presences().await?);
    let mut dispatch =
        Dispatch { bus, id, roster: Roster::default(), next_envelope_id: 0, in_flight: HashMap::new() };

    Ok(async move {
        let (mut answers, mut presences) = (pin!(answers), pin!(presences));
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut attempts = Vec::new();

        loop {
            tokio::select! {
                Some(presence) = presences.next() => dispatch.roster.hear(presence, Instant::now()),
                Some(answer) = answers.next() => dispatch.hear(answer),
                1.. = queue.recv_many(&mut attempts, GATHER) => dispatch.send(&mut attempts).await,
                _ = ticks.tick() => dispatch.check().await,
            }
        }
    })
}

impl Dispatch {
    async fn send(&mut self, attempts: &mut Vec<Attempt>) {
        let sent_at = Instant::now();
        let mut by_reducer: BTreeMap<ReducerId, Vec<Envelope>> = BTreeMap::new();

        for Attempt { key, command, expire_time_us, reply } in attempts.drain(..) {
            let Some(reducer) = self.roster.choose(&key).filter(|_| self.bus.is_connected()) else {
                reply.send(None).ok();
                continue;
            };
            let id = self.next_envelope_id;
            self.next_envelope_id += 1;

            let tenant_id = key.tenant().0.as_bytes().to_vec().into();
            by_reducer.entry(reducer).or_default().push(Envelope {
                id,
                tenant_id,
                session_id: key.id().into(),
                command,
                expire_time_us: Some(expire_time_us),
            });
            self.in_flight.insert(id, InFlight { reducer, sent_at, reply });
        }

        for (reducer, envelopes) in by_reducer {
            self.bus.send_commands(self.id, reducer, envelopes).await;
        }
    }

    fn hear(&mut self, answer: Answer) {
        match answer {
            Answer::Outcomes(outcomes) => {
                for outcome in outcomes {
                    if let Some(attempt) = self.in_flight.remove(&outcome.id) {
                        // A caller that has gone needs no answer.
                        attempt.reply.send(outcome.reply).ok();
                    }
                }
            }
            Answer::NoResponders(reducer) => {
                self.roster.hear(Presence::Leaving(reducer), Instant::now());
                self.in_flight.retain(|_, attempt| attempt.reducer != reducer);
            }
        }
    }

    async fn check(&mut self) {
        let now = Instant::now();
        let silent = self.roster.expire(now);
        let is_connected = self.bus.is_connected();

        self.in_flight.retain(|_, attempt| {
            is_connected && now - attempt.sent_at < LOST_AFTER && !silent.contains(&attempt.reducer)
        });

        let slow = self.in_flight.values().filter(|attempt| now - attempt.sent_at >= PROBE_AFTER);
        for reducer in slow.map(|attempt| attempt.reducer).collect::<BTreeSet<_>>() {
            self.bus.send_commands(self.id, reducer, Vec::new()).await;
        }

        if self.roster.is_empty() {
            self.bus.call_roll().await;
        }
    }
}
