//! Every subject. They hold our own ids and hashes, never a user's text.

use turnlog_core::{SessionKey, TenantId, WorkerPool};
use xxhash_rust::xxh3::xxh3_128;

use crate::{ReducerId, SenderId, Topic};

/// A reducer says here that it is there, or that it is leaving.
pub const ROSTER: &str = "turnlog.roster";
/// A sender asks here for the reducers to speak up.
pub const ROLL_CALL: &str = "turnlog.roll-call";
/// Any process says here that Postgres has no room for its writes.
pub const STORAGE_FULL: &str = "turnlog.storage-full";
/// Any process names here the sessions that it follows.
pub const INTEREST: &str = "turnlog.interest";
/// The commits of every session that are more than deltas.
pub const ALL_NOTABLE: &str = "turnlog.notable.>";

pub fn commands(reducer: ReducerId) -> String {
    format!("turnlog.commands.{reducer}")
}

/// The subject names the reducer, because "no responders" comes back with nothing else to tell whose it is.
pub fn outcomes(sender: SenderId, reducer: ReducerId) -> String {
    format!("turnlog.outcomes.{}.{reducer}", sender.0.simple())
}

pub fn all_outcomes(sender: SenderId) -> String {
    format!("turnlog.outcomes.{}.*", sender.0.simple())
}

/// A session is named by a hash of its id, so that a viewer can subscribe before it exists.
pub fn commits(topic: Topic, session: &SessionKey) -> String {
    let topic = match topic {
        Topic::All => "log",
        Topic::Notable => "notable",
    };
    format!("turnlog.{topic}.{}.{:032x}", session.tenant().0.simple(), xxh3_128(session.id().as_bytes()))
}

pub fn changes(tenant: TenantId) -> String {
    format!("turnlog.changes.{}", tenant.0.simple())
}

pub fn work(pool: &WorkerPool) -> String {
    match pool {
        WorkerPool::Runner => "turnlog.work.runner".to_owned(),
        WorkerPool::Outside { tenant, agent } => {
            format!("turnlog.work.{}.{:032x}", tenant.0.simple(), xxh3_128(agent.as_bytes()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_id_adds_no_wildcard_or_token_to_its_subject() {
        let session = SessionKey::new(TenantId(uuid::Uuid::nil()), "a.* > b").unwrap();
        let subject = commits(Topic::All, &session);

        assert_eq!(subject.split('.').count(), 4);
        assert!(subject.chars().all(|char| char.is_ascii_alphanumeric() || char == '.'), "{subject}");
    }
}
