//! Whether an agent's MCP servers and HTTP tools make sense, and which secrets they use.

use std::collections::BTreeMap;

use turnlog_proto::v1::{AgentSpec, HttpTool, McpServer};

use crate::agent::{check_tool_name, check_url};
use crate::template::{self, Piece};
use crate::{Fault, Reason, check_id, check_optional_id};

/// The header that says who is calling.
pub const IDENTITY_HEADER: &str = "turnlog-identity";
/// The header that is the same each time that one call is sent.
pub const IDEMPOTENCY_HEADER: &str = "idempotency-key";
/// The groups of placeholders that a header's value may have.
pub const HEADER_GROUPS: [&str; 2] = [template::SECRETS, template::USER_SECRETS];

/// The runner or the protocol sets these.
const RESERVED_HEADERS: [&str; 9] = [
    IDENTITY_HEADER,
    IDEMPOTENCY_HEADER,
    "connection",
    "content-length",
    "content-type",
    "host",
    "mcp-protocol-version",
    "mcp-session-id",
    "transfer-encoding",
];

/// The names of the tenant's secrets that are in headers.
pub fn header_secret_names(spec: &AgentSpec) -> impl Iterator<Item = &str> {
    let of_servers = spec.mcp_servers.iter().map(|server| &server.headers);
    let headers = of_servers.chain(spec.http_tools.iter().map(|tool| &tool.headers));
    headers.flat_map(BTreeMap::values).flat_map(|value| template::names(value, template::SECRETS))
}

pub(crate) fn check_mcp_server(server: &McpServer) -> Result<(), Fault> {
    check_tool_name("an MCP server's name", &server.name)?;
    check_url("an MCP server's url", &server.url)?;
    check_optional_id("an MCP server's token_secret", &server.token_secret)?;

    let has = |header: &str| server.headers.keys().any(|name| name.eq_ignore_ascii_case(header));
    if has("accept") || (has("authorization") && !server.token_secret.is_empty()) {
        let message = format!(
            "the headers of {:?} may set neither accept, nor authorization beside a token_secret",
            server.name
        );
        return Err(Reason::InvalidRequest.because(message));
    }
    check_headers(&server.name, &server.headers)
}

pub(crate) fn check_http_tool(tool: &HttpTool) -> Result<(), Fault> {
    check_tool_name("an HTTP tool's name", &tool.name)?;
    check_url(&format!("the url of {:?}", tool.name), &tool.url)?;
    let schema: serde_json::Value = serde_json::from_str(&tool.parameters).unwrap_or_default();
    if schema["type"].as_str().is_some_and(|kind| kind != "object") {
        return Err(Reason::InvalidRequest
            .because(format!("the parameters of {:?} must be the schema of an object", tool.name)));
    }
    check_headers(&tool.name, &tool.headers)
}

/// A value is never quoted, since the mistake may be that it holds a key.
fn check_headers(owner: &str, headers: &BTreeMap<String, String>) -> Result<(), Fault> {
    for (name, value) in headers {
        let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let pieces = template::pieces(value, &HEADER_GROUPS);

        let problem = if name.is_empty() || !name.bytes().all(is_token) {
            "has a name that is not letters, digits and `-`"
        } else if RESERVED_HEADERS.iter().any(|reserved| name.eq_ignore_ascii_case(reserved)) {
            "is one that the runner sets"
        } else if value.contains(char::is_control) {
            "has a control character"
        } else if pieces.iter().any(|piece| matches!(piece, Piece::Text(text) if text.contains("{{"))) {
            "has a placeholder that is neither {{secrets.NAME}} nor {{user_secrets.NAME}}"
        } else {
            let mut names = HEADER_GROUPS.into_iter().flat_map(|group| template::names(value, group));
            names.try_for_each(|name| check_id("the name of a header's secret", name))?;
            continue;
        };
        return Err(Reason::InvalidRequest.because(format!("the header {name:?} of {owner:?} {problem}")));
    }
    Ok(())
}
