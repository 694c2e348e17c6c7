//! Ids for calls, whatever the server does.

use std::collections::HashSet;

use turnlog_core::check_id;
use xxhash_rust::xxh3::xxh3_64;

/// Gives each call an id of its own. Some servers send none, and some send `call_0` every time.
#[derive(Clone, Debug)]
pub struct CallIds {
    seed: u64,
    derived: usize,
    taken: HashSet<String>,
}

impl CallIds {
    /// `seed` names the request within its session, and `taken` holds the ids of the calls before it.
    pub fn new(seed: &str, taken: impl IntoIterator<Item = String>) -> Self {
        Self { seed: xxh3_64(seed.as_bytes()), derived: 0, taken: taken.into_iter().collect() }
    }

    /// The server's id if it is valid and new, or else one derived from the seed and the position.
    pub fn assign(&mut self, native: Option<&str>) -> String {
        let mut id = native.unwrap_or_default().to_owned();
        while check_id("call_id", &id).is_err() || !self.taken.insert(id.clone()) {
            id = format!("call_{:016x}_{}", self.seed, self.derived);
            self.derived += 1;
        }
        id
    }
}
