//! What agents remember: saving a note, and finding those that a run is given. They go into prompts, so they are few
//! and short.

mod listing;

use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, Postgres, Row};
use turnlog_core::{Fault, check_optional_id, limits};

pub use self::listing::NotePosition;
use crate::deletion::hold_session;
use crate::{Error, Result, SessionRef, Store};

// These conditions take the arguments of `NoteContext::query`.
const OF_WORKSPACE: &str = "workspace = $3 AND owner_hash IS NULL";
const OF_END_USER: &str = "(workspace = '' AND end_user = $4 AND agent = $5)
    OR (workspace = note_owner_hash($5, $4) AND owner_hash IS NOT NULL)";
const OF_SESSION: &str = "session_uuid = $2 AND workspace = '' AND end_user = ''";

/// The run that reads and saves notes, as far as that decides with whom they are shared.
#[derive(Clone, Debug)]
pub struct NoteContext {
    /// Its session.
    pub session: SessionRef,
    /// The session's name.
    pub session_id: String,
    /// The workspace that its message names, or nothing.
    pub workspace: String,
    /// The session's end user, or nothing.
    pub end_user: String,
    /// Its agent.
    pub agent: String,
}

impl NoteContext {
    /// The condition for the notes that a new one joins.
    fn scope(&self) -> &'static str {
        match (self.workspace.is_empty(), self.end_user.is_empty()) {
            (false, _) => OF_WORKSPACE,
            (true, false) => OF_END_USER,
            (true, true) => OF_SESSION,
        }
    }

    /// Binds the tenant, the session's UUID, the workspace, the end user and the agent.
    fn query(&self, statement: impl Into<String>) -> Query<'_, Postgres, PgArguments> {
        sqlx::query(AssertSqlSafe(statement.into()))
            .bind(self.session.tenant.0)
            .bind(self.session.uuid)
            .bind(&self.workspace)
            .bind(&self.end_user)
            .bind(&self.agent)
    }
}

impl Store {
    /// Adds a note, and drops the oldest of its scope beyond [`limits::NOTES`]. Adding a known one again changes
    /// nothing. It fails if the session has been deleted.
    pub async fn add_note(&self, context: &NoteContext, note: &str) -> std::result::Result<(), Fault> {
        check_optional_id("workspace", &context.workspace)?;
        limits::NOTE_BYTES.check("the length of the note", note.len())?;

        self.insert_note(context, note).await?;
        Ok(self.drop_oldest_notes(context).await?)
    }

    /// The notes for a run's prompt, oldest first and each once: those of its scope, and those that its session
    /// shares with no other.
    pub async fn prompt_notes(&self, context: &NoteContext) -> std::result::Result<Vec<String>, Fault> {
        check_optional_id("workspace", &context.workspace)?;

        let query = context.query(format!(
            "SELECT note
             FROM notes
             WHERE tenant_id = $1 AND (({}) OR ({OF_SESSION}))
             GROUP BY note_sha256, note
             ORDER BY min(create_time_us), note_sha256",
            context.scope()
        ));
        let rows = query.fetch_all(&self.pool).await.map_err(Error::from)?;

        let notes = rows.iter().map(|row| Ok(String::from_utf8_lossy(row.try_get(0)?).into_owned()));
        Ok(notes.collect::<Result<_>>()?)
    }

    /// Holds the session, so that its deletion either comes first or finds the note.
    async fn insert_note(&self, context: &NoteContext, note: &str) -> Result<()> {
        let mut transaction = self.pool.begin().await?;

        // A tenant's deletion locks the tenant before its sessions, so any other order could deadlock.
        let tenant = sqlx::query("SELECT FROM tenants WHERE tenant_id = $1 FOR KEY SHARE");
        tenant.bind(context.session.tenant.0).execute(&mut *transaction).await?;
        if !hold_session(&mut transaction, context.session, &context.session_id).await? {
            return Err(Error::SessionDeleted);
        }

        let insert = context.query(
            "INSERT INTO notes (
                 tenant_id, session_uuid, workspace, end_user, agent, session_id, note, note_sha256, create_time_us
             )
             VALUES ($1, $2, $3, $4, $5, $6, $7, sha256($7), now_us())
             ON CONFLICT DO NOTHING",
        );
        insert.bind(&context.session_id).bind(note.as_bytes()).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// The same words from several sessions count as one note, and their copies have the same limit. A row that is
    /// locked is being deleted already.
    async fn drop_oldest_notes(&self, context: &NoteContext) -> Result<()> {
        let delete = context.query(format!(
            "WITH copies AS (
                 SELECT note_id, note_sha256, max(create_time_us) OVER same AS newest_us,
                        row_number() OVER (same ORDER BY create_time_us DESC) AS copy_rank
                 FROM notes
                 WHERE tenant_id = $1 AND ({})
                 WINDOW same AS (PARTITION BY note_sha256)
             ),
             ranked AS (
                 SELECT note_id, copy_rank, dense_rank() OVER (ORDER BY newest_us DESC, note_sha256) AS note_rank
                 FROM copies
             )
             DELETE FROM notes
             WHERE tenant_id = $1 AND note_id = ANY (array(
                 SELECT note_id
                 FROM notes
                 WHERE tenant_id = $1
                   AND note_id = ANY (array(SELECT note_id FROM ranked WHERE greatest(copy_rank, note_rank) > $6))
                 FOR UPDATE SKIP LOCKED
             ))",
            context.scope()
        ));
        delete.bind(limits::NOTES.max as i64).execute(&self.pool).await?;
        Ok(())
    }
}
