//! The HTTP/2 connection to one address, which carries gRPC and plain HTTP alike.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryFutureExt, stream};
use http::{HeaderMap, Request, Response, Uri};
use http_body_util::{BodyStream, StreamBody};
use tonic::Status;
use tonic::body::Body;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tower::Service;

use crate::error::root_cause;
use crate::{Error, Result};

const STREAM_WINDOW_BYTES: u32 = 4 << 20;
/// Many streams' worth, so that a few that nobody reads do not stall the rest.
const CONNECTION_WINDOW_BYTES: u32 = 256 << 20;

/// What the generated clients run on. It attaches the key, and names its address when a call gets no answer.
#[derive(Clone, Debug)]
pub struct Transport {
    channel: Channel,
    url: Arc<str>,
    headers: Arc<HeaderMap>,
}

impl Transport {
    pub(crate) fn new(url: &str, headers: HeaderMap, ca_pem: Option<&[u8]>) -> Result<Transport> {
        let uri: Uri = url.parse().ok().filter(is_origin).ok_or_else(|| {
            Error::invalid(format!("{url:?} is not an address like http://HOST:PORT or https://HOST"))
        })?;

        let endpoint = match ca_pem {
            None => Endpoint::new(uri),
            Some(_) if uri.scheme_str() != Some("https") => {
                return Err(Error::invalid(format!("a CA is given, but {url} is not an https address")));
            }
            Some(pem) if !String::from_utf8_lossy(pem).contains("-----BEGIN CERTIFICATE-----") => {
                return Err(Error::invalid("the CA that is given holds no PEM certificate"));
            }
            Some(pem) => Endpoint::from(uri)
                .tls_config(ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem))),
        };

        let channel = endpoint
            .map_err(|error| Error::invalid(format!("cannot use {url}: {}", root_cause(&error))))?
            .connect_timeout(Duration::from_secs(10))
            // Without pings, a follower of a quiet session would never learn that its server has gone.
            .http2_keep_alive_interval(Duration::from_secs(30))
            .initial_stream_window_size(STREAM_WINDOW_BYTES)
            .initial_connection_window_size(CONNECTION_WINDOW_BYTES)
            .connect_lazy();

        Ok(Transport { channel, url: url.into(), headers: Arc::new(headers) })
    }
}

impl Service<Request<Body>> for Transport {
    type Response = Response<Body>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Response<Body>, Status>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Status>> {
        self.channel.poll_ready(context).map_err(|error| unreachable(&self.url, &error))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        // A header on the call itself wins, so that one call can join another trace.
        for (name, value) in self.headers.iter() {
            request.headers_mut().entry(name).or_insert_with(|| value.clone());
        }
        if let Some(completion) = request.extensions_mut().remove::<Completion>() {
            request = request.map(|body| completion.guard(body));
        }

        let url = self.url.clone();
        self.channel.call(request).map_err(move |error| unreachable(&url, &error)).boxed()
    }
}

/// Put among a streaming request's extensions, it resets a stream that ends before [`Completion::mark`].
/// A stream of messages has no other way to tell the server that it broke off.
#[derive(Clone, Default)]
pub(crate) struct Completion(Arc<AtomicBool>);

impl Completion {
    pub(crate) fn mark(&self) {
        self.0.store(true, Ordering::Release);
    }

    fn guard(self, body: Body) -> Body {
        let verdict = stream::once(async move { self.0.load(Ordering::Acquire) })
            .filter_map(|whole| async move { (!whole).then(|| Err(Status::aborted("the input broke off"))) });
        Body::new(StreamBody::new(BodyStream::new(body).chain(verdict)))
    }
}

fn is_origin(uri: &Uri) -> bool {
    matches!(uri.scheme_str(), Some("http" | "https")) && uri.path() == "/" && uri.query().is_none()
}

fn unreachable(url: &str, error: &tonic::transport::Error) -> Status {
    Status::unavailable(format!("cannot reach {url}: {}", root_cause(error)))
}
