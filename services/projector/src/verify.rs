//! Replaying sessions, and comparing them with all that is stored beside their logs.
//!
//! What is stored is read in one snapshot, and the log only as far as that snapshot's head and cursor. So writes
//! that go on meanwhile make no difference.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use prost::Message;
use turnlog_core::{Fault, Findings, Reason, SessionKey, TenantId, Verifier, check_optional_id};
use turnlog_history::History;
use turnlog_host::{Caller, PageTokens};
use turnlog_journal::Artifacts;
use turnlog_proto::v1::{Difference, DifferenceKind, Event, VerifyRequest, VerifyResponse};
use turnlog_store::{Digest, Error, Inspection, StoredSession};

use crate::Projector;
use crate::projection::{Projected, STEP_BYTES};

const SESSIONS_PER_PAGE: usize = 100;
/// A page takes no further session after this long, so that no proxy gives up on it.
const PAGE_TIME: Duration = Duration::from_secs(2);

impl Projector {
    pub(crate) async fn verify_page(
        &self,
        caller: &Caller,
        request: &VerifyRequest,
    ) -> Result<VerifyResponse, Fault> {
        let VerifyRequest { tenant, session_id, page_token } = request;
        check_optional_id("session_id", session_id)?;
        caller.audit_target(if session_id.is_empty() { tenant } else { session_id });
        let tokens =
            PageTokens::new("verify", &VerifyRequest { page_token: String::new(), ..request.clone() });
        let (tenant, beyond) = (self.tenant_to_verify(tenant).await?, tokens.read(page_token)?);
        if let Some(tenant) = tenant {
            caller.audit_tenant(tenant);
        }

        let store = &self.host.store;
        let sessions =
            store.sessions_to_inspect(tenant, session_id, beyond.as_ref(), SESSIONS_PER_PAGE + 1).await?;
        if sessions.is_empty() && beyond.is_none() && !session_id.is_empty() {
            return Err(Reason::SessionNotFound.because(format!("there is no session {session_id:?}")));
        }

        let (mut page, began) = (VerifyResponse::default(), Instant::now());
        for (count, (key, tenant)) in (1..).zip(&sessions) {
            if let Some((event_count, Findings(findings))) = self.verify_session(key).await? {
                page.session_count += 1;
                page.event_count += event_count;
                page.differences.extend(findings.into_iter().map(|(kind, message)| Difference {
                    tenant: tenant.clone(),
                    session_id: key.id().to_owned(),
                    kind: kind.into(),
                    message,
                }));
            }

            if count < sessions.len() && (count == SESSIONS_PER_PAGE || began.elapsed() >= PAGE_TIME) {
                page.next_page_token = tokens.after(Some(key.clone()));
                break;
            }
        }
        Ok(page)
    }

    async fn tenant_to_verify(&self, name: &str) -> Result<Option<TenantId>, Fault> {
        check_optional_id("tenant", name)?;
        if name.is_empty() { Ok(None) } else { self.host.store.require_tenant(name).await.map(Some) }
    }

    /// How many events the session has and what is wrong with it, unless it has been deleted meanwhile.
    async fn verify_session(&self, key: &SessionKey) -> Result<Option<(u64, Findings)>, Fault> {
        let (store, mut findings) = (&self.host.store, Findings::default());

        let inspection = match store.inspect(key, &mut findings).await {
            Ok(Some(inspection)) => inspection,
            Ok(None) | Err(Error::TenantDeleted) => return Ok(None),
            Err(error) => {
                findings.add(
                    DifferenceKind::State,
                    format!("the session's row cannot be read: {}", damage(error)?),
                );
                return Ok(Some((0, findings)));
            }
        };
        let StoredSession { session, head_seq, .. } = inspection.stored;
        self.compare(key, inspection, &mut findings).await?;

        // What an erasure has half removed is no damage.
        let is_there = findings.0.is_empty()
            || store.heads(std::slice::from_ref(key)).await?.iter().any(|(_, uuid, _)| *uuid == session.uuid);
        Ok(is_there.then_some((head_seq, findings)))
    }

    async fn compare(
        &self,
        key: &SessionKey,
        inspection: Inspection,
        findings: &mut Findings,
    ) -> Result<(), Fault> {
        let Inspection { stored, runs, session_events, blob_ids, read_models, unprojected_seq } = inspection;
        let mut replay = Verifier::new(runs, session_events);
        let mut expected = Expected::new(key, &stored, read_models.cursor_seq);
        let (mut seq, mut referred_ids) = (0, BTreeSet::new());

        while seq < stored.head_seq {
            let events = match self.host.store.read_log(stored.session, seq, stored.head_seq).await {
                Ok(events) => events,
                Err(error) => {
                    findings.add(DifferenceKind::Log, format!("after seq {seq}, {}", damage(error)?));
                    return Ok(());
                }
            };

            for event in events {
                seq = event.seq;
                replay.apply(&event, findings);
                referred_ids.extend(event.blob_ids().map(str::to_owned));
                expected.apply(self, event).await?;
            }
        }

        self.compare_blobs(key.tenant(), &referred_ids, &blob_ids, findings).await?;
        replay.finish(&stored.header, findings);
        expected.compare(&read_models, unprojected_seq, findings);
        Ok(())
    }

    async fn compare_blobs(
        &self,
        tenant: TenantId,
        referred_ids: &BTreeSet<String>,
        recorded_ids: &BTreeSet<String>,
        findings: &mut Findings,
    ) -> Result<(), Fault> {
        for blob_id in referred_ids.union(recorded_ids) {
            let trouble = match self.host.store.is_blob_sound(tenant, blob_id).await? {
                None => "is missing",
                Some(false) => "does not have the content that its id stands for",
                Some(true) if !recorded_ids.contains(blob_id) => {
                    "is needed, and is not kept for this session"
                }
                Some(true) if !referred_ids.contains(blob_id) => {
                    "is kept for this session, which does not need it"
                }
                Some(true) => continue,
            };
            findings.add(DifferenceKind::Blob, format!("blob {blob_id} {trouble}"));
        }
        Ok(())
    }
}

/// The read models that a projector would have made, up to the cursor of those that are stored.
struct Expected {
    /// `None` once a payload could not be read, which leaves nothing to compare with.
    projected: Option<Projected>,
    digest: Digest,
    cursor_seq: u64,
    /// The newest event that is more than a delta, which the read models must come to reach.
    notable_seq: u64,
    pending_bytes: usize,
}

impl Expected {
    fn new(key: &SessionKey, stored: &StoredSession, cursor_seq: u64) -> Expected {
        let projected = Some(Projected::new(stored, History::new(key.id())));
        Expected { projected, digest: Digest::default(), cursor_seq, notable_seq: 0, pending_bytes: 0 }
    }

    async fn apply(&mut self, projector: &Projector, mut event: Event) -> Result<(), Fault> {
        if !event.is_delta() {
            self.notable_seq = event.seq;
        }
        let Some(projected) = self.projected.as_mut().filter(|_| event.seq <= self.cursor_seq) else {
            return Ok(());
        };

        match projector.journal.resolve(projected.session.tenant, &mut event, Artifacts::Referenced).await {
            Err(fault) if fault.reason == Reason::UnreadableSession => {
                self.projected = None;
                return Ok(());
            }
            resolved => resolved?,
        }
        projected.apply(&event);

        self.pending_bytes += event.encoded_len();
        if event.seq == self.cursor_seq || self.pending_bytes >= STEP_BYTES {
            self.pending_bytes = 0;
            self.digest.apply(&projected.take_projection().await?);
        }
        Ok(())
    }

    fn compare(&self, stored: &Digest, unprojected_seq: u64, findings: &mut Findings) {
        let Expected { cursor_seq, notable_seq, .. } = *self;
        let mut differs = |message| findings.add(DifferenceKind::ReadModel, message);

        if notable_seq > cursor_seq.max(unprojected_seq) {
            differs(format!("they stand at seq {cursor_seq}, and nothing will bring them to {notable_seq}"));
        }
        if self.projected.is_none() {
            return;
        }
        if self.digest.cursor_seq != cursor_seq {
            return differs(format!("they stand at seq {cursor_seq}, which the log has not reached"));
        }
        for part in self.digest.differences(stored) {
            differs(format!("{part} is not what the log gives"));
        }
    }
}

/// What is wrong with the stored data. A failure of the database says nothing of that, and fails the call.
fn damage(error: Error) -> Result<String, Fault> {
    match error {
        Error::Database(_) | Error::ReadOnly | Error::HeadMovedBack => Err(error.into()),
        damage => Ok(damage.to_string()),
    }
}
