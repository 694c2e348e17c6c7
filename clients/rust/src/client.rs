//! Making a client, and reaching the generated ones.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tonic::{Response, Status};

use crate::v1::admin_service_client::AdminServiceClient;
use crate::v1::control_service_client::ControlServiceClient;
use crate::v1::ingest_service_client::IngestServiceClient;
use crate::v1::session_service_client::SessionServiceClient;
use crate::v1::worker_service_client::WorkerServiceClient;
use crate::{Error, Result, Transport};

/// The shortest wait at a rate limit. Only waits count toward `wait_for_rates`, so tiny ones would stretch it far.
const MIN_RATE_WAIT: Duration = Duration::from_millis(100);

/// One key's access to one Turnlog. Clones are cheap, and share their connections.
#[derive(Clone, Debug)]
pub struct Client {
    ingest: Transport,
    pub(crate) projector: Transport,
    pub(crate) retry_for: Duration,
    pub(crate) wait_for_rates: Duration,
}

/// The settings of a [`Client`].
#[must_use]
pub struct Builder {
    url: String,
    api_key: String,
    projector_url: Option<String>,
    traceparent: Option<String>,
    tenant: Option<String>,
    ca_pem: Option<Vec<u8>>,
    retry_for: Duration,
    wait_for_rates: Duration,
}

impl Builder {
    /// Where reads go, when no edge gives ingest and the projector one address.
    pub fn projector_url(self, url: impl Into<String>) -> Builder {
        Builder { projector_url: Some(url.into()), ..self }
    }

    /// The tenant to act in, which only the operator's key may name. Every call is then audited.
    pub fn tenant(self, name: impl Into<String>) -> Builder {
        Builder { tenant: Some(name.into()), ..self }
    }

    /// Trusts these PEM certificates in place of the system's. Every address must then be `https://`.
    pub fn ca_pem(self, pem: impl Into<Vec<u8>>) -> Builder {
        Builder { ca_pem: Some(pem.into()), ..self }
    }

    /// A W3C `traceparent` that makes every call part of the caller's trace. A malformed one is ignored.
    pub fn traceparent(self, traceparent: impl Into<String>) -> Builder {
        Builder { traceparent: Some(traceparent.into()), ..self }
    }

    /// How long to wait in all, between attempts, for a server that is unavailable. The default is 30 seconds.
    pub fn retry_for(self, retry_for: Duration) -> Builder {
        Builder { retry_for, ..self }
    }

    /// How long a call may wait in all for the tenant's rates. The default is 5 minutes.
    pub fn wait_for_rates(self, wait_for_rates: Duration) -> Builder {
        Builder { wait_for_rates, ..self }
    }

    /// Checks the settings. The client connects at its first call.
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime.
    pub fn build(self) -> Result<Client> {
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", self.api_key.trim()))
            .map_err(|_| Error::invalid("the key has a control character"))?;
        bearer.set_sensitive(true);

        let mut headers = HeaderMap::from_iter([(AUTHORIZATION, bearer)]);
        if let Some(Ok(traceparent)) = self.traceparent.map(HeaderValue::try_from) {
            headers.insert("traceparent", traceparent);
        }
        if let Some(name) = &self.tenant {
            let name = HeaderValue::try_from(utf8_percent_encode(name, NON_ALPHANUMERIC).to_string());
            headers.insert("turnlog-tenant", name.map_err(|error| Error::invalid(error.to_string()))?);
        }

        let ca_pem = self.ca_pem.as_deref();
        let ingest = Transport::new(&self.url, headers.clone(), ca_pem)?;
        let projector = match &self.projector_url {
            Some(url) => Transport::new(url, headers, ca_pem)?,
            None => ingest.clone(),
        };
        Ok(Client { ingest, projector, retry_for: self.retry_for, wait_for_rates: self.wait_for_rates })
    }
}

impl Client {
    /// Begins a client for the Turnlog at `url`, which is `http://` or `https://` and has no path.
    pub fn builder(url: impl Into<String>, api_key: impl Into<String>) -> Builder {
        Builder {
            url: url.into(),
            api_key: api_key.into(),
            projector_url: None,
            traceparent: None,
            tenant: None,
            ca_pem: None,
            retry_for: Duration::from_secs(30),
            wait_for_rates: Duration::from_secs(300),
        }
    }

    /// Appends, leases and blobs.
    pub fn ingest(&self) -> IngestServiceClient<Transport> {
        IngestServiceClient::new(self.ingest.clone())
    }

    /// What a user does to a session.
    pub fn control(&self) -> ControlServiceClient<Transport> {
        ControlServiceClient::new(self.ingest.clone())
    }

    /// What an outside worker does.
    pub fn workers(&self) -> WorkerServiceClient<Transport> {
        WorkerServiceClient::new(self.ingest.clone())
    }

    /// Tenants, with the operator's key, and a tenant's keys, agents and secrets, with its own.
    pub fn admin(&self) -> AdminServiceClient<Transport> {
        AdminServiceClient::new(self.ingest.clone())
    }

    /// All reads.
    pub fn sessions(&self) -> SessionServiceClient<Transport> {
        SessionServiceClient::new(self.projector.clone())
    }

    /// Makes a call that is safe to repeat, again and again while the server is unavailable or says to wait.
    pub(crate) async fn retrying<T, Call>(&self, call: impl Fn() -> Call) -> Result<T>
    where
        Call: Future<Output = Result<Response<T>, Status>>,
    {
        let attempt = || {
            let call = call();
            async { Ok(call.await?.into_inner()) }
        };
        let mut patience = self.wait_for_rates;

        loop {
            let outcome: Result<T> = self.outlasting_outages(&attempt).await;
            let wait =
                outcome.as_ref().err().filter(|error| error.is_rate_limited()).and_then(Error::retry_after);
            let Some(wait) = wait.map(|wait| wait.max(MIN_RATE_WAIT)).filter(|wait| *wait <= patience) else {
                return outcome;
            };

            patience -= wait;
            tokio::time::sleep(wait).await;
        }
    }

    /// Makes an attempt again and again while the server is unavailable.
    pub(crate) async fn outlasting_outages<T, Attempt>(&self, attempt: impl Fn() -> Attempt) -> Result<T>
    where
        Attempt: Future<Output = Result<T>>,
    {
        attempt.retry(backoff().with_total_delay(Some(self.retry_for))).when(Error::is_unavailable).await
    }
}

/// The pauses between attempts. Jitter keeps the clients of a restarted server from returning all at once.
pub(crate) fn backoff() -> ExponentialBuilder {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(25))
        .with_max_delay(Duration::from_secs(2))
        .with_jitter()
        .without_max_times()
}
