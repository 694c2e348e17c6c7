//! Whether an agent, or what a message changes of one, makes sense. Its author hears of a mistake at once,
//! and not when a run fails.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use turnlog_proto::v1::{AgentMode, AgentSpec, ClientTool, RunOptions, ToolCalling, ToolPlace, ToolPolicy};

use crate::enums::{check_enum, check_stated};
use crate::{Fault, Reason, check_id, check_optional_id, limits, tool_name, tool_rules, tool_servers};

/// The tools that an agent can name.
pub const BUILT_IN_TOOLS: &[&str] =
    &["read", "write", "edit", "move", "list", "search", "exec", "shell", "ask", "remember"];
/// The fields that make a request what the log says it was, and so are not for `model_options` to set.
pub const RESERVED_OPTIONS: &[&str] =
    &["input", "instructions", "messages", "model", "stream", "system", "tools"];
/// A secret whose name begins with this is kept and used like any other, but is not redacted. It is for the dummy
/// key of a local server, which would mask an ordinary word.
pub const UNREDACTED_PREFIX: &str = "unredacted-";
/// Begins the reason of a run whose response the provider ended. The provider's own words follow it.
pub const PROVIDER_STOPPED: &str = "the provider ended the response";
/// The code of the error that notes a model's refusal, or a content filter.
pub const ANSWER_REFUSED: &str = "answer_refused";

/// A tool as a model sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    /// The name to call it by.
    pub name: String,
    /// What it does, and when to use it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// Checks an agent, which may name any of `providers`.
pub fn check_spec(spec: &AgentSpec, providers: &[&str]) -> Result<(), Fault> {
    limits::AGENT_BYTES.check("the size of the agent", spec.encoded_len())?;
    check_model(spec, providers)
        .and_then(|()| check_tools(spec))
        .and_then(|()| check_money(spec))
        .map_err(of_request)?;
    check_rules(spec, &spec.policy, &[])
}

/// Checks that each rule can match a tool of the agent or of the client. The runner checks again once the MCP servers
/// have listed theirs. Only an outside worker knows which tools it has.
pub fn check_rules(
    spec: &AgentSpec,
    policy: &BTreeMap<String, i32>,
    client_tools: &[ClientTool],
) -> Result<(), Fault> {
    if spec.provider.is_empty() {
        return Ok(());
    }
    let tools = tool_names(spec).chain(client_tools.iter().map(|tool| &tool.name));
    tool_rules::check(policy, &tools.map(String::as_str).collect::<Vec<_>>(), &spec.mcp_servers)
}

/// The names of the secrets that an agent uses.
pub fn secret_names(spec: &AgentSpec) -> impl Iterator<Item = &str> {
    let tokens = spec.mcp_servers.iter().map(|server| server.token_secret.as_str());
    let names = tokens.chain([spec.api_key_secret.as_str()]).chain(tool_servers::header_secret_names(spec));
    names.filter(|name| !name.is_empty())
}

/// The agent with the model that a message chose. What the agent says of its own model does not hold for another.
pub fn with_model(mut spec: AgentSpec, model: &str) -> Result<AgentSpec, Fault> {
    if model.is_empty() || model == spec.model {
        return Ok(spec);
    }

    (spec.model, spec.prices) = (model.to_owned(), None);
    if let Some(limits) = &mut spec.limits {
        (limits.context_window, limits.max_output_tokens) = (0, 0);
    }
    check_money(&spec).map(|()| spec)
}

/// Checks the context of a message, or of a token.
pub fn check_context(context: &BTreeMap<String, String>) -> Result<(), Fault> {
    context.keys().try_for_each(|name| check_id("a name in context", name)).map_err(of_request)
}

/// Its tools, but for those of MCP servers.
fn tool_names(spec: &AgentSpec) -> impl Iterator<Item = &String> {
    spec.tools.iter().chain(spec.http_tools.iter().map(|tool| &tool.name)).chain(&spec.agents)
}

/// Checks what a message changes of its agent.
pub fn check_options(options: &RunOptions) -> Result<(), Fault> {
    limits::AGENT_BYTES.check("the size of the options", options.encoded_len())?;
    check_optional_id("workspace", &options.workspace)?;
    check_optional_id("model", &options.model)?;
    check_context(&options.context)?;
    check_model_options(&options.model_options)?;
    check_manner(options.mode, options.tool_calling, &options.policy).map_err(of_request)?;

    options.client_tools.iter().try_for_each(check_client_tool)?;
    check_distinct("tool", options.client_tools.iter().map(|tool| &tool.name))
}

fn check_model(spec: &AgentSpec, providers: &[&str]) -> Result<(), Fault> {
    if !spec.provider.is_empty() {
        check_known("provider", &spec.provider, providers)?;
        check_id("model", &spec.model)?;
    }
    if !spec.base_url.is_empty() {
        check_url("base_url", &spec.base_url)?;
    }
    check_optional_id("model", &spec.model)?;
    check_optional_id("api_key_secret", &spec.api_key_secret)?;
    check_model_options(&spec.model_options)
}

fn check_model_options(json: &str) -> Result<(), Fault> {
    let options = parse_object("model_options", json)?;
    if let Some(field) = RESERVED_OPTIONS.iter().find(|field| options.contains_key(**field)) {
        return Err(invalid(format!("model_options may not set `{field}`, which the runner writes")));
    }
    if options.get("reasoning_effort").is_some_and(|effort| !effort.is_string() && !effort.is_null()) {
        return Err(invalid("reasoning_effort in model_options must be a word, such as \"low\""));
    }
    Ok(())
}

fn check_tools(spec: &AgentSpec) -> Result<(), Fault> {
    spec.tools.iter().try_for_each(|tool| check_known("tool", tool, BUILT_IN_TOOLS))?;
    spec.http_tools.iter().try_for_each(tool_servers::check_http_tool)?;
    spec.agents.iter().try_for_each(|name| check_tool_name("a sub-agent's name", name))?;
    check_distinct("tool", tool_names(spec))?;
    limits::PARALLEL_CALLS
        .check("the agent's own limit", spec.limits.unwrap_or_default().max_parallel_calls as usize)?;
    check_enum::<ToolPlace>("tool_place", spec.tool_place)?;

    spec.mcp_servers.iter().try_for_each(tool_servers::check_mcp_server)?;
    check_distinct("MCP server", spec.mcp_servers.iter().map(|server| &server.name))?;
    check_manner(spec.mode, spec.tool_calling, &spec.policy)
}

fn check_manner(mode: i32, tool_calling: i32, policy: &BTreeMap<String, i32>) -> Result<(), Fault> {
    check_enum::<AgentMode>("mode", mode)?;
    check_enum::<ToolCalling>("tool_calling", tool_calling)?;

    policy.iter().try_for_each(|(tool, &policy)| {
        check_id("a tool's name in policy", tool)?;
        check_stated::<ToolPolicy>(&format!("the policy for {tool:?}"), policy)
    })
}

/// Whether the cost of an agent's tokens is known.
pub fn has_prices(spec: &AgentSpec) -> bool {
    spec.prices.is_some() || crate::catalog::describe(&spec.model, Some(&spec.base_url)).is_some()
}

fn check_money(spec: &AgentSpec) -> Result<(), Fault> {
    let (prices, max_cost_usd) =
        (spec.prices.unwrap_or_default(), spec.limits.unwrap_or_default().max_cost_usd);
    let amounts = [prices.input, prices.cache_read(), prices.cache_write(), prices.output, max_cost_usd];

    if !amounts.iter().all(|amount| amount.is_finite() && *amount >= 0.0) {
        return Err(invalid("prices and max_cost_usd must be zero or more"));
    }

    // An outside worker may know its own costs.
    let is_free = || match spec.prices {
        Some(prices) => prices.input == 0.0 && prices.output == 0.0,
        None => !has_prices(spec),
    };
    if max_cost_usd > 0.0 && !spec.provider.is_empty() && is_free() {
        return Err(invalid(
            "max_cost_usd needs prices for input and output, or a model whose prices are known",
        ));
    }
    Ok(())
}

fn check_client_tool(tool: &ClientTool) -> Result<(), Fault> {
    check_tool_name("a client tool's name", &tool.name)?;
    parse_object(&format!("the parameters of {:?}", tool.name), &tool.parameters).map(drop)
}

pub(crate) fn check_tool_name(field: &str, name: &str) -> Result<(), Fault> {
    if tool_name::is_valid(name) {
        return Ok(());
    }
    let max = tool_name::MAX_BYTES;
    Err(invalid(format!("{field} must be 1 to {max} letters, digits, `_` and `-`, not {name:?}")))
}

/// Checks an address that the runner is to call. It is not quoted, since the mistake may be that it holds a password.
pub fn check_url(field: &str, url: &str) -> Result<(), Fault> {
    let rest = url.strip_prefix("http://").or_else(|| url.strip_prefix("https://")).unwrap_or_default();
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();

    if authority.is_empty()
        || url.contains(|character: char| character.is_whitespace() || character.is_control())
    {
        return Err(invalid(format!("{field} must be an http:// or https:// address")));
    }
    if authority.contains('@') {
        return Err(invalid(format!("{field} holds a user or a password; keep keys in a secret")));
    }
    Ok(())
}

fn parse_object(field: &str, json: &str) -> Result<Map<String, Value>, Fault> {
    if json.is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(json).map_err(|error| invalid(format!("{field} must be a JSON object: {error}")))
}

fn check_known(what: &str, name: &str, known: &[&str]) -> Result<(), Fault> {
    if known.contains(&name) {
        return Ok(());
    }
    Err(invalid(format!("there is no {what} {name:?}; there are {}", known.join(", "))))
}

fn check_distinct<'a>(what: &str, names: impl IntoIterator<Item = &'a String>) -> Result<(), Fault> {
    let mut seen = BTreeSet::new();
    let repeated = names.into_iter().find(|name| !seen.insert(*name));
    repeated.map_or(Ok(()), |name| Err(invalid(format!("the {what} {name:?} appears twice"))))
}

/// The checks that are shared with events blame an event.
fn of_request(fault: Fault) -> Fault {
    if fault.reason == Reason::InvalidEvent { invalid(fault.message) } else { fault }
}

fn invalid(message: impl Into<String>) -> Fault {
    Reason::InvalidRequest.because(message)
}
