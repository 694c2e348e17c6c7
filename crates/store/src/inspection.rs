//! Reading all that is stored beside a session's log in one snapshot, to be compared with a replay.
//!
//! The log needs no snapshot, since the events up to a head never change.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use turnlog_core::{Findings, SessionKey, TenantId};
use turnlog_proto::internal::RunRecord;
use turnlog_proto::v1::{DifferenceKind, RunStatus};
use uuid::Uuid;

use crate::sessions::{look_up, stored_key};
use crate::{BEGIN_SNAPSHOT, Connection, Digest, Name, Result, SessionRef, Store, StoredSession};

/// What is stored of a session at one moment, its events aside.
#[derive(Debug)]
pub struct Inspection {
    /// Its row.
    pub stored: StoredSession,
    /// The records of its runs, by id.
    pub runs: BTreeMap<String, RunRecord>,
    /// The seqs of its own events, by id.
    pub session_events: BTreeMap<String, u64>,
    /// The blobs that it is recorded to refer to.
    pub blob_ids: BTreeSet<String>,
    /// Its read models.
    pub read_models: Digest,
    /// The newest seq that the projectors are still to be told of.
    pub unprojected_seq: u64,
}

impl Store {
    /// Sessions after `beyond` in a fixed order, each with its tenant's name. `None` and `""` leave all.
    pub async fn sessions_to_inspect(
        &self,
        tenant: Option<TenantId>,
        session_id: &str,
        beyond: Option<&SessionKey>,
        max_rows: usize,
    ) -> Result<Vec<(SessionKey, String)>> {
        let rows: Vec<(Uuid, String, String)> = sqlx::query_as(
            "SELECT sessions.tenant_id, session_id, name
             FROM sessions JOIN tenants USING (tenant_id)
             WHERE head_seq > 0 AND (sessions.tenant_id, session_id) > ($3, $4)
               AND ($1::uuid IS NULL OR sessions.tenant_id = $1) AND ($2 = '' OR session_id = $2)
             ORDER BY sessions.tenant_id, session_id
             LIMIT $5",
        )
        // Planned for its own arguments each time, so that the conditions not asked for fall away.
        .persistent(false)
        .bind(tenant.map(|tenant| tenant.0))
        .bind(session_id)
        .bind(beyond.map_or(Uuid::nil(), |key| key.tenant().0))
        .bind(beyond.map_or("", SessionKey::id))
        .bind(max_rows as i64)
        .fetch_all(&self.pool)
        .await?;

        Ok(rows
            .into_iter()
            .filter_map(|(tenant_id, id, name)| Some((stored_key(tenant_id, &id)?, name)))
            .collect())
    }

    /// Inspects a session, if it exists, and notes what is wrong even without a replay.
    pub async fn inspect(&self, key: &SessionKey, findings: &mut Findings) -> Result<Option<Inspection>> {
        let mut snapshot = self.pool.begin_with(BEGIN_SNAPSHOT).await?;
        let Name::Taken(stored) = look_up(&mut *snapshot, key).await? else { return Ok(None) };
        let session = stored.session;
        if let Some(cause) = &stored.set_aside_cause {
            findings.add(DifferenceKind::SetAside, cause.clone());
        }

        let ends = "
            SELECT (SELECT last_seq FROM log WHERE tenant_id = $1 AND session_uuid = $2
                    ORDER BY first_seq DESC LIMIT 1),
                   (SELECT max(seq) FROM unprojected WHERE tenant_id = $1 AND session_uuid = $2)";
        let ends: Option<(Option<i64>, Option<i64>)> = session.rows(&mut snapshot, ends).await?.pop();
        let [last_seq, unprojected_seq] =
            <[_; 2]>::from(ends.unwrap_or_default()).map(|seq| seq.unwrap_or(0) as u64);
        if last_seq != stored.head_seq {
            let message = format!("the log ends at seq {last_seq}, and the head is {}", stored.head_seq);
            findings.add(DifferenceKind::Log, message);
        }

        let own = "SELECT event_id, seq FROM session_events WHERE tenant_id = $1 AND session_uuid = $2";
        let own: Vec<(String, i64)> = session.rows(&mut snapshot, own).await?;
        let blobs = "SELECT blob_id FROM blob_references WHERE tenant_id = $1 AND session_uuid = $2";
        let blobs: Vec<(String,)> = session.rows(&mut snapshot, blobs).await?;

        let inspection = Inspection {
            runs: runs(&mut snapshot, session, findings).await?,
            session_events: own.into_iter().map(|(event_id, seq)| (event_id, seq as u64)).collect(),
            blob_ids: blobs.into_iter().map(|(blob_id,)| blob_id).collect(),
            read_models: Digest::read(&mut snapshot, session).await?,
            unprojected_seq,
            stored,
        };
        snapshot.commit().await?;
        Ok(Some(inspection))
    }
}

async fn runs(
    snapshot: &mut Connection,
    session: SessionRef,
    findings: &mut Findings,
) -> Result<BTreeMap<String, RunRecord>> {
    let query = "
        SELECT run_id, first_seq, deadline_us IS NOT NULL, record FROM runs WHERE tenant_id = $1 AND session_uuid = $2";
    let rows: Vec<(String, i64, bool, Vec<u8>)> = session.rows(snapshot, query).await?;
    let mut records = BTreeMap::new();

    for (run_id, first_seq, has_deadline, record) in rows {
        // One that cannot be decoded then differs from the replay in everything.
        let record = RunRecord::decode(&*record).unwrap_or_default();

        if let Some(run) = &record.run
            && (run.first_seq, run.status() == RunStatus::Running) != (first_seq as u64, has_deadline)
        {
            let message = format!("the start or the deadline of run {run_id:?} does not fit its record");
            findings.add(DifferenceKind::State, message);
        }
        records.insert(run_id, record);
    }
    Ok(records)
}
