//! What agents remember, by tenant and workspace. The notes go into prompts, so they are few and short.

use turnlog_core::{Fault, TenantId, check_id, limits};

use crate::{Error, Store};

impl Store {
    /// Adds a note, and drops the oldest beyond [`limits::NOTES`]. Adding a known one again changes nothing.
    pub async fn add_note(&self, tenant: TenantId, workspace: &str, note: &str) -> Result<(), Fault> {
        check_id("workspace", workspace)?;
        limits::NOTE_BYTES.check("the length of the note", note.len())?;

        // The delete does not see the insert, so it leaves room for it.
        let query = sqlx::query(
            "WITH added AS (
                 INSERT INTO notes (tenant_id, workspace, note_sha256, note, create_time_us)
                 VALUES ($1, $2, sha256($3), $3, now_us())
                 ON CONFLICT DO NOTHING
             )
             DELETE FROM notes
             WHERE tenant_id = $1 AND workspace = $2 AND note_sha256 IN (
                 SELECT note_sha256
                 FROM notes
                 WHERE tenant_id = $1 AND workspace = $2 AND note_sha256 <> sha256($3)
                 ORDER BY create_time_us DESC
                 OFFSET $4 - 1
             )",
        );
        let query = query.bind(tenant.0).bind(workspace).bind(note.as_bytes()).bind(limits::NOTES.max as i64);
        query.execute(&self.pool).await.map_err(Error::from)?;
        Ok(())
    }

    /// A workspace's notes, oldest first.
    pub async fn notes(&self, tenant: TenantId, workspace: &str) -> Result<Vec<String>, Fault> {
        check_id("workspace", workspace)?;

        let query = sqlx::query_scalar::<_, Vec<u8>>(
            "SELECT note FROM notes WHERE tenant_id = $1 AND workspace = $2 ORDER BY create_time_us, note_sha256",
        );
        let notes = query.bind(tenant.0).bind(workspace).fetch_all(&self.pool).await.map_err(Error::from)?;
        Ok(notes.iter().map(|note| String::from_utf8_lossy(note).into_owned()).collect())
    }
}
