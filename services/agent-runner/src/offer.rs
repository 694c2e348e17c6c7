//! The tools that a run offers its model: where each runs, and under which rule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;
use turnlog_core::agent::Declaration;
use turnlog_core::tool_rules::{self, OTHER_TOOLS};
use turnlog_journal::Team;
use turnlog_model::schema::Schema;
use turnlog_proto::v1::{
    Agent, AgentMode, AgentSpec, ClientTool, HttpTool, RunOptions, ToolPlace, ToolPolicy,
};
use turnlog_tools::{AskUser, Effect, Policy, Remember, Rule};

use crate::failure::Failure;
use crate::mcp::McpTool;

/// A tool of one run.
#[derive(Clone, Debug)]
pub struct Offer {
    pub declaration: Declaration,
    pub effect: Effect,
    pub safe_to_repeat: bool,
    pub place: Executor,
    /// What its arguments must match before it is approved or run, if the runner checks that.
    pub schema: Option<Arc<Schema>>,
}

/// Who carries out a call.
#[derive(Clone, Debug)]
pub enum Executor {
    /// The client, through an interaction.
    Client,
    /// The client, once the run has ended.
    NextRun,
    /// The user, who answers a question.
    User,
    /// The runner itself.
    Runner(Means),
}

/// What the runner carries out a call with.
#[derive(Clone, Debug)]
pub enum Means {
    Sandbox,
    Notes,
    Mcp { server_index: usize, remote_name: String, safe_to_repeat: bool },
    Http(Arc<HttpTool>),
    SubAgent { version: u32, only_reads: bool },
}

/// The client's tools come first, so that one may stand in for a tool of the agent that has its name.
pub fn all(
    spec: &AgentSpec,
    run: &RunOptions,
    mcp_tools: Vec<Vec<McpTool>>,
    team: &Team,
) -> Result<Vec<Offer>, Failure> {
    let declared = run.client_tools.iter().map(|tool| of_client(tool, run.hands_over_calls));
    let built_in = spec.tools.iter().map(|name| built_in(name, spec.tool_place()));
    let http_tools = spec.http_tools.iter().map(of_http_tool);
    let mut offers = declared.chain(built_in).chain(http_tools).collect::<Result<Vec<_>, _>>()?;
    offers.extend(
        spec.agents
            .iter()
            .filter_map(|name| team.get(name))
            .map(|agent| of_sub_agent(agent, team, mode(spec, run))),
    );

    for (server_index, tools) in mcp_tools.into_iter().enumerate() {
        offers.extend(tools.into_iter().map(
            |McpTool { declaration, remote_name, effect, safe_to_repeat }| Offer {
                declaration,
                effect,
                safe_to_repeat,
                place: Executor::Runner(Means::Mcp { server_index, remote_name, safe_to_repeat }),
                schema: None,
            },
        ));
    }

    let mut names = BTreeSet::new();
    offers.retain(|offer| names.insert(offer.declaration.name.clone()));
    Ok(offers)
}

fn built_in(name: &str, place: ToolPlace) -> Result<Offer, Failure> {
    let tool = turnlog_tools::find(name)
        .ok_or_else(|| Failure::invalid_agent(format!("there is no built-in tool named {name:?}")))?;
    let place = match tool.name {
        AskUser::NAME => Executor::User,
        Remember::NAME => Executor::Runner(Means::Notes),
        _ if place == ToolPlace::Client => Executor::Client,
        _ => Executor::Runner(Means::Sandbox),
    };
    Ok(Offer {
        declaration: tool.declaration(),
        effect: tool.effect,
        safe_to_repeat: tool.safe_to_repeat,
        place,
        schema: None,
    })
}

fn of_client(tool: &ClientTool, is_handed_over: bool) -> Result<Offer, Failure> {
    let parameters: serde_json::Value = match tool.parameters.as_str() {
        "" => json!({"type": "object", "properties": {}}),
        schema => serde_json::from_str(schema).map_err(|error| {
            Failure::invalid_agent(format!(
                "the parameters of the tool {:?} are not JSON: {error}",
                tool.name
            ))
        })?,
    };
    let schema = tool.strict.then(|| parse_schema(&tool.name, &parameters.to_string())).transpose()?;

    Ok(Offer {
        declaration: Declaration {
            name: tool.name.clone(),
            description: tool.description.clone(),
            parameters,
        },
        effect: if tool.read_only { Effect::Read } else { Effect::Command },
        safe_to_repeat: false,
        place: if is_handed_over { Executor::NextRun } else { Executor::Client },
        schema: schema.map(Arc::new),
    })
}

fn parse_schema(tool: &str, json: &str) -> Result<Schema, Failure> {
    Schema::parse(json)
        .map_err(|problem| Failure::invalid_agent(format!("the parameters of {tool:?}: {problem}")))
}

fn of_http_tool(tool: &HttpTool) -> Result<Offer, Failure> {
    let none = r#"{"type": "object", "properties": {}, "additionalProperties": false}"#;
    let schema = parse_schema(&tool.name, if tool.parameters.is_empty() { none } else { &tool.parameters })?;

    let (name, description) = (tool.name.clone(), tool.description.clone());
    Ok(Offer {
        declaration: Declaration { name, description, parameters: schema.json().clone() },
        effect: if tool.read_only { Effect::Read } else { Effect::Command },
        safe_to_repeat: tool.read_only || tool.safe_to_repeat,
        place: Executor::Runner(Means::Http(tool.clone().into())),
        schema: Some(schema.into()),
    })
}

/// A sub-agent takes on its caller's mode, so under one that allows no change it only reads.
fn of_sub_agent(agent: &Agent, team: &Team, caller_mode: AgentMode) -> Offer {
    let spec = agent.spec.clone().unwrap_or_default();
    let only_reads = only_reads(&spec, team);
    let prompt = json!({"type": "string", "description": "The whole task. The agent sees nothing else of this conversation."});

    Offer {
        declaration: Declaration {
            name: agent.name.clone(),
            description: format!(
                "Hands a task to the agent `{}`, and gives its answer. {}",
                agent.name, spec.description
            ),
            parameters: json!({"type": "object", "properties": {"prompt": prompt}, "required": ["prompt"]}),
        },
        effect: if only_reads || allows_no_change(caller_mode) { Effect::Read } else { Effect::Command },
        safe_to_repeat: false,
        place: Executor::Runner(Means::SubAgent { version: agent.version, only_reads }),
        schema: None,
    }
}

/// An MCP server's tools are not known before it is connected to.
fn only_reads(spec: &AgentSpec, team: &Team) -> bool {
    let is_read = |name: &String| turnlog_tools::find(name).is_some_and(|tool| tool.effect == Effect::Read);
    let is_reader = |name| {
        team.get(name).and_then(|agent| agent.spec.as_ref()).is_some_and(|spec| only_reads(spec, team))
    };

    allows_no_change(spec.mode())
        || (spec.mcp_servers.is_empty()
            && spec.tools.iter().all(is_read)
            && spec.http_tools.iter().all(|tool| tool.read_only)
            && spec.agents.iter().all(is_reader))
}

fn allows_no_change(mode: AgentMode) -> bool {
    matches!(mode, AgentMode::ReadOnly | AgentMode::DryRun)
}

fn mode(spec: &AgentSpec, run: &RunOptions) -> AgentMode {
    if run.mode() == AgentMode::Unspecified { spec.mode() } else { run.mode() }
}

/// Fails a run with a rule that matches none of its tools, since the tool that was meant would run unchecked.
pub fn check_rules(
    spec: &AgentSpec,
    run: &RunOptions,
    offers: &[Offer],
    absent_servers: &[String],
) -> Result<(), Failure> {
    let unlisted: Vec<_> =
        spec.mcp_servers.iter().filter(|server| absent_servers.contains(&server.name)).cloned().collect();
    let tools: Vec<&str> = offers.iter().map(|offer| offer.declaration.name.as_str()).collect();
    let checked = [&spec.policy, &run.policy]
        .into_iter()
        .try_for_each(|policy| tool_rules::check(policy, &tools, &unlisted));
    checked.map_err(|fault| Failure::invalid_agent(fault.message))
}

/// The rules of the agent, under those of the message.
pub fn policy(spec: &AgentSpec, run: &RunOptions, offers: &[Offer]) -> Policy {
    let rule = |Offer { declaration, place, .. }: &Offer| {
        let rule = match [&spec.policy, &run.policy].map(|rules| stated_rule(rules, &declaration.name)) {
            [Some(Rule::Deny), _] | [_, Some(Rule::Deny)] => Some(Rule::Deny),
            [Some(Rule::AskStaff), _] => Some(Rule::AskStaff),
            [of_agent, of_message] => of_message.or(of_agent),
        };
        // A client decides for itself what it will run, as a sub-agent's policy does, and nobody should be asked twice.
        let has_own_rules =
            matches!(place, Executor::Client | Executor::NextRun | Executor::Runner(Means::SubAgent { .. }));
        Some((declaration.name.clone(), rule.or(has_own_rules.then_some(Rule::Allow))?))
    };
    let mode = mode(spec, run);

    Policy {
        tools: offers.iter().filter_map(rule).collect(),
        read_only: mode == AgentMode::ReadOnly,
        dry_run: mode == AgentMode::DryRun,
    }
}

fn stated_rule(rules: &BTreeMap<String, i32>, name: &str) -> Option<Rule> {
    match ToolPolicy::try_from(*rules.get(name).or(rules.get(OTHER_TOOLS))?).unwrap_or(ToolPolicy::Deny) {
        ToolPolicy::Unspecified => None,
        ToolPolicy::Allow => Some(Rule::Allow),
        ToolPolicy::Ask => Some(Rule::Ask),
        ToolPolicy::AskStaff => Some(Rule::AskStaff),
        ToolPolicy::Deny => Some(Rule::Deny),
    }
}

#[cfg(test)]
mod tests {
    use turnlog_core::agent::BUILT_IN_TOOLS;

    #[test]
    fn the_runner_has_just_the_tools_that_an_agent_may_name() {
        assert_eq!(turnlog_tools::TOOLS.iter().map(|tool| tool.name).collect::<Vec<_>>(), BUILT_IN_TOOLS);
    }
}
