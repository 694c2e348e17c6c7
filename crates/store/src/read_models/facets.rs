//! What sessions are filtered by.
//!
//! A facet is a hash of one fact about a session, such as a label with its value. Whatever its length and
//! whatever bytes it holds, every fact is then found through the same index, in the order of the list.

use prost::Message;
use sha2::{Digest, Sha256};
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::{Session, SessionFilter, SessionStatus, TimeRange};

use crate::{Connection, Projection, Result, SessionRef};

pub(crate) type Facet = [u8; 16];

/// The facets that a filter asks for, beginning with the one that the fewest sessions are likely to have.
pub(crate) fn facets(filter: &SessionFilter) -> Vec<Facet> {
    let blank = SessionFilter::default;
    let label = |(name, value): (&String, &String)| SessionFilter {
        labels: [(name.clone(), value.clone())].into(),
        ..blank()
    };

    let mut facts = vec![SessionFilter { end_user: filter.end_user.clone(), ..blank() }];
    facts.extend(filter.labels.iter().map(label));
    facts.push(SessionFilter { agent: filter.agent.clone(), ..blank() });

    let is_rare = matches!(filter.status(), SessionStatus::Busy | SessionStatus::Waiting);
    facts.insert(if is_rare { 0 } else { facts.len() }, SessionFilter { status: filter.status, ..blank() });

    let stated = facts.iter().map(Message::encode_to_vec).filter(|fact| !fact.is_empty());
    stated.filter_map(|fact| Sha256::digest(fact).first_chunk().copied()).collect()
}

/// The first microsecond of a range, and the first after it.
pub(crate) fn bounds_us(range: Option<TimeRange>) -> (i64, i64) {
    let TimeRange { start_time, end_time } = range.unwrap_or_default();
    (start_time.map_or(i64::MIN, to_micros), end_time.map_or(i64::MAX, to_micros))
}

pub(super) async fn write_facets(
    connection: &mut Connection,
    session: SessionRef,
    projection: &Projection,
) -> Result<()> {
    let Projection { before, summary, .. } = projection;
    let facts = facts_of(summary);
    if before.create_time == summary.create_time && facts_of(before) == facts {
        return Ok(());
    }

    sqlx::query(
        "WITH gone AS (
             DELETE FROM session_facets WHERE tenant_id = $1 AND session_uuid = $2 AND facet <> ALL ($4)
         )
         INSERT INTO session_facets AS held (tenant_id, session_uuid, create_time_us, facet)
         SELECT $1, $2, $3, unnest($4::bytea[])
         ON CONFLICT (tenant_id, session_uuid, facet)
             DO UPDATE SET create_time_us = $3 WHERE held.create_time_us <> $3",
    )
    .bind(session.tenant.0)
    .bind(session.uuid)
    .bind(summary.create_time.map_or(0, to_micros))
    .bind(facets(&facts))
    .execute(connection)
    .await?;
    Ok(())
}

/// The narrowest filter that the session meets, its times aside.
pub(super) fn facts_of(session: &Session) -> SessionFilter {
    SessionFilter {
        status: session.status,
        agent: session.agent.clone(),
        end_user: session.end_user.clone(),
        labels: session.labels.clone(),
        created: None,
        updated: None,
    }
}
