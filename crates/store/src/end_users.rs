//! Finding all that an end user has left in a tenant, and taking their name out of what outlives their sessions.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use sha2::{Digest, Sha256};
use turnlog_core::{TenantId, limits};
use turnlog_proto::internal::SessionHeader;
use turnlog_proto::v1::SessionFilter;
use uuid::Uuid;

use crate::budgets::holder;
use crate::read_models::facets::facets;
use crate::{Result, Store};

const HEADERS_PER_STEP: i64 = 1_000;
/// How a header's `forked_from` begins on the wire.
const FORK_TAG: [u8; 2] = [0xa2, 0x01];
/// No token that is accepted lasts longer.
const TOKEN_HORIZON_US: i64 = 2 * 1_000 * limits::TOKEN_LIFETIME_MS.max as i64;

/// `$2` is a pattern for the name as a word of its own, and `$4` the ids of their sessions, the deleted ones too.
/// An entry about the tenant's setup is never changed, or erasing somebody could hide an act.
const FORGET: &str = "
    WITH reports AS (
        UPDATE usage_reports SET end_user = '', session_id = ''
        WHERE tenant_id = $1 AND (end_user = $3 OR session_id = ANY($4))
    ),
    entries AS (
        UPDATE audit_entries SET target = ''
        WHERE tenant_id = $1 AND (target = ANY($4) OR target ~* $2)
          AND (act NOT LIKE 'AdminService/%' OR act = 'AdminService/DeleteNotes')
    ),
    marks AS (
        DELETE FROM sessions
        WHERE tenant_id = $1 AND head_seq = 0
          AND (session_id ~* $2 OR (session_id = ANY($4) AND strpos(lower(session_id), lower($3)) > 0))
    ),
    -- A session's id stays unless it holds the name, so that the feed's readers can delete their copies.
    feed AS (
        UPDATE changes
        SET end_user = CASE WHEN end_user = $3 THEN '' ELSE end_user END,
            session_id = CASE WHEN strpos(lower(session_id), lower($3)) > 0 THEN '' ELSE session_id END
        WHERE tenant_id = $1 AND (end_user = $3 OR session_id = ANY($4))
    ),
    credentials AS (DELETE FROM end_user_secrets WHERE tenant_id = $1 AND end_user = $3),
    rebuilds AS (DELETE FROM unrebuilt WHERE tenant_id = $1 AND session_id = ANY($4))
    DELETE FROM budgets WHERE tenant_id = $1 AND holder = $5";

impl Store {
    /// The sessions that are or were an end user's, and the forks of those, by id.
    ///
    /// It reads the headers, which are never behind, and which no index has since each commit writes them.
    pub async fn sessions_of_end_user(&self, tenant: TenantId, end_user: &str) -> Result<BTreeSet<String>> {
        let (mut found, mut forks) = (Vec::new(), BTreeMap::<String, Vec<String>>::new());
        let mut after_id = String::new();

        loop {
            let query = sqlx::query_as(
                "SELECT session_id, header FROM sessions
                 WHERE tenant_id = $1 AND session_id > $2 AND (position($3 IN header) > 0 OR position($4 IN header) > 0)
                 ORDER BY session_id
                 LIMIT $5",
            );
            let query = query.bind(tenant.0).bind(&after_id).bind(end_user.as_bytes()).bind(FORK_TAG);
            let rows: Vec<(String, Vec<u8>)> = query.bind(HEADERS_PER_STEP).fetch_all(&self.pool).await?;
            let Some((last_id, _)) = rows.last() else { break };
            after_id.clone_from(last_id);

            for (session_id, header) in rows {
                let header = SessionHeader::decode(&*header).unwrap_or_default();
                if header.end_user == end_user || header.former_end_users.iter().any(|name| name == end_user)
                {
                    found.push(session_id);
                } else if let Some(origin) = header.forked_from {
                    forks.entry(origin.session_id).or_default().push(session_id);
                }
            }
        }

        let mut session_ids = BTreeSet::new();
        while let Some(session_id) = found.pop() {
            found.extend(forks.remove(&session_id).unwrap_or_default());
            session_ids.insert(session_id);
        }
        Ok(session_ids)
    }

    /// The ids of a few sessions whose logs refer to a blob: an end user's, and those of which it is not yet known whose.
    pub async fn sessions_referring(
        &self,
        tenant: TenantId,
        blob_id: &str,
        end_user: &str,
    ) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "(SELECT session_id
              FROM blob_references
              JOIN session_facets USING (tenant_id, session_uuid)
              JOIN session_summaries USING (tenant_id, session_uuid)
              WHERE tenant_id = $1 AND blob_id = $2 AND facet = ANY($3)
              LIMIT 16)
             UNION
             (SELECT DISTINCT session_id
              FROM blob_references JOIN unprojected USING (tenant_id, session_uuid)
              WHERE tenant_id = $1 AND blob_id = $2
              LIMIT 16)",
        );
        let facets = facets(&SessionFilter { end_user: end_user.to_owned(), ..SessionFilter::default() });
        Ok(query.bind(tenant.0).bind(blob_id.replace('\0', "")).bind(facets).fetch_all(&self.pool).await?)
    }

    /// Ends the end user's tokens that were minted before `time_us`.
    pub async fn end_tokens(&self, tenant: TenantId, end_user: &str, time_us: i64) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO erased_end_users (tenant_id, name_sha256, time_us) VALUES ($1, $2, $3)
             ON CONFLICT (tenant_id, name_sha256) DO UPDATE SET time_us = $3",
        );
        query.bind(tenant.0).bind(name_sha256(tenant, end_user)).bind(time_us).execute(&self.pool).await?;
        Ok(())
    }

    /// Forgets the erased end users whose tokens have all expired.
    pub async fn forget_ended_tokens(&self) -> Result<()> {
        let query = sqlx::query("DELETE FROM erased_end_users WHERE time_us < (SELECT now_us()) - $1");
        query.bind(TOKEN_HORIZON_US).execute(&self.pool).await?;
        Ok(())
    }

    /// Takes an end user's name, and the ids of their sessions, out of all that outlives a session.
    pub async fn forget_end_user(
        &self,
        tenant: TenantId,
        end_user: &str,
        session_ids: &BTreeSet<String>,
    ) -> Result<()> {
        // A session that was deleted earlier is known to have been theirs only by its usage.
        let deleted = sqlx::query_scalar(
            "SELECT DISTINCT session_id FROM usage_reports
             WHERE tenant_id = $1 AND end_user = $2 AND end_user <> '' AND session_id <> ''",
        );
        let mut ids: Vec<String> = deleted.bind(tenant.0).bind(end_user).fetch_all(&self.pool).await?;
        ids.extend(session_ids.iter().cloned());

        while self.publish_changes(tenant).await? {}

        let query = sqlx::query(FORGET).bind(tenant.0).bind(word_pattern(end_user)).bind(end_user).bind(ids);
        query.bind(holder(end_user)).execute(&self.pool).await?;
        Ok(())
    }

    /// Whether the rows and the files of the tenant's deleted sessions have all been erased.
    pub async fn has_erased_all(&self, tenant: TenantId) -> Result<bool> {
        let query = sqlx::query_scalar(
            "SELECT NOT EXISTS (SELECT FROM erasures WHERE tenant_id = $1)
                AND NOT EXISTS (SELECT FROM blobs WHERE tenant_id = $1 AND due_time_us <= (SELECT now_us()))
                AND NOT EXISTS (SELECT FROM loose_objects WHERE tenant_id = $1 AND is_dropped)",
        );
        Ok(query.bind(tenant.0).fetch_one(&self.pool).await?)
    }
}

pub(crate) fn name_sha256(tenant: TenantId, end_user: &str) -> [u8; 32] {
    Sha256::new().chain_update(Uuid::as_bytes(&tenant.0)).chain_update(end_user).finalize().into()
}

/// A regular expression that finds a text with no letter or digit beside it.
fn word_pattern(text: &str) -> String {
    let escaped: String = text.chars().map(|character| format!("\\U{:08x}", u32::from(character))).collect();
    format!("(^|[^[:alnum:]]){escaped}($|[^[:alnum:]])")
}
