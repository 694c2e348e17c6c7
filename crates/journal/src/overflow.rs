//! Moving what is large out of events and into the tenant's blobs, and bringing it back.
//!
//! What moves depends on the event's content alone, and a blob is named by its content, so a retry of an
//! event becomes the same event again.

use std::cmp::Reverse;

use prost::Message;
use turnlog_core::{Fault, Reason, TenantId, json, limits, parts};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Artifact, Event, Overflow, Part};

use crate::Journal;

/// Room for the producer's time, which a retry may change and so must not decide what moves.
const TIME_BYTES: usize = 32;
/// Moving a smaller payload would gain too little.
const MIN_MOVED_BYTES: usize = 256;

/// What to do with artifacts when an event is made whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Artifacts {
    /// Leave them as references to blobs.
    Referenced,
    /// Give their bytes.
    Inline,
}

/// The outer error is the store's, and the inner one refuses the event.
type Verdict = Result<Result<(), Fault>, Fault>;

impl Journal {
    pub(crate) async fn move_to_blobs(&self, tenant: TenantId, event: &mut Event) -> Verdict {
        if let Err(fault) = event.parts().iter().try_for_each(check_part) {
            return Ok(Err(fault));
        }

        for artifact in event.parts_mut().iter_mut().filter_map(artifact) {
            match &artifact.location {
                Some(Location::Content(content)) => {
                    artifact.location =
                        Some(Location::BlobId(self.store.put_event_blob(tenant, content).await?));
                }
                Some(Location::BlobId(blob_id)) if !self.store.hold_blob(tenant, blob_id).await? => {
                    return Ok(Err(
                        Reason::NotFound.because(format!("there is no blob {blob_id:.64}; upload it first"))
                    ));
                }
                _ => {}
            }
        }

        (event.seq, event.commit_time) = (0, None);
        let time = event.time.take();
        let excess_bytes = (event.encoded_len() + TIME_BYTES).saturating_sub(limits::EVENT_BYTES.max);
        event.time = time;

        if excess_bytes == 0 {
            return Ok(Ok(()));
        }
        Box::pin(self.move_payloads(tenant, event, excess_bytes)).await
    }

    /// Moves the largest payloads first, until the event fits.
    async fn move_payloads(&self, tenant: TenantId, event: &mut Event, mut excess_bytes: usize) -> Verdict {
        let mut movable: Vec<&mut Part> = event.parts_mut().iter_mut().collect();
        movable.retain(|part| part.payload().len() >= MIN_MOVED_BYTES);
        movable.sort_by_key(|part| Reverse(part.payload().len()));

        for part in movable {
            if excess_bytes == 0 {
                break;
            }

            // The stand-in keeps what the rules ask of a payload: that it is JSON, and whether it is a list.
            let stand_in = match part.payload_is_json().then(|| json::check(part.payload())) {
                None => "",
                Some(Ok(())) if parts::is_list(part.payload()) => "[]",
                Some(Ok(())) => "null",
                Some(Err(error)) => {
                    return Ok(Err(
                        Reason::InvalidEvent.because(format!("part {:?} is not JSON: {error}", part.part_id))
                    ));
                }
            };

            let size_before = part.encoded_len();
            let payload =
                part.payload_mut().map(|held| std::mem::replace(held, stand_in.into())).unwrap_or_default();
            let blob_id = self.store.put_event_blob(tenant, payload.as_bytes()).await?;
            part.overflow = Some(Overflow { blob_id, size_bytes: payload.len() as u64 });
            excess_bytes = excess_bytes.saturating_sub(size_before.saturating_sub(part.encoded_len()));
        }

        Ok(limits::EVENT_BYTES.check("the size of the event, its payloads aside,", event.encoded_len()))
    }

    /// Makes a stored event whole. Do it as each is needed, since a few bytes of log may stand for many.
    pub async fn resolve(
        &self,
        tenant: TenantId,
        event: &mut Event,
        artifacts: Artifacts,
    ) -> Result<(), Fault> {
        for part in event.parts_mut() {
            if let Some(overflow) = part.overflow.take() {
                let bytes = self.whole_blob(tenant, &overflow.blob_id).await?;
                if let Some(payload) = part.payload_mut() {
                    *payload = String::from_utf8_lossy(&bytes).into_owned();
                }
            }

            if let Some(artifact) = artifact(part).filter(|_| artifacts == Artifacts::Inline)
                && let Some(Location::BlobId(blob_id)) = &artifact.location
            {
                artifact.location = Some(Location::Content(self.whole_blob(tenant, blob_id).await?.into()));
            }
        }
        Ok(())
    }

    async fn whole_blob(&self, tenant: TenantId, blob_id: &str) -> Result<Vec<u8>, Fault> {
        let blob = Box::pin(self.store.read_blob(tenant, blob_id, 0, limits::PART_BYTES.max)).await?;
        let missing =
            || Reason::UnreadableSession.because(format!("the log refers to blob {blob_id}, which is gone"));
        blob.map(|(content, _)| content).ok_or_else(missing)
    }
}

fn check_part(part: &Part) -> Result<(), Fault> {
    if part.overflow.is_some() {
        return Err(
            Reason::InvalidEvent.because("overflow is output only; send the whole payload in its place")
        );
    }
    if let Some(Content::Artifact(Artifact { location: Some(Location::Content(content)), .. })) =
        &part.content
    {
        limits::PART_BYTES.check("the size of an artifact", content.len())?;
    }
    limits::PART_BYTES.check("the size of a part", part.payload().len())
}

fn artifact(part: &mut Part) -> Option<&mut Artifact> {
    match &mut part.content {
        Some(Content::Artifact(artifact)) => Some(artifact),
        _ => None,
    }
}
