//! A tenant's agents: making, finding and listing them.

use prost::Message;
use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, TenantId, agent, check_id};
use turnlog_host::PageTokens;
use turnlog_model::providers;
use turnlog_model::schema::Schema;
use turnlog_proto::v1::{
    Agent, AgentSpec, ApplyAgentRequest, ApplyAgentResponse, ListAgentsRequest, ListAgentsResponse,
};
use turnlog_store::page_size;

use crate::Ingest;

impl Ingest {
    pub(crate) async fn apply(
        &self,
        caller: &Caller,
        request: ApplyAgentRequest,
    ) -> Result<ApplyAgentResponse, Fault> {
        let (name, spec) = (request.name, request.spec.unwrap_or_default());
        caller.audit_target(&name);
        check_id("name", &name)?;
        agent::check_spec(&spec, &providers::names())?;

        let tenant = caller.tenant()?;
        check_schema("output_schema", &spec.output_schema)?;
        for tool in &spec.http_tools {
            check_schema(&format!("the parameters of {:?}", tool.name), &tool.parameters)?;
        }
        self.journal.team(tenant, &name, &spec).await?;
        self.check_secrets(tenant, &spec).await?;
        self.check_not_emptied(tenant, &name, &spec).await?;
        self.admit_version(tenant, &name, &spec).await?;
        Ok(self.host.store.apply_agent(tenant, &name, &spec).await?)
    }

    /// The agent that a worker serves, which its first claim makes. Only that claim asks the quotas, so the workers
    /// of a full tenant still finish its runs.
    pub(crate) async fn find_or_register_agent(&self, tenant: TenantId, name: &str) -> Result<Agent, Fault> {
        if let Some(agent) = self.host.store.agent(tenant, name, 0).await? {
            return Ok(agent);
        }
        self.admit_version(tenant, name, &AgentSpec::default()).await?;
        Ok(self.host.store.register_agent(tenant, name).await?)
    }

    pub(crate) async fn find_agent(
        &self,
        tenant: TenantId,
        name: &str,
        version: u32,
    ) -> Result<Agent, Fault> {
        check_id("the agent's name", name)?;

        self.host.store.agent(tenant, name, version).await?.ok_or_else(|| {
            Reason::AgentNotFound.because(match version {
                0 => format!(
                    "there is no agent {name:?}; make it with `turnlog agents apply`, or start its worker"
                ),
                _ => format!("there is no version {version} of the agent {name:?}"),
            })
        })
    }

    pub(crate) async fn agents(
        &self,
        tenant: TenantId,
        request: &ListAgentsRequest,
    ) -> Result<ListAgentsResponse, Fault> {
        let tokens = PageTokens::<String>::new("agents", &());
        let after_name = tokens.read(&request.page_token)?.unwrap_or_default();
        let page = self.host.store.list_agents(tenant, &after_name, page_size(request.page_size)).await?;

        let next_page_token = tokens.after(page.last_before_more().map(|agent| agent.name.clone()));
        Ok(ListAgentsResponse { agents: page.rows, next_page_token })
    }

    async fn check_secrets(&self, tenant: TenantId, spec: &AgentSpec) -> Result<(), Fault> {
        let secrets = self.host.store.list_secrets(tenant).await?;
        let missing =
            agent::secret_names(spec).find(|name| secrets.iter().all(|secret| secret.name != *name));

        missing.map_or(Ok(()), |name| {
            let server = spec.mcp_servers.iter().find(|server| server.token_secret == name);
            let field = match server {
                Some(server) => format!("the token_secret of {:?}", server.name),
                None if spec.api_key_secret == name => "api_key_secret".to_owned(),
                None => "a header's secret".to_owned(),
            };
            Err(Reason::InvalidRequest.because(format!(
                "{field} is {name:?}, and there is no secret of that name; set it first with `turnlog secrets set`"
            )))
        })
    }

    /// An empty spec makes an agent for outside workers. In place of another spec, it is a mistake.
    async fn check_not_emptied(&self, tenant: TenantId, name: &str, spec: &AgentSpec) -> Result<(), Fault> {
        let limits = spec.limits.filter(|limits| limits.encoded_len() > 0);
        let prices = spec.prices.filter(|prices| prices.encoded_len() > 0);
        if (AgentSpec { limits, prices, ..spec.clone() }).encoded_len() > 0 {
            return Ok(());
        }
        let newest = self.host.store.agent(tenant, name, 0).await?.and_then(|agent| agent.spec);
        if newest.is_none_or(|newest| newest == *spec) {
            return Ok(());
        }
        Err(Reason::InvalidRequest.because(format!(
            "the spec is empty, and would replace the agent {name:?}; to hand it to outside workers, give a description"
        )))
    }

    /// The name counts, or a version with an empty spec would be free.
    async fn admit_version(&self, tenant: TenantId, name: &str, spec: &AgentSpec) -> Result<(), Fault> {
        self.journal.quotas().admit_bytes(tenant, name.len() + spec.encoded_len()).await
    }
}

/// Checks a field that holds a JSON Schema, or nothing.
pub(crate) fn check_schema(field: &str, schema: &str) -> Result<(), Fault> {
    let parsed = if schema.is_empty() { Ok(()) } else { Schema::parse(schema).map(drop) };
    parsed.map_err(|problem| {
        Reason::InvalidRequest.because(format!("{field} is no valid JSON Schema: {problem}"))
    })
}
