//! Which reducers there are, and which of them a session's commands go to.
//!
//! This is only cache affinity. Two senders may disagree, and the commit's compare-and-set keeps that safe.

use std::collections::BTreeMap;
use std::fmt;
use std::future::ready;
use std::time::{Duration, Instant};

use async_nats::HeaderMap;
use bytes::Bytes;
use futures::{Stream, StreamExt};
use turnlog_core::SessionKey;
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Bus, Error, subject};

/// One reducer process. A restarted one is another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ReducerId(pub Uuid);

impl fmt::Display for ReducerId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.simple().fmt(formatter)
    }
}

/// What a reducer says of itself.
#[derive(Clone, Copy, Debug)]
pub enum Presence {
    /// It takes commands.
    Here(ReducerId),
    /// It is finishing the commands that it has, and wants no more.
    Leaving(ReducerId),
}

impl Bus {
    /// Tells all senders of a reducer.
    pub async fn announce(&self, presence: Presence) {
        let payload = match presence {
            Presence::Here(reducer) => format!("here {reducer}"),
            Presence::Leaving(reducer) => format!("leaving {reducer}"),
        };
        self.publish(subject::ROSTER.to_owned(), None, HeaderMap::new(), payload.into()).await;
    }

    /// What reducers say of themselves.
    pub async fn presences(&self) -> Result<impl Stream<Item = Presence> + use<>, Error> {
        Ok(self
            .client
            .subscribe(subject::ROSTER)
            .await?
            .filter_map(|message| ready(read_presence(&message.payload))))
    }

    /// Asks all reducers to announce themselves now.
    pub async fn call_roll(&self) {
        self.publish(subject::ROLL_CALL.to_owned(), None, HeaderMap::new(), Bytes::new()).await;
    }

    /// The times that a sender asks that.
    pub async fn roll_calls(&self) -> Result<impl Stream<Item = ()> + use<>, Error> {
        Ok(self.client.subscribe(subject::ROLL_CALL).await?.map(drop))
    }
}

fn read_presence(payload: &[u8]) -> Option<Presence> {
    let (word, id) = str::from_utf8(payload).ok()?.split_once(' ')?;
    let reducer = ReducerId(id.parse().ok()?);

    match word {
        "here" => Some(Presence::Here(reducer)),
        "leaving" => Some(Presence::Leaving(reducer)),
        _ => None,
    }
}

/// The reducers that one sender has heard from lately.
#[derive(Debug, Default)]
pub struct Roster {
    last_heard: BTreeMap<ReducerId, Instant>,
}

impl Roster {
    /// How often a reducer announces itself.
    pub const HEARTBEAT: Duration = Duration::from_millis(500);
    /// A reducer that is silent for this long is taken for paused or cut off.
    const SILENCE: Duration = Duration::from_millis(2_500);

    /// Notes what a reducer said.
    pub fn hear(&mut self, presence: Presence, now: Instant) {
        match presence {
            Presence::Here(reducer) => self.last_heard.insert(reducer, now),
            Presence::Leaving(reducer) => self.last_heard.remove(&reducer),
        };
    }

    /// Takes out the reducers that have fallen silent, and gives them.
    pub fn expire(&mut self, now: Instant) -> Vec<ReducerId> {
        let silent = self.last_heard.extract_if(.., |_, heard| now.duration_since(*heard) > Roster::SILENCE);
        silent.map(|(reducer, _)| reducer).collect()
    }

    /// Whether there is no reducer to send to.
    pub fn is_empty(&self) -> bool {
        self.last_heard.is_empty()
    }

    /// The reducer for a session, by rendezvous hash: when one comes or goes, only its own sessions move.
    pub fn choose(&self, session: &SessionKey) -> Option<ReducerId> {
        let (tenant_seed, _) = session.tenant().0.as_u64_pair();
        let session_seed = xxh3_64_with_seed(session.id().as_bytes(), tenant_seed);
        self.last_heard
            .keys()
            .copied()
            .max_by_key(|reducer| xxh3_64_with_seed(reducer.0.as_bytes(), session_seed))
    }
}

#[cfg(test)]
mod tests {
    use turnlog_core::TenantId;

    use super::*;

    #[test]
    fn sessions_spread_evenly_and_only_those_of_a_silent_reducer_move() {
        let start = Instant::now();
        let [silent, others @ ..] = [1, 2, 3].map(|id| ReducerId(Uuid::from_u128(id)));
        let sessions: Vec<_> =
            (0..900).map(|id| SessionKey::new(TenantId(Uuid::nil()), &id.to_string()).unwrap()).collect();

        let mut roster = Roster::default();
        roster.hear(Presence::Here(silent), start);
        others.iter().for_each(|&reducer| roster.hear(Presence::Here(reducer), start + Roster::SILENCE));
        let before: Vec<_> = sessions.iter().map(|session| roster.choose(session).unwrap()).collect();

        assert_eq!(roster.expire(start + Roster::SILENCE * 2), [silent]);
        let moved = sessions.iter().zip(before).filter(|(session, was)| roster.choose(session) != Some(*was));
        let moved_from: Vec<_> = moved.map(|(_, was)| was).collect();

        assert!(moved_from.iter().all(|&was| was == silent));
        assert!((250..350).contains(&moved_from.len()), "{}", moved_from.len());
    }
}
