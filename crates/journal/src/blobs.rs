//! Moving what is large out of events and into the tenant's blobs, and bringing it back.
//!
//! What moves depends on the event's content alone, and a blob is named by its content, so a retry of an
//! event becomes the same event again.

use std::cmp::Reverse;
use std::collections::HashMap;

use bytes::Bytes;
use prost::Message;
use turnlog_core::{Fault, Reason, TenantId, json, limits, parts};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Artifact, Event, Overflow, Part};
use turnlog_quotas::{Reservation, Work};
use turnlog_store::{BlobHead, Error};

use crate::Journal;

/// Room for the producer's time, which a retry may change and so must not decide what moves.
const TIME_BYTES: usize = 32;
/// Moving a smaller payload would gain too little.
const MIN_MOVED_BYTES: usize = 256;
/// A payload is read, folded, written as JSON and framed, and each makes a copy.
const PAYLOAD_COPIES: usize = 5;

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
                    match Box::pin(self.store.put_event_file(tenant, content)).await {
                        Ok(blob_id) => artifact.location = Some(Location::BlobId(blob_id)),
                        // Only this event is refused, so a stream goes on with its other sessions.
                        Err(error @ Error::BlobStore(_)) => return Ok(Err(error.into())),
                        Err(error) => return Err(error.into()),
                    }
                }
                Some(Location::BlobId(blob_id))
                    if !Box::pin(self.store.hold_blob(tenant, blob_id)).await? =>
                {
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
            let blob_id = self.store.put_payload(tenant, &payload).await?;
            part.overflow = Some(Overflow { blob_id, size_bytes: payload.len() as u64 });
            excess_bytes = excess_bytes.saturating_sub(size_before.saturating_sub(part.encoded_len()));
        }

        Ok(limits::EVENT_BYTES.check("the size of the event, its payloads aside,", event.encoded_len()))
    }

    /// Makes a stored event of the work's tenant whole. Do it as each is needed, since a few bytes of log may stand for
    /// many, and keep the reservation for as long as the event.
    pub async fn resolve(
        &self,
        work: &Work,
        event: &mut Event,
        artifacts: Artifacts,
    ) -> Result<Reservation, Fault> {
        let mut memory = work.charge(0);
        if event.blob_ids().next().is_some() {
            Box::pin(self.load_blobs(&mut memory, event, artifacts)).await?;
        }
        Ok(memory)
    }

    async fn load_blobs(
        &self,
        memory: &mut Reservation,
        event: &mut Event,
        artifacts: Artifacts,
    ) -> Result<(), Fault> {
        let tenant = memory.work().tenant();
        let mut size_bytes: usize =
            event.parts().iter().flat_map(|part| &part.overflow).map(|moved| moved.size_bytes as usize).sum();

        let mut files: Vec<&mut Artifact> = event.parts_mut().iter_mut().filter_map(artifact).collect();
        files.retain(|_| artifacts == Artifacts::Inline);
        size_bytes += self
            .file_heads(tenant, &files)
            .await?
            .iter()
            .flatten()
            .map(|head| head.size_bytes)
            .sum::<usize>();

        memory.resize_within_limit("one event", PAYLOAD_COPIES * size_bytes).await?;
        self.load_files(tenant, files).await?;

        for part in event.parts_mut() {
            if let Some((overflow, payload)) = part.overflow.take().zip(part.payload_mut()) {
                *payload =
                    String::from_utf8_lossy(&self.whole_blob(tenant, &overflow.blob_id).await?).into_owned();
            }
        }
        Ok(())
    }

    /// How each file begins and how large it is, if it is a reference to a blob.
    pub async fn file_heads(
        &self,
        tenant: TenantId,
        files: &[&mut Artifact],
    ) -> Result<Vec<Option<BlobHead>>, Fault> {
        let blob_ids: Vec<&str> = files.iter().filter_map(|file| blob_id(file)).collect();
        let heads = self.store.blob_heads(tenant, &blob_ids).await?;

        let head = |blob_id| heads.get(blob_id).cloned().ok_or_else(|| gone(blob_id));
        files.iter().map(|file| blob_id(file).map(head).transpose()).collect()
    }

    /// Puts the bytes of these files in place of their references. A blob that is named twice is read and held once.
    pub async fn load_files(&self, tenant: TenantId, files: Vec<&mut Artifact>) -> Result<(), Fault> {
        let mut loaded: HashMap<String, Bytes> = HashMap::new();

        for file in files {
            let Some(blob_id) = blob_id(file) else { continue };
            if !loaded.contains_key(blob_id) {
                loaded.insert(blob_id.to_owned(), self.whole_blob(tenant, blob_id).await?);
            }
            file.location = loaded.get(blob_id).cloned().map(Location::Content);
        }
        Ok(())
    }

    /// A blob that a log refers to. The caller has reserved the memory for it.
    pub async fn whole_blob(&self, tenant: TenantId, blob_id: &str) -> Result<Bytes, Fault> {
        let blob = self.store.read_blob(tenant, blob_id, 0, limits::PART_BYTES.max).await?;
        blob.map(|(content, _)| content).ok_or_else(|| gone(blob_id))
    }
}

fn blob_id(file: &Artifact) -> Option<&str> {
    if let Some(Location::BlobId(blob_id)) = &file.location { Some(blob_id) } else { None }
}

fn gone(blob_id: &str) -> Fault {
    Reason::UnreadableSession.because(format!("the log refers to blob {blob_id}, which is gone"))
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
