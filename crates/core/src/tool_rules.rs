//! Whether each rule of a policy names a tool. One that names none would do nothing, and its tool would run unchecked.

use std::collections::BTreeMap;

use turnlog_proto::v1::McpServer;

use crate::{Fault, Reason, tool_name};

/// The rule for all tools that have none of their own.
pub const OTHER_TOOLS: &str = "*";
/// What stands between an MCP server's name and its tool's.
pub const SERVER_SEPARATOR: &str = "__";
/// What is kept of a name that is too long, before its hash.
const KEPT_NAME_BYTES: usize = tool_name::MAX_BYTES - "_00000000".len();
/// From 0 to 1. A name that is less like the rule is probably not what was meant.
const MIN_SIMILARITY: f64 = 0.8;

/// Refuses a rule that names none of `tools`, and that none of the `unlisted` servers could have a tool for.
pub fn check(policy: &BTreeMap<String, i32>, tools: &[&str], unlisted: &[McpServer]) -> Result<(), Fault> {
    let prefixes: Vec<String> =
        unlisted.iter().map(|server| format!("{}{SERVER_SEPARATOR}", server.name)).collect();
    let may_match = |rule: &str| {
        let is_of_server = |prefix: &String| rule.starts_with(&tool_name::plain(prefix, KEPT_NAME_BYTES));
        rule == OTHER_TOOLS
            || tools.contains(&rule)
            || (tool_name::is_valid(rule) && prefixes.iter().any(is_of_server))
    };

    let Some(rule) = policy.keys().find(|rule| !may_match(rule)) else { return Ok(()) };
    let advice = advice(rule, tools, &prefixes);
    Err(Reason::InvalidRequest.because(format!("the policy's rule for {rule:?} matches no tool; {advice}")))
}

fn advice(rule: &str, tools: &[&str], prefixes: &[String]) -> String {
    let tool = nearest(rule, tools.iter().copied());
    let prefix = nearest(rule, prefixes.iter().map(String::as_str));

    match (tool, prefix) {
        (Some((tool, similarity)), _) if similarity >= MIN_SIMILARITY || prefix.is_none() => {
            format!("the nearest is {tool:?}")
        }
        (_, Some((prefix, _))) => {
            let name = Some(own_name(rule)).filter(|name| tool_name::is_valid(name)).unwrap_or("TOOL");
            format!("an MCP server's tool has a name such as \"{prefix}{name}\"")
        }
        _ => "the agent has no tools".to_owned(),
    }
}

/// The commonest mistakes are a capital letter and a missing server, so neither counts as a difference.
fn nearest<'a>(rule: &str, names: impl Iterator<Item = &'a str>) -> Option<(&'a str, f64)> {
    let rule = rule.to_lowercase();
    let similarity = |name: &str| {
        let name = name.to_lowercase();
        strsim::jaro(&rule, &name).max(strsim::jaro(&rule, own_name(&name)))
    };
    names.map(|name| (name, similarity(name))).max_by(|first, second| first.1.total_cmp(&second.1))
}

fn own_name(name: &str) -> &str {
    name.split_once(SERVER_SEPARATOR).map_or(name, |(_, own)| own)
}
