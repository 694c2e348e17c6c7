//! Agents and their versions.

use prost::Message;
use turnlog_core::TenantId;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::{Agent, AgentSpec, ApplyAgentResponse};

use crate::page::PAGE_BYTES;
use crate::{Page, Result, Store};

impl Store {
    /// A version of an agent. Zero means the newest.
    pub async fn agent(&self, tenant: TenantId, name: &str, version: u32) -> Result<Option<Agent>> {
        let row: Option<(i32, i64, Vec<u8>)> = sqlx::query_as(
            "SELECT version, create_time_us, spec
             FROM agents
             WHERE tenant_id = $1 AND name = $2 AND version BETWEEN $3 AND $4
             ORDER BY version DESC
             LIMIT 1",
        )
        .bind(tenant.0)
        .bind(name)
        .bind(i64::from(version))
        .bind(if version == 0 { i64::MAX } else { i64::from(version) })
        .fetch_optional(&self.pool)
        .await?;

        row.map(|(version, time_us, spec)| decode(name.to_owned(), version, time_us, &spec)).transpose()
    }

    /// Makes `spec` the agent's newest version, unless it is that already.
    pub async fn apply_agent(
        &self,
        tenant: TenantId,
        name: &str,
        spec: &AgentSpec,
    ) -> Result<ApplyAgentResponse> {
        self.settle_agent(tenant, name, spec, |newest| newest.spec.as_ref() == Some(spec)).await
    }

    /// The agent's newest version. If there is none, one with no provider is made.
    pub async fn register_agent(&self, tenant: TenantId, name: &str) -> Result<Agent> {
        let settled = self.settle_agent(tenant, name, &AgentSpec::default(), |_| true).await?;
        Ok(settled.agent.unwrap_or_default())
    }

    /// A page of the newest versions, by name.
    pub async fn list_agents(
        &self,
        tenant: TenantId,
        after_name: &str,
        max_rows: usize,
    ) -> Result<Page<Agent>> {
        let rows: Vec<(String, i32, i64, Option<Vec<u8>>)> = sqlx::query_as(
            "SELECT name, version, create_time_us,
                    CASE WHEN row_number() OVER so_far <= $3
                          AND sum(octet_length(spec)) OVER so_far - octet_length(spec) < $4
                         THEN spec END
             FROM (
                 SELECT DISTINCT ON (name) *
                 FROM agents
                 WHERE tenant_id = $1 AND name > $2
                 ORDER BY name, version DESC
                 LIMIT $3 + 1
             ) AS newest
             WINDOW so_far AS (ORDER BY name ROWS UNBOUNDED PRECEDING)
             ORDER BY name",
        )
        .bind(tenant.0)
        .bind(after_name)
        .bind(max_rows as i64)
        .bind(PAGE_BYTES)
        .fetch_all(&self.pool)
        .await?;

        Page::until_empty(
            rows.into_iter()
                .map(|(name, version, time_us, spec)| Some(decode(name, version, time_us, &spec?))),
        )
    }

    /// Adds a version unless the newest will do. Of two who add one at once, the loser looks again.
    async fn settle_agent(
        &self,
        tenant: TenantId,
        name: &str,
        spec: &AgentSpec,
        will_do: impl Fn(&Agent) -> bool,
    ) -> Result<ApplyAgentResponse> {
        let spec = spec.encode_to_vec();

        loop {
            let version = match self.agent(tenant, name, 0).await? {
                Some(newest) if will_do(&newest) => {
                    return Ok(ApplyAgentResponse { agent: Some(newest), changed: false });
                }
                newest => newest.map_or(1, |newest| newest.version as i32 + 1),
            };

            let time_us: Option<i64> = sqlx::query_scalar(
                "INSERT INTO agents (tenant_id, name, version, spec, create_time_us)
                 VALUES ($1, $2, $3, $4, now_us())
                 ON CONFLICT DO NOTHING
                 RETURNING create_time_us",
            )
            .bind(tenant.0)
            .bind(name)
            .bind(version)
            .bind(&spec)
            .fetch_optional(&self.pool)
            .await?;

            if let Some(time_us) = time_us {
                let agent = decode(name.to_owned(), version, time_us, &spec)?;
                return Ok(ApplyAgentResponse { agent: Some(agent), changed: true });
            }
        }
    }
}

fn decode(name: String, version: i32, create_time_us: i64, spec: &[u8]) -> Result<Agent> {
    let (spec, create_time) = (Some(AgentSpec::decode(spec)?), Some(from_micros(create_time_us)));
    Ok(Agent { name, version: version as u32, spec, create_time })
}
