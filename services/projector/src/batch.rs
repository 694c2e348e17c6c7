//! Bringing many sessions of a tenant up to their heads at once: two reads and one transaction for them all.
//!
//! It takes the usual case, a session that is a few small events behind. Whatever is long, large, damaged, contended or of
//! another release is left for [`Projector::project`].

use std::collections::HashSet;

use turnlog_core::{Fault, SessionKey};
use turnlog_proto::v1::Event;
use turnlog_quotas::Work;
use turnlog_store::{Cursor, SessionRef, Stretch};

use crate::Projector;
use crate::projected::{Projected, VERSION, beginning};

const MAX_CHECKPOINT_BYTES: usize = 64 * 1_024;
/// A checkpoint is read, decoded, and encoded again.
const CHECKPOINT_COPIES: usize = 3;
const MAX_EVENTS: u64 = 2_048;

/// A session of the batch. Its place is the one among the keys.
struct Member {
    place: usize,
    head_seq: u64,
    projected: Projected,
}

impl Projector {
    /// Gives the places of the sessions that are now at their heads.
    pub(crate) async fn project_batch(
        &self,
        work: &Work,
        keys: &[&SessionKey],
    ) -> Result<HashSet<usize>, Fault> {
        let (store, tenant) = (&self.host.store, work.tenant());
        let _checkpoint_memory = work.reserve(keys.len() * CHECKPOINT_COPIES * MAX_CHECKPOINT_BYTES).await?;
        let members = self.members(work, keys).await?;

        let stretches: Vec<Stretch> = members.iter().map(Member::stretch).collect();
        let (logs, _log_memory) = self.journal.replay_short(work, &stretches).await?;

        let (mut done, mut current) = (HashSet::new(), Vec::new());
        let (mut projections, mut saving) = (Vec::new(), Vec::new());
        for (Member { place, head_seq, mut projected }, log) in members.into_iter().zip(logs) {
            let Some(events) = log.events().filter(|events| events.iter().all(is_usual)) else { continue };
            for event in events {
                projected.apply(&event).await?;
            }

            let uuid = projected.session.uuid;
            if projected.is_worth_saving() {
                projections.push((uuid, projected.take_projection()));
                saving.push((place, uuid, projected.has_cut.then_some(head_seq)));
            } else {
                current.push((uuid, projected.saved.head_seq));
                done.insert(place);
            }
            tokio::task::yield_now().await;
        }

        if !current.is_empty() {
            store.mark_projected(tenant, &current).await?;
        }
        let moved = if projections.is_empty() {
            Vec::new()
        } else {
            store.save_projections(tenant, &projections).await?
        };
        for (place, uuid, cut_seq) in saving.into_iter().filter(|(_, uuid, _)| moved.contains(uuid)) {
            cut_seq.into_iter().for_each(|seq| self.cut_sessions.add(SessionRef { tenant, uuid }, seq));
            done.insert(place);
        }
        Ok(done)
    }

    async fn members(&self, work: &Work, keys: &[&SessionKey]) -> Result<Vec<Member>, Fault> {
        let session_ids: Vec<&str> = keys.iter().map(|key| key.id()).collect();
        let cursors = self.host.store.cursors(work.tenant(), &session_ids, MAX_CHECKPOINT_BYTES).await?;

        let member = |(place, cursor): (usize, Option<Cursor>)| {
            let Cursor { stored, checkpoint } = cursor?;
            let checkpoint = checkpoint.unwrap_or_else(|| beginning(session_ids[place]));
            let projected = (checkpoint.version == VERSION)
                .then(|| Projected::new(&stored, checkpoint, work.charge(0)))?;
            let is_short = stored.head_seq <= projected.saved.head_seq + MAX_EVENTS;
            is_short.then_some(Member { place, head_seq: stored.head_seq, projected })
        };
        Ok(cursors.into_iter().enumerate().filter_map(member).collect())
    }
}

impl Member {
    fn stretch(&self) -> Stretch {
        let Projected { session, saved, .. } = &self.projected;
        Stretch { session_uuid: session.uuid, after_seq: saved.head_seq, through_seq: self.head_seq }
    }
}

/// Whether this release knows the event, and all of its content is in the log.
fn is_usual(event: &Event) -> bool {
    event.body.is_some() && event.parts().iter().all(|part| part.overflow.is_none())
}
