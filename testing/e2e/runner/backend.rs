//! A tenant's own HTTP server, for its tools and its OAuth tokens. It keeps what it was sent.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use turnlog_scripted_model::Gate;

#[derive(Clone, Debug)]
pub struct Received {
    pub headers: HeaderMap,
    pub body: String,
}

impl Received {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

pub struct Backend {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Backend {
    /// Gives these responses, and then answers with the request's `authorization` and body.
    pub async fn start(responses: &[(u16, &str)]) -> Backend {
        let gate = Gate::new();
        gate.open();
        Backend::behind(gate, responses).await
    }

    pub async fn behind(gate: Gate, responses: &[(u16, &str)]) -> Backend {
        let responses: VecDeque<_> =
            responses.iter().map(|(status, body)| (*status, (*body).to_owned())).collect();
        let (responses, received) = (Arc::new(Mutex::new(responses)), Arc::<Mutex<Vec<Received>>>::default());

        let kept = received.clone();
        let answer = async move |headers: HeaderMap, body: String| {
            let request = Received { headers, body };
            kept.lock().unwrap().push(request.clone());
            gate.pass().await;

            let echo =
                (200, format!("{} {}", request.header("authorization"), request.body).trim().to_owned());
            let (status, body) = responses.lock().unwrap().pop_front().unwrap_or(echo);
            (StatusCode::from_u16(status).unwrap(), body)
        };

        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/orders", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Backend { url, received }
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    /// The fields of an agent that may freely call this server as the tool `order`, which has these further fields.
    pub fn as_tool(&self, more: Value) -> Value {
        let parameters = json!({"type": "object", "properties": {"id": {"type": "integer"}}});
        let tool = json!({"name": "order", "url": self.url, "parameters": parameters.to_string()});
        json!({"httpTools": [super::stage::merged(tool, more)], "policy": {"*": "TOOL_POLICY_ALLOW"}})
    }
}
