//! What sessions are filtered by.
//!
//! A facet is a hash of one fact about a session, such as a label with its value. Whatever its length and
//! whatever bytes it holds, every fact is then found through the same index, in the order of the list.

use prost::Message;
use sha2::{Digest, Sha256};
use sqlx::{Postgres, QueryBuilder};
use turnlog_core::TenantId;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::{Session, SessionFilter, SessionStatus, TimeRange};

use super::batch::Batch;
use crate::{Connection, Projection, Result, Store};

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

impl Store {
    /// Like [`facets`], in the order of how few sessions have each. Counting stops where all are common.
    pub(super) async fn rarest_facets(&self, tenant: TenantId, filter: &SessionFilter) -> Result<Vec<Facet>> {
        let facets = facets(filter);
        if facets.len() < 2 {
            return Ok(facets);
        }

        let query = sqlx::query_scalar(
            "SELECT facet FROM unnest($2::bytea[]) WITH ORDINALITY AS wanted (facet, place)
             ORDER BY (
                 SELECT count(*) FROM (
                     SELECT FROM session_facets WHERE tenant_id = $1 AND facet = wanted.facet ORDER BY create_time_us LIMIT 1000
                 ) AS found
             ), place",
        );
        Ok(query.bind(tenant.0).bind(facets).fetch_all(&self.pool).await?)
    }
}

/// Adds the conditions that the session of the row `found` meets a filter.
pub(super) fn push_session_filter(
    query: &mut QueryBuilder<Postgres>,
    tenant: TenantId,
    filter: &SessionFilter,
) {
    for facet in facets(filter) {
        query.push(" AND found.session_uuid IN (SELECT session_uuid FROM session_facets WHERE tenant_id = ");
        query.push_bind(tenant.0).push(" AND facet = ").push_bind(facet).push(")");
    }
    for (column, range) in [("create_time_us", filter.created), ("update_time_us", filter.updated)] {
        if range.is_some() {
            query.push(
                " AND found.session_uuid IN (SELECT session_uuid FROM session_summaries WHERE tenant_id = ",
            );
            push_range(query.push_bind(tenant.0), column, range);
            query.push(")");
        }
    }
}

/// Adds the condition that a column of times lies in a range.
pub(super) fn push_range(query: &mut QueryBuilder<Postgres>, column: &'static str, range: Option<TimeRange>) {
    let (start_us, end_us) = bounds_us(range);
    query.push(format_args!(" AND {column} >= ")).push_bind(start_us);
    query.push(format_args!(" AND {column} < ")).push_bind(end_us);
}

/// A label as a summary's column has it.
pub(crate) fn label(name: &str, value: &str) -> Vec<u8> {
    format!("{name}={value}").into_bytes()
}

pub(super) fn labels(session: &Session) -> Vec<Vec<u8>> {
    session.labels.iter().map(|(name, value)| label(name, value)).collect()
}

/// The first microsecond of a range, and the first after it.
pub(crate) fn bounds_us(range: Option<TimeRange>) -> (i64, i64) {
    let TimeRange { start_time, end_time } = range.unwrap_or_default();
    (start_time.map_or(i64::MIN, to_micros), end_time.map_or(i64::MAX, to_micros))
}

pub(super) async fn write_facets(connection: &mut Connection, batch: &Batch<'_>) -> Result<()> {
    let (changed_uuids, changed) = batch.rows(|Projection { before, summary, .. }| {
        let facts = facts_of(summary);
        let has_changed = before.create_time != summary.create_time || facts_of(before) != facts;
        has_changed.then(|| (summary.create_time.map_or(0, to_micros), facets(&facts)))
    });
    if changed.is_empty() {
        return Ok(());
    }

    let rows = changed_uuids.iter().zip(changed);
    let rows = rows
        .flat_map(|(uuid, (time_us, facets))| facets.into_iter().map(move |facet| (*uuid, time_us, facet)));
    let (uuids, times_us, facets): (Vec<_>, Vec<_>, Vec<_>) = rows.collect();

    let query = batch.query(
        "WITH given AS (
             SELECT * FROM unnest($3::uuid[], $4::bigint[], $5::bytea[]) AS given (uuid, create_time_us, facet)
         ),
         gone AS (
             DELETE FROM session_facets
             WHERE ctid = ANY (array(
                 SELECT held.ctid FROM unnest($2::uuid[]) AS changed (uuid), LATERAL (
                     SELECT ctid, facet FROM session_facets WHERE tenant_id = $1 AND session_uuid = changed.uuid OFFSET 0
                 ) AS held
                 WHERE (changed.uuid, held.facet) NOT IN (SELECT uuid, facet FROM given)
             ))
         )
         INSERT INTO session_facets AS held (tenant_id, session_uuid, create_time_us, facet)
         SELECT $1, * FROM given
         ON CONFLICT (tenant_id, session_uuid, facet)
             DO UPDATE SET create_time_us = excluded.create_time_us WHERE held.create_time_us <> excluded.create_time_us",
    );
    query.bind(changed_uuids).bind(uuids).bind(times_us).bind(facets).execute(connection).await?;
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
