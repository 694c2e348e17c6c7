//! Which sessions anybody follows. Most deltas have no viewer, and a reducer tells of none that it need not.
//!
//! A process names what it follows at once, and again every [`INTEREST_INTERVAL`]. If that is lost, its followers are
//! late and no more, since they also read their sessions' heads from Postgres.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_nats::HeaderMap;
use futures::StreamExt;
use turnlog_core::SessionKey;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Bus, Error, subject};

/// How often a process must name the sessions that it still follows.
pub const INTEREST_INTERVAL: Duration = Duration::from_secs(1);
/// A session counts as followed for this long at least, and twice this at most.
const GENERATION: Duration = Duration::from_secs(5);

/// A session's name, hashed. A collision costs a notice that nobody reads.
type Mark = [u8; 8];

/// What a reducer has heard. Clones share it.
#[derive(Clone)]
pub struct Interest(Arc<Mutex<Generations>>);

struct Generations {
    since: Instant,
    current: HashSet<Mark>,
    /// `None` until every process has had time to speak, when all sessions count as followed.
    previous: Option<HashSet<Mark>>,
}

impl Interest {
    /// Whether some process may follow the session.
    pub fn covers(&self, key: &SessionKey) -> bool {
        let (generations, mark) = (self.generations(), mark(key));
        generations.previous.as_ref().is_none_or(|marks| marks.contains(&mark))
            || generations.current.contains(&mark)
    }

    fn hear(&self, marks: &[Mark], now: Instant) {
        let mut generations = self.generations();
        generations.current.extend(marks);

        let length = if generations.previous.is_some() { GENERATION } else { 2 * INTEREST_INTERVAL };
        if now - generations.since >= length {
            generations.since = now;
            generations.previous = Some(std::mem::take(&mut generations.current));
        }
    }

    fn generations(&self) -> MutexGuard<'_, Generations> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new(since: Instant) -> Interest {
        Interest(Arc::new(Mutex::new(Generations { since, current: HashSet::new(), previous: None })))
    }
}

impl Bus {
    /// Tells every reducer that this process follows these sessions. With none, it only lets them see time pass.
    pub async fn declare_interest(&self, keys: impl IntoIterator<Item = &SessionKey>) {
        let marks: Vec<u8> = keys.into_iter().flat_map(mark).collect();
        let mut pieces = marks.chunks(self.piece_bytes().next_multiple_of(size_of::<Mark>()));

        for piece in [pieces.next().unwrap_or_default()].into_iter().chain(pieces) {
            self.publish(subject::INTEREST.to_owned(), None, HeaderMap::new(), piece.to_vec().into()).await;
        }
    }

    /// What is followed, and the work that keeps it current.
    pub async fn interest(&self) -> Result<(Interest, impl Future<Output = ()> + use<>), Error> {
        let mut messages = self.client.subscribe(subject::INTEREST).await?;
        let interest = Interest::new(Instant::now());

        Ok((interest.clone(), async move {
            while let Some(message) = messages.next().await {
                interest.hear(message.payload.as_chunks().0, Instant::now());
            }
        }))
    }
}

fn mark(key: &SessionKey) -> Mark {
    xxh3_64_with_seed(key.id().as_bytes(), key.tenant().0.as_u64_pair().1).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use turnlog_core::TenantId;

    use super::*;

    #[test]
    fn all_is_covered_at_first_and_then_only_what_was_named_lately() {
        let [followed, other] =
            ["a", "b"].map(|id| SessionKey::new(TenantId(uuid::Uuid::nil()), id).unwrap());
        let start = Instant::now();
        let interest = Interest::new(start);
        let covered_after = |marks: &[Mark], seconds| {
            interest.hear(marks, start + Duration::from_secs(seconds));
            [&followed, &other].map(|key| interest.covers(key))
        };

        assert_eq!(covered_after(&[mark(&followed)], 1), [true, true]);
        assert_eq!(covered_after(&[], 2), [true, false]);
        assert_eq!(covered_after(&[mark(&other)], 3), [true, true]);
        assert_eq!(covered_after(&[], 7), [false, true]);
        assert_eq!(covered_after(&[], 12), [false, false]);
    }
}
