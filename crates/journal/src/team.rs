//! An agent's sub-agents, with theirs. They are checked when it is applied, and again for each run, since they change.

use std::collections::BTreeMap;

use turnlog_core::agent::has_prices;
use turnlog_core::{Fault, Reason, TenantId, limits};
use turnlog_proto::v1::{Agent, AgentSpec};

use crate::Journal;

/// The newest version of each, by name.
pub type Team = BTreeMap<String, Agent>;

impl Journal {
    /// The sub-agents below the agent `name`, if that has this spec.
    pub async fn team(&self, tenant: TenantId, name: &str, spec: &AgentSpec) -> Result<Team, Fault> {
        let mut team = Team::new();
        let mut wanted = spec.agents.clone();

        while let Some(member) = wanted.pop() {
            if member == name || team.contains_key(&member) {
                continue;
            }
            limits::SUB_AGENTS.check("the number of sub-agents", team.len() + 1)?;

            let agent = self.store.agent(tenant, &member, 0).await?;
            let agent = agent.ok_or_else(|| {
                invalid(format!("there is no agent {member:?} to be a sub-agent; apply it first"))
            })?;
            let Some(spec) = agent.spec.as_ref().filter(|spec| !spec.provider.is_empty()) else {
                return Err(invalid(format!(
                    "the sub-agent {member:?} has no provider, and only hosted agents can be one"
                )));
            };
            wanted.extend(spec.agents.iter().cloned());
            team.insert(member, agent);
        }

        check_below(&team, spec, &mut vec![name], false)?;
        Ok(team)
    }
}

/// `path` has the agents that lead to `spec`, and its own name. `is_limited` says that one of them has a limit on cost.
fn check_below<'a>(
    team: &'a Team,
    spec: &'a AgentSpec,
    path: &mut Vec<&'a str>,
    is_limited: bool,
) -> Result<(), Fault> {
    let has_cost_limit = is_limited || spec.limits.unwrap_or_default().max_cost_usd > 0.0;

    for name in &spec.agents {
        if path.contains(&name.as_str()) {
            return Err(invalid(format!("the sub-agents form a cycle: {} -> {name}", path.join(" -> "))));
        }
        limits::SUB_AGENT_DEPTH
            .check(&format!("the depth of {} -> {name}", path.join(" -> ")), path.len())?;
        let Some(below) = team.get(name).and_then(|agent| agent.spec.as_ref()) else { continue };
        if has_cost_limit && !has_prices(below) {
            return Err(invalid(format!(
                "the sub-agent {name:?} has no prices, so it would escape its caller's max_cost_usd"
            )));
        }

        path.push(name);
        check_below(team, below, path, has_cost_limit)?;
        path.pop();
    }
    Ok(())
}

fn invalid(message: String) -> Fault {
    Reason::InvalidRequest.because(message)
}
