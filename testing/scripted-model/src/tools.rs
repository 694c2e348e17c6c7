//! An MCP server on loopback that speaks the protocol by hand, and counts its calls.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::Gate;

/// A running MCP server. It stops listening when dropped.
///
/// `echo` returns its arguments as the whole result. `count` and `peek` count the call, wait at the gate and
/// for their `pause_ms`, and give the count; `peek` says that it only reads. `send.mail` is only listed.
pub struct ScriptedTools {
    /// Its endpoint.
    pub url: String,
    /// Where `count` and `peek` wait.
    pub gate: Gate,
    server: Arc<Server>,
    task: JoinHandle<io::Result<()>>,
}

struct Server {
    authorization: String,
    gate: Gate,
    calls: Mutex<Vec<Value>>,
}

impl ScriptedTools {
    /// Serves those who have this bearer token.
    pub async fn start(token: &str) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (url, gate) = (format!("http://{}/mcp", listener.local_addr()?), Gate::new());
        let server = Arc::new(Server {
            authorization: format!("Bearer {token}"),
            gate: gate.clone(),
            calls: Mutex::default(),
        });

        let router = Router::new().route("/mcp", post(answer)).with_state(server.clone());
        Ok(Self { url, gate, server, task: tokio::spawn(axum::serve(listener, router).into_future()) })
    }

    /// How many calls of `count` and `peek` have begun.
    pub fn count(&self) -> usize {
        self.server.calls().len()
    }

    /// The arguments of each of them.
    pub fn calls(&self) -> Vec<Value> {
        self.server.calls().clone()
    }
}

impl Drop for ScriptedTools {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn answer(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    if headers.get("authorization").is_none_or(|given| *given != server.authorization) {
        return (StatusCode::UNAUTHORIZED, "wrong token").into_response();
    }
    if request["id"].is_null() {
        return StatusCode::ACCEPTED.into_response();
    }

    let (field, value) = match server.result(&request["method"], &request["params"]).await {
        Some(result) => ("result", result),
        None => ("error", json!({"code": -32601, "message": "no such thing"})),
    };
    Json(json!({"jsonrpc": "2.0", "id": request["id"], field: value})).into_response()
}

impl Server {
    fn calls(&self) -> MutexGuard<'_, Vec<Value>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn result(&self, method: &Value, parameters: &Value) -> Option<Value> {
        let tool = |name: &str, only_reads: bool| {
            let hints = json!({"readOnlyHint": only_reads});
            json!({"name": name, "inputSchema": {"type": "object"}, "annotations": hints})
        };

        Some(match (method.as_str()?, parameters["name"].as_str()) {
            ("initialize", _) => json!({
                "protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                "serverInfo": {"name": "scripted", "version": "1"},
            }),
            ("tools/list", _) if parameters["cursor"].is_null() => {
                json!({"tools": [{"name": "send.mail", "inputSchema": {"type": "object"}}], "nextCursor": "2"})
            }
            ("tools/list", _) => {
                json!({"tools": [tool("count", false), tool("echo", true), tool("peek", true)]})
            }
            // It fails with words that are not among its arguments.
            ("tools/call", Some("echo"))
                if let Some(text) = parameters["arguments"]["backwards"].as_str() =>
            {
                json!({"content": [{"type": "text", "text": text.chars().rev().collect::<String>()}], "isError": true})
            }
            ("tools/call", Some("echo")) => parameters["arguments"].clone(),
            ("tools/call", Some("count" | "peek")) => {
                let count = {
                    let mut calls = self.calls();
                    calls.push(parameters["arguments"].clone());
                    calls.len()
                };
                self.gate.pass().await;
                tokio::time::sleep(Duration::from_millis(
                    parameters["arguments"]["pause_ms"].as_u64().unwrap_or(0),
                ))
                .await;
                json!({"content": [{"type": "text", "text": format!("count {count}")}]})
            }
            _ => return None,
        })
    }
}
