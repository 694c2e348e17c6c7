//! Replaying sessions, and comparing them with all that is stored beside their logs.
//!
//! What is stored is read in one snapshot, and the log only as far as that snapshot's head and cursor. So writes
//! that go on meanwhile make no difference.

use std::collections::BTreeSet;
use std::mem;
use std::time::{Duration, Instant};

use prost::Message as _;
use turnlog_access::Caller;
use turnlog_core::{Fault, Findings, Reason, SessionKey, TenantId, Verifier, check_optional_id};
use turnlog_host::PageTokens;
use turnlog_journal::{Artifacts, Journal};
use turnlog_proto::v1::{Difference, DifferenceKind, Event, VerifyRequest, VerifyResponse};
use turnlog_quotas::Work;
use turnlog_search::terms_of;
use turnlog_store::{Digest, Error, Inspection, StoredSession};

use crate::Projector;
use crate::compute::compute;
use crate::projected::{Projected, VERSION, beginning};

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

        // Read models of another version are not compared. Theirs is read first, since they may be remade meanwhile.
        let is_comparable = self.read_model_version(key).await.is_none_or(|version| version == VERSION);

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
        self.compare(key, inspection, is_comparable, &mut findings).await?;

        // What an erasure has half removed is no damage.
        let is_there = findings.0.is_empty()
            || store.heads(std::slice::from_ref(key)).await?.iter().any(|(_, uuid, _)| *uuid == session.uuid);
        Ok(is_there.then_some((head_seq, findings)))
    }

    /// Damage is no version, and is found by the comparison.
    async fn read_model_version(&self, key: &SessionKey) -> Option<u32> {
        let session = self.host.store.session(key).await.ok()??.session;
        let checkpoint = self.host.store.checkpoint(session, usize::MAX).await.ok()??;
        checkpoint.session.is_some().then_some(checkpoint.version)
    }

    async fn compare(
        &self,
        key: &SessionKey,
        inspection: Inspection,
        is_comparable: bool,
        findings: &mut Findings,
    ) -> Result<(), Fault> {
        let Inspection { stored, runs, session_events, blob_ids, read_models, unprojected_seq } = inspection;
        let work = self.host.memory.work(key.tenant());
        let mut verifier = Verifier::new(runs, session_events);
        let projected = is_comparable.then(|| Projected::new(&stored, beginning(key.id()), work.charge(0)));
        let mut expected = Expected {
            projected,
            digest: Digest::default(),
            cursor_seq: read_models.cursor_seq,
            notable_seq: 0,
        };

        let mut replay = self.journal.replay(&work, stored.session, 0, stored.head_seq);
        let (mut seq, mut referred_ids) = (0, BTreeSet::new());
        loop {
            let event = match replay.next().await {
                Ok(Some(event)) => event,
                Ok(None) => break,
                Err(fault) if fault.is_outage() || fault.reason == Reason::Internal => return Err(fault),
                Err(fault) => {
                    findings.add(DifferenceKind::Log, format!("after seq {seq}, {}", fault.message));
                    return Ok(());
                }
            };

            seq = event.seq;
            verifier.apply(&event, findings);
            referred_ids.extend(event.blob_ids().map(str::to_owned));
            expected.apply(&self.journal, &work, event).await?;
        }

        self.compare_blobs(key.tenant(), &referred_ids, &blob_ids, findings).await?;
        verifier.finish(&stored.header, findings);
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
    /// `None` for another version, or once a payload could not be read, which leaves nothing to compare with.
    projected: Option<Projected>,
    digest: Digest,
    cursor_seq: u64,
    /// The newest event that is more than a delta, which the read models must come to reach.
    notable_seq: u64,
}

impl Expected {
    async fn apply(&mut self, journal: &Journal, work: &Work, mut event: Event) -> Result<(), Fault> {
        if !event.is_delta() {
            self.notable_seq = event.seq;
        }
        let Some(projected) = self.projected.as_mut().filter(|_| event.seq <= self.cursor_seq) else {
            return Ok(());
        };

        let _payloads = match journal.resolve(work, &mut event, Artifacts::Referenced).await {
            Err(fault) if fault.reason == Reason::UnreadableSession => {
                self.projected = None;
                return Ok(());
            }
            resolved => resolved?,
        };
        projected.apply(&event).await?;

        if event.seq == self.cursor_seq || projected.steps.is_due() {
            let (projection, tenant) = (projected.take_projection(), work.tenant());
            let size_bytes = projection.upserted.iter().map(|row| row.message.encoded_len()).sum();
            let mut digest = mem::take(&mut self.digest);

            let digesting = compute(size_bytes, move || {
                digest.apply(&projection, |entry| terms_of(tenant, entry));
                digest
            });
            self.digest = digesting.await?;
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
