//! Connecting to a server that may be restarting, down or set up wrongly.

use std::time::Duration;

use reqwest::header::{ACCEPT, LOCATION};
use reqwest::{Client, Response};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::{Connection, Error, McpTool, Server};
use crate::quote::quote;
use crate::retry::TOOL_RETRY_DELAYS;

/// A server that took this long to fail is not tried again, since a person is waiting.
const PATIENCE: Duration = Duration::from_secs(5);
/// These say that the address or the token is wrong.
const SETUP_STATUSES: [u16; 4] = [401, 403, 404, 405];

/// Why a server's tools cannot be had.
pub enum ConnectError {
    /// It may be back for the next run.
    Down(Error),
    /// The agent has to be changed.
    Setup(Error),
}

/// Connects, and lists the server's tools.
pub async fn reach(http: &Client, server: Server<'_>) -> Result<(Connection, Vec<McpTool>), ConnectError> {
    let (start, mut delays) = (Instant::now(), TOOL_RETRY_DELAYS.into_iter());

    loop {
        let error = match list(http, server).await {
            Ok(listed) => return Ok(listed),
            Err(error) => error,
        };

        match ping(http, server).await {
            Some(response) if response.status().is_redirection() => {
                return Err(redirected(server, &response));
            }
            Some(response) if SETUP_STATUSES.contains(&response.status().as_u16()) => {
                return Err(ConnectError::Setup(error));
            }
            _ => {
                sleep(delays.next().filter(|_| start.elapsed() < PATIENCE).ok_or(ConnectError::Down(error))?)
                    .await
            }
        }
    }
}

async fn list(http: &Client, server: Server<'_>) -> Result<(Connection, Vec<McpTool>), Error> {
    let connection = Connection::open(http.clone(), server).await?;
    let tools = connection.tools().await?;
    Ok((connection, tools))
}

/// The client's errors have neither the status nor the headers of a response, so this fetches one.
async fn ping(http: &Client, server: Server<'_>) -> Option<Response> {
    let request = http.post(server.url).timeout(PATIENCE.min(server.timeout));
    let request = request.headers(server.headers.map.clone());
    let ping = json!({"jsonrpc": "2.0", "id": 0, "method": "ping"});
    request.header(ACCEPT, "application/json, text/event-stream").json(&ping).send().await.ok()
}

fn redirected(server: Server<'_>, response: &Response) -> ConnectError {
    let target =
        response.headers().get(LOCATION).and_then(|target| target.to_str().ok()).unwrap_or("nowhere");
    let cause = format!(
        "it redirects to {} (HTTP {}), and no redirect is followed; give the agent that address",
        quote(target, server.redactor),
        response.status().as_u16()
    );
    ConnectError::Setup(Error::new(server.name, cause))
}
