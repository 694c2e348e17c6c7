//! Listing and deleting a tenant's notes by a filter.

use sqlx::postgres::{PgArguments, PgRow};
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, Postgres, Row};
use turnlog_core::TenantId;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::{Note, NoteFilter, NoteScope};
use uuid::Uuid;

use crate::{Page, Result, Store};

/// It takes the arguments of [`filtered`]. A note with an `owner_hash` is found by trying the tenant's agents, which
/// are never removed.
const MATCHES_FILTER: &str = "
    tenant_id = $1
    AND ($2::uuid[] IS NULL OR note_id = ANY ($2))
    AND ($3 = '' OR session_uuid = (SELECT session_uuid FROM sessions WHERE tenant_id = $1 AND session_id = $3))
    AND ($4 = '' OR agent = $4 OR owner_hash = note_owner_hash($4, $5))
    AND ($5 = '' OR end_user = $5 OR (owner_hash IS NOT NULL AND workspace = ANY (array(
        SELECT DISTINCT note_owner_hash(name, $5) FROM agents WHERE tenant_id = $1
    ))))
    AND ($6 = '' OR (workspace = $6 AND owner_hash IS NULL))";

/// A note's place among those of its tenant.
#[derive(Clone, Copy, Debug)]
pub struct NotePosition {
    /// When it was saved.
    pub create_time_us: i64,
    /// Its id.
    pub note_id: Uuid,
}

impl Store {
    /// A page of the notes that match, newest first.
    pub async fn list_notes(
        &self,
        tenant: TenantId,
        filter: &NoteFilter,
        beyond: Option<NotePosition>,
        max_rows: usize,
    ) -> Result<Page<(NotePosition, Note)>> {
        let statement = format!(
            "WITH owners AS (
                 SELECT DISTINCT note_owner_hash(name, person) AS owner_hash, name, person
                 FROM agents, unnest(ARRAY['', $5]) AS person
                 WHERE tenant_id = $1
             ),
             page AS (
                 SELECT *
                 FROM notes
                 WHERE {MATCHES_FILTER} AND (create_time_us, note_id) < ($7, $8)
                 ORDER BY create_time_us DESC, note_id DESC
                 LIMIT $9 + 1
             )
             SELECT create_time_us, note_id, note, session_id,
                    coalesce(name, agent) AS agent,
                    coalesce(person, end_user) AS end_user,
                    CASE WHEN owner_hash IS NULL THEN workspace ELSE '' END AS workspace,
                    owner_hash IS NOT NULL AND person IS NULL AS has_unknown_end_user
             FROM page LEFT JOIN owners USING (owner_hash)
             ORDER BY create_time_us DESC, note_id DESC"
        );
        let beyond = beyond.unwrap_or(NotePosition { create_time_us: i64::MAX, note_id: Uuid::max() });

        let query = filtered(statement, tenant, filter).bind(beyond.create_time_us).bind(beyond.note_id);
        let rows = query.bind(max_rows as i64).fetch_all(&self.pool).await?;
        let notes: Vec<_> = rows.iter().map(read_note).collect::<Result<_>>()?;
        Ok(Page::first(max_rows, notes.into_iter()))
    }

    /// Deletes the notes that match, and tells how many did. An empty filter matches all.
    pub async fn delete_notes(&self, tenant: TenantId, filter: &NoteFilter) -> Result<u64> {
        let delete = filtered(format!("DELETE FROM notes WHERE {MATCHES_FILTER}"), tenant, filter);
        Ok(delete.execute(&self.pool).await?.rows_affected())
    }
}

/// Binds the tenant and the filter. An id that is no UUID matches nothing.
fn filtered(statement: String, tenant: TenantId, filter: &NoteFilter) -> Query<'_, Postgres, PgArguments> {
    let NoteFilter { note_ids, session_id, agent, end_user, workspace } = filter;
    let uuids: Vec<Uuid> = note_ids.iter().filter_map(|id| id.parse().ok()).collect();

    // Planned anew each time, since the best index depends on which fields are set.
    sqlx::query(AssertSqlSafe(statement))
        .persistent(false)
        .bind(tenant.0)
        .bind((!note_ids.is_empty()).then_some(uuids))
        .bind(session_id)
        .bind(agent)
        .bind(end_user)
        .bind(workspace)
}

fn read_note(row: &PgRow) -> Result<(NotePosition, Note)> {
    let position =
        NotePosition { create_time_us: row.try_get("create_time_us")?, note_id: row.try_get("note_id")? };
    let mut note = Note {
        note_id: position.note_id.to_string(),
        text: String::from_utf8_lossy(row.try_get("note")?).into_owned(),
        session_id: row.try_get("session_id")?,
        agent: row.try_get("agent")?,
        end_user: row.try_get("end_user")?,
        workspace: row.try_get("workspace")?,
        create_time: Some(from_micros(position.create_time_us)),
        ..Note::default()
    };

    let has_end_user = !note.end_user.is_empty() || row.try_get("has_unknown_end_user")?;
    note.set_scope(match &note {
        note if !note.workspace.is_empty() => NoteScope::Workspace,
        _ if has_end_user => NoteScope::EndUser,
        note if !note.session_id.is_empty() => NoteScope::Session,
        _ => NoteScope::None,
    });
    Ok((position, note))
}
