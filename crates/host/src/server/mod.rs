//! One port for gRPC, the JSON form of every unary method, and plain HTTP.
//!
//! A call passes its span, then the guard, and only then is its body read. Health, reflection,
//! `/metrics` and public routes stand beside that path, with no span and no guard.

mod api;
mod cors;
mod download;
mod error;
mod events;
mod farewell;
mod grpc;
mod grpc_messages;
mod json;
mod linger;
mod method;
mod openai_error;
mod pace;
mod probes;
mod routes;
mod shortcut;
mod span;
mod tls;
mod upload;

use std::mem;
use std::time::Duration;

use axum::extract::Request;
use axum::response::Response;
use axum::{Router, middleware};
use futures::FutureExt;
use http::StatusCode;
use prost_reflect::DescriptorPool;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use turnlog_core::Reason;

pub use api::{Api, GrpcService};
pub use cors::Cors;
pub use download::download;
pub use error::{HttpError, refusal_reason, refuse, refuse_by};
pub use events::event_stream;
pub use farewell::Farewell;
pub use grpc::is_grpc;
pub use openai_error::openai_error;
pub use routes::Routes;
pub use tls::TlsFiles;
pub use upload::Upload;

/// How long calls may take to finish after a shutdown has begun.
const DRAIN_LIMIT: Duration = Duration::from_secs(10);
/// Under the idle limit of common proxies, which is a minute.
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// What a request may send before it is read, and so what it holds while it waits for memory.
const STREAM_WINDOW_BYTES: u32 = 512 << 10;
/// Worth more streams than may wait for memory, so that those do not stop the one that they wait for.
const CONNECTION_WINDOW_BYTES: u32 = 256 * STREAM_WINDOW_BYTES;

/// Where to serve.
pub struct Port {
    pub(crate) listener: TcpListener,
    pub(crate) tls: Option<TlsAcceptor>,
}

impl From<TcpListener> for Port {
    fn from(listener: TcpListener) -> Port {
        Port { listener, tls: None }
    }
}

/// Serves `api` until `shutdown`, then lets the calls in flight finish, for ten seconds at most.
///
/// `guard` wraps every method and route of `api`. The extensions that it adds to a request reach the
/// handler, whichever protocol the call came by. Health follows `ready`.
pub async fn serve(
    port: impl Into<Port>,
    api: Api,
    guard: impl FnOnce(Router) -> Router,
    ready: watch::Receiver<bool>,
    shutdown: CancellationToken,
) -> anyhow::Result<()> {
    let probes = probes::api(api.service_names(), ready, shutdown.clone()).await?;
    let router = router(api, guard, probes)?;

    let Port { listener, tls } = port.into();
    let connections =
        TcpIncoming::from(listener).with_nodelay(Some(true)).with_keepalive(Some(PING_INTERVAL));
    let server = Server::builder()
        .accept_http1(true)
        .initial_stream_window_size(STREAM_WINDOW_BYTES)
        .initial_connection_window_size(CONNECTION_WINDOW_BYTES)
        .http2_keepalive_interval(Some(PING_INTERVAL));
    let serving = match tls {
        Some(acceptor) => {
            let connections = tls::accept(connections, acceptor);
            server.serve_with_incoming_shutdown(router, connections, shutdown.cancelled()).left_future()
        }
        None => server.serve_with_incoming_shutdown(router, connections, shutdown.cancelled()).right_future(),
    };

    let drain_limit = async {
        shutdown.cancelled().await;
        tokio::time::sleep(DRAIN_LIMIT).await;
    };
    tokio::select! {
        served = serving => served?,
        () = drain_limit => tracing::warn!("gave up on the calls still open after {DRAIN_LIMIT:?}"),
    }
    Ok(())
}

fn descriptors() -> anyhow::Result<DescriptorPool> {
    let mut descriptors = DescriptorPool::new();
    for encoded in probes::DESCRIPTORS {
        descriptors.decode_file_descriptor_set(encoded)?;
    }
    Ok(descriptors)
}

fn router(mut api: Api, guard: impl FnOnce(Router) -> Router, mut probes: Api) -> anyhow::Result<Router> {
    let descriptors = descriptors()?;
    let public = mem::take(&mut api.public).merge(mem::take(&mut probes.public));

    let mut router = api.into_router(&descriptors)?.method_not_allowed_fallback(wrong_method);
    // axum refuses a route layer on a router with no routes, such as the reducer's.
    if router.has_routes() {
        router = guard(router).route_layer(middleware::from_fn(span::trace));
    }

    Ok(router
        .merge(probes.into_router(&descriptors)?.merge(public).method_not_allowed_fallback(wrong_method))
        .fallback(unknown_route)
        .layer(middleware::from_fn(openai_error::reshape))
        .layer(middleware::map_request(linger::read_on_after_refusal))
        // This builds each route once, rather than for every call.
        .with_state(()))
}

async fn unknown_route(request: Request) -> Response {
    let message = format!("this server has no method or route {}", request.uri().path());
    refuse(request.headers(), Reason::UnknownRoute.because(message).into())
}

/// The refusal of a request with the right path and the wrong verb.
pub async fn wrong_method(request: Request) -> HttpError {
    let message = format!("{} does not take {}", request.uri().path(), request.method());
    HttpError::from(Reason::UnknownRoute.because(message)).with_status(StatusCode::METHOD_NOT_ALLOWED)
}
