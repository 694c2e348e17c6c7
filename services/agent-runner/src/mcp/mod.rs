//! The tools of an MCP server, over streamable HTTP.

mod client;
mod reach;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolRequestParams, CallToolResult, ErrorCode, ProtocolVersion, Tool};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService, ServiceError};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};
use turnlog_core::agent::Declaration;
use turnlog_core::json::parse_small;
use turnlog_core::tool_rules::SERVER_SEPARATOR;
use turnlog_core::tool_servers::IDEMPOTENCY_HEADER;
use turnlog_core::{cut, limits, tool_name};
use turnlog_proto::v1::Artifact;
use turnlog_proto::v1::artifact::Location;
use turnlog_redact::Redactor;
use turnlog_tools::{Effect, Output, parse_arguments};
use xxhash_rust::xxh3::xxh3_64;

use self::client::{Client, KEY_FIELD};
pub use self::reach::{ConnectError, reach};
pub use crate::credentials::Headers;
use crate::quote::quote;
use crate::retry::TOOL_RETRY_DELAYS;

const MAX_LIST_PAGES: usize = 64;
/// The errors that a server gives before it runs a tool.
const REFUSAL_CODES: [ErrorCode; 4] = [
    ErrorCode::PARSE_ERROR,
    ErrorCode::INVALID_REQUEST,
    ErrorCode::METHOD_NOT_FOUND,
    ErrorCode::INVALID_PARAMS,
];

/// Where an MCP server is, and how to treat it.
#[derive(Clone, Copy)]
pub struct Server<'a> {
    /// The agent's name for it, which begins the names of its tools.
    pub name: &'a str,
    /// Its address.
    pub url: &'a str,
    /// The headers with which to connect and list.
    pub headers: &'a Headers,
    /// How long connecting, listing or one call may take.
    pub timeout: Duration,
    /// The text that is kept of a result.
    pub max_output_bytes: usize,
    /// The secrets to take out of its results and errors, before they are cut.
    pub redactor: &'a Redactor,
}

/// A failure to connect or to list, on one line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the MCP server `{server}` failed: {cause}")]
pub struct Error {
    /// The agent's name for the server.
    pub server: String,
    cause: String,
}

impl Error {
    pub(crate) fn new(server: &str, cause: String) -> Error {
        Error { server: server.to_owned(), cause }
    }
}

/// A tool of a server.
#[derive(Clone, Debug, PartialEq)]
pub struct McpTool {
    /// The tool as a model sees it, under the name `SERVER__TOOL`.
    pub declaration: Declaration,
    /// The server's own name for it.
    pub remote_name: String,
    /// `Read` if the server says so, and otherwise `Command`.
    pub effect: Effect,
    /// The server says that it only reads, or that it is idempotent.
    pub safe_to_repeat: bool,
}

/// The result of a call.
#[derive(Clone, Debug, PartialEq)]
pub struct McpResult {
    /// Its text.
    pub output: Output,
    /// Its images, by value.
    pub images: Vec<Artifact>,
}

/// A connection to one server. Dropping it ends the connection.
pub struct Connection {
    service: RunningService<RoleClient, ()>,
    client: Client,
    name: String,
    timeout: Duration,
    max_output_bytes: usize,
    redactor: Redactor,
    /// That of the headers with which it was opened.
    own_redactor: Redactor,
}

impl Connection {
    /// Connects through `http`, which should come from [`turnlog_egress::Rule::client`].
    pub async fn open(http: reqwest::Client, server: Server<'_>) -> Result<Self, Error> {
        let config = StreamableHttpClientTransportConfig::with_uri(server.url);
        let config = config.max_concurrent_requests(limits::PARALLEL_CALLS.max);
        let client = Client::new(http, server.headers.map.clone());

        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: None,
        };
        let opening = ().serve_with_lifecycle(
            StreamableHttpClientTransport::with_client(client.clone(), config),
            lifecycle,
        );

        let Server { name, timeout, max_output_bytes, redactor, .. } = server;
        Ok(Self {
            service: within(timeout, name, [&server.headers.redactor, redactor], opening).await?,
            client,
            own_redactor: server.headers.redactor.clone(),
            name: name.to_owned(),
            timeout,
            max_output_bytes,
            redactor: redactor.clone(),
        })
    }

    /// The server's tools in name order, so that requests do not depend on the server's order.
    pub async fn tools(&self) -> Result<Vec<McpTool>, Error> {
        let listing = self.service.list_all_tools_with_max_pages(MAX_LIST_PAGES);
        let mut tools =
            within(self.timeout, &self.name, [&self.own_redactor, &self.redactor], listing).await?.items;

        tools.sort_by(|first, second| first.name.cmp(&second.name));
        tools.dedup_by(|first, second| first.name == second.name);
        Ok(tools.into_iter().map(|tool| describe(&self.name, tool)).collect())
    }

    /// Calls a tool. Every failure is an error result for the model.
    pub async fn call(
        &self,
        remote_name: &str,
        arguments: &str,
        safe_to_repeat: bool,
        headers: &Headers,
    ) -> McpResult {
        let failure = |text: String| McpResult { output: Output::error(text), images: Vec::new() };
        let mut request = match parse_arguments(arguments) {
            Ok(arguments) => CallToolRequestParams::new(remote_name.to_owned()).with_arguments(arguments),
            Err(error) => return failure(error),
        };

        let key = headers.map.get(IDEMPOTENCY_HEADER).and_then(|key| key.to_str().ok()).unwrap_or_default();
        request.meta = Some(serde_json::Map::from_iter([(KEY_FIELD.to_owned(), key.into())]).into());
        self.client.expect(key, &headers.map);

        let calling = async {
            let mut delays = TOOL_RETRY_DELAYS.into_iter().filter(|_| safe_to_repeat);
            loop {
                match self.service.call_tool(request.clone()).await {
                    Err(ServiceError::McpError(error)) if REFUSAL_CODES.contains(&error.code) => {
                        return Ok(Err(error));
                    }
                    Err(ServiceError::TransportSend(_)) if let Some(delay) = delays.next() => {
                        tokio::time::sleep(delay).await
                    }
                    outcome => return outcome.map(Ok),
                }
            }
        };

        let redactors = [&headers.redactor, &self.redactor];
        let outcome = within(self.timeout, &self.name, redactors, calling).await;
        self.client.forget(key);

        match outcome {
            Ok(Ok(result)) => read(result, self.max_output_bytes, redactors),
            Ok(Err(refusal)) => failure(format!(
                "Not executed: the server refused the call: {}",
                quote(&headers.redactor.redact(&refusal.message), &self.redactor)
            )),
            Err(error) => failure(format!("The call may or may not have taken effect, as {error}")),
        }
    }
}

async fn within<T, E: ToString>(
    timeout: Duration,
    server: &str,
    [own_redactor, redactor]: [&Redactor; 2],
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, Error> {
    let cause = match tokio::time::timeout(timeout, work).await {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => {
            // rmcp begins a transport's error with the transport's Rust type.
            let message = redactor.redact(&own_redactor.redact(&error.to_string()));
            quote(message.split_once("] error: ").map_or(&message, |(_, cause)| cause), redactor)
        }
        Err(_) => format!("no answer in {timeout:?}"),
    };
    Err(Error::new(server, cause))
}

fn describe(server: &str, tool: Tool) -> McpTool {
    let hints = tool.annotations.unwrap_or_default();
    let only_reads = hints.read_only_hint == Some(true);

    McpTool {
        declaration: Declaration {
            name: model_name(server, &tool.name),
            description: tool.description.unwrap_or_default().into_owned(),
            parameters: Value::Object((*tool.input_schema).clone()),
        },
        remote_name: tool.name.into_owned(),
        effect: if only_reads { Effect::Read } else { Effect::Command },
        safe_to_repeat: only_reads || hints.idempotent_hint == Some(true),
    }
}

/// A name that providers accept. One that had to change ends in a hash, so that no two become the same.
fn model_name(server: &str, tool: &str) -> String {
    let name = format!("{server}{SERVER_SEPARATOR}{tool}");
    if tool_name::is_valid(&name) {
        return name;
    }

    let suffix = format!("_{:08x}", xxh3_64(name.as_bytes()) as u32);
    tool_name::plain(&name, tool_name::MAX_BYTES - suffix.len()) + &suffix
}

fn read(
    result: CallToolResult,
    max_output_bytes: usize,
    [own_redactor, redactor]: [&Redactor; 2],
) -> McpResult {
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for content in result.content.iter().map(|content| json!(content)) {
        let resource = content.get("resource").unwrap_or(&content);
        match (resource["text"].as_str(), image(resource)) {
            (Some(text), _) => texts.push(text.to_owned()),
            (None, Some(image)) => images.push(image),
            (None, None) => texts.push(mention(&content["type"], resource)),
        }
    }

    // A server should repeat its structured content as text, and not all do.
    let is_repeated = |value: &Value| texts.iter().any(|text| parse_small(text).as_ref() == Some(value));
    let structured = result.structured_content.filter(|value| !is_repeated(value));
    texts.extend(structured.map(|value| value.to_string()));

    let texts: Vec<String> =
        texts.iter().map(|text| redactor.redact_json(&own_redactor.redact_json(text))).collect();
    let output =
        Output { text: cut(&texts.join("\n"), max_output_bytes), is_error: result.is_error == Some(true) };
    McpResult { output, images }
}

/// The image of a block, or of the resource that is embedded in one.
fn image(content: &Value) -> Option<Artifact> {
    let media_type = content["mimeType"].as_str().filter(|media_type| media_type.starts_with("image/"))?;
    let bytes = BASE64_STANDARD.decode(content["data"].as_str().or(content["blob"].as_str())?).ok()?;
    Some(Artifact {
        media_type: media_type.to_owned(),
        location: Some(Location::Content(bytes.into())),
        ..Artifact::default()
    })
}

/// What is said of a link, or of content that a model cannot be sent.
fn mention(kind: &Value, resource: &Value) -> String {
    let labels = ["mimeType", "uri", "name", "title", "description"].map(|name| &resource[name]);
    format!("[{}]", [kind].into_iter().chain(labels).filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
}
