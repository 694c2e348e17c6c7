//! The HTTP server, and its record of requests.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tokio::net::TcpSocket;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::{Reply, Request, wire};

/// Room for a benchmark's streams to connect all at once.
const BACKLOG: u32 = 4_096;

/// A running server. It stops listening when dropped.
pub struct ScriptedModel {
    address: SocketAddr,
    script: Arc<Script>,
    task: JoinHandle<io::Result<()>>,
}

struct Script {
    reply_to: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    count: AtomicUsize,
    requests: watch::Sender<Vec<Request>>,
}

impl ScriptedModel {
    /// Gives these replies in order. Any further request gets a 400 that says so.
    pub async fn replying(replies: impl IntoIterator<Item = Reply>) -> io::Result<Self> {
        let replies: Vec<_> = replies.into_iter().collect();
        Self::with(move |request| match replies.get(request.index) {
            Some(reply) => reply.clone(),
            None => Reply::http_error(400, &format!("the script ended after {} replies", replies.len())),
        })
        .await
    }

    /// Answers each request with what `script` makes of it.
    pub async fn with(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let address = socket.local_addr()?;
        let listener = socket.listen(BACKLOG)?.tap_io(|stream| drop(stream.set_nodelay(true)));

        let script = Arc::new(Script {
            reply_to: Box::new(script),
            count: AtomicUsize::new(0),
            requests: watch::Sender::default(),
        });
        let router = Router::new().fallback(answer).layer(DefaultBodyLimit::disable());
        let task = tokio::spawn(axum::serve(listener, router.with_state(script.clone())).into_future());

        Ok(Self { address, script, task })
    }

    /// The base URL for any of the three protocols.
    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.script.requests.borrow().clone()
    }

    /// Waits until there have been `count` requests, and returns all so far.
    pub async fn wait_for_requests(&self, count: usize) -> Vec<Request> {
        let _ = self.script.requests.subscribe().wait_for(|requests| requests.len() >= count).await;
        self.requests()
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn answer(State(script): State<Arc<Script>>, uri: Uri, headers: HeaderMap, body: String) -> Response {
    let Some(speaker) = wire::speaker(uri.path()) else {
        return (StatusCode::NOT_FOUND, "no protocol has this path").into_response();
    };

    let request = Request {
        index: script.count.fetch_add(1, Ordering::Relaxed),
        path: uri.path().to_owned(),
        headers,
        json: serde_json::from_str(&body).unwrap_or_default(),
        body,
    };
    let reply = (script.reply_to)(&request);
    script.requests.send_modify(|requests| requests.push(request));

    let mut response = Response::builder().status(reply.status);
    if !reply.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
        response = response.header("content-type", "text/event-stream");
    }
    for (name, value) in &reply.headers {
        response = response.header(name, value);
    }

    response
        .body(wire::play(reply, speaker))
        .unwrap_or_else(|error| (StatusCode::BAD_REQUEST, Body::from(error.to_string())).into_response())
}
