//! What an issuer publishes, fetched under the egress rule and kept for a while.
//!
//! Anybody can cause a request to an issuer, by a token with a new key id or by a code. So each tenant's has one
//! fetch at a time, with a gap between two, and a few redemptions.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hashlink::LruCache;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::ACCEPT;
use reqwest::{Client, Method, RequestBuilder, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use turnlog_core::{Fault, Reason, TenantId};
use turnlog_egress::{Rule, read_body};

use crate::standings::lock;

/// A key that the issuer withdraws is still taken for about this long.
const FRESH_FOR: Duration = Duration::from_mins(5);
/// While the issuer cannot be reached, the keys that it last published are taken for this long.
const USABLE_FOR: Duration = Duration::from_hours(1);
const FETCH_GAP: Duration = Duration::from_secs(2);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_RESPONSE_BYTES: usize = 256 << 10;
const MAX_KEYS: usize = 32;
const MAX_REDEMPTIONS: usize = 16;
const MOST_ISSUERS: usize = 1_000;
const FORM_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The issuers that were lately used. Tenants share none, so one cannot hold up another's fetches.
pub(super) struct Issuers {
    http: Arc<Http>,
    known: Mutex<LruCache<TenantId, Issuer>>,
}

#[derive(Clone)]
pub(super) struct Issuer(Arc<Shared>);

struct Shared {
    url: String,
    http: Arc<Http>,
    published: Mutex<Option<Arc<Published>>>,
    /// When the last fetch began, and what came of it. It is locked during the next.
    last_fetch: tokio::sync::Mutex<Option<(Instant, Fetched)>>,
    redemptions: Semaphore,
}

type Fetched = Result<Arc<Published>, Fault>;

pub(super) struct Published {
    pub configuration: Configuration,
    keys: Vec<(Option<String>, DecodingKey)>,
    time: Instant,
}

/// As in OpenID Connect Discovery. An issuer of access tokens alone has no endpoints.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Configuration {
    issuer: String,
    jwks_uri: String,
    pub authorization_endpoint: String,
    token_endpoint: String,
    token_endpoint_auth_methods_supported: Vec<String>,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

impl Issuers {
    pub fn new(egress: Rule) -> Issuers {
        let http = Arc::new(Http { egress, client: OnceLock::new() });
        Issuers { http, known: Mutex::new(LruCache::new(MOST_ISSUERS)) }
    }

    pub fn get(&self, tenant: TenantId, url: &str) -> Issuer {
        let mut known = lock(&self.known);
        if let Some(issuer) = known.get(&tenant).filter(|issuer| issuer.0.url == url) {
            return issuer.clone();
        }

        let issuer = Issuer(Arc::new(Shared {
            url: url.to_owned(),
            http: self.http.clone(),
            published: Mutex::default(),
            last_fetch: Default::default(),
            redemptions: Semaphore::new(MAX_REDEMPTIONS),
        }));
        known.insert(tenant, issuer.clone());
        issuer
    }
}

impl Issuer {
    /// The keys that may have signed a token with this key id. One that is not known may be new, so it is asked for.
    pub async fn keys_for(&self, key_id: Option<&str>) -> Result<Vec<DecodingKey>, Fault> {
        let among = |published: Arc<Published>| -> Vec<DecodingKey> {
            let named = published.keys.iter().filter(|(id, _)| key_id.is_none() || id.as_deref() == key_id);
            named.map(|(_, key)| key.clone()).collect()
        };

        let keys = among(self.current().await?);
        if keys.is_empty() { self.renewed().await.map(among) } else { Ok(keys) }
    }

    /// What is known. If it is growing old, no call waits for the fetch that replaces it.
    pub async fn current(&self) -> Fetched {
        let known = lock(&self.0.published).clone().filter(|known| known.time.elapsed() < USABLE_FOR);
        let Some(known) = known else { return self.renewed().await };

        if known.time.elapsed() > FRESH_FOR && self.0.last_fetch.try_lock().is_ok() {
            let issuer = self.clone();
            tokio::spawn(async move { issuer.renewed().await.map(drop) });
        }
        Ok(known)
    }

    /// The outcome of a fetch that begins after this call does.
    pub async fn renewed(&self) -> Fetched {
        let asked = Instant::now();
        let mut last_fetch = self.0.last_fetch.lock().await;
        match &*last_fetch {
            Some((start, fetched)) if *start >= asked => return fetched.clone(),
            Some((start, _)) => sleep_until(*start + FETCH_GAP).await,
            None => {}
        }

        // A caller who leaves drops the fetch, and the gap must hold even so.
        let start = Instant::now();
        *last_fetch = Some((start, Err(failure("its keys are being fetched"))));
        let fetched = self.fetch().await.map(Arc::new);
        match &fetched {
            Ok(published) => *lock(&self.0.published) = Some(published.clone()),
            Err(fault) => {
                tracing::warn!(issuer = self.0.url, cause = fault.message, "cannot fetch an issuer's keys")
            }
        }
        *last_fetch = Some((start, fetched.clone()));
        fetched
    }

    /// Posts a grant to the token endpoint.
    pub async fn redeem<T: DeserializeOwned>(
        &self,
        mut form: Vec<(&str, &str)>,
        client_id: &str,
        client_secret: Option<&str>,
    ) -> Result<T, Fault> {
        let _permit =
            self.0.redemptions.try_acquire().map_err(|_| failure("too many are signing in at once"))?;
        let configuration = &self.current().await?.configuration;
        let methods = &configuration.token_endpoint_auth_methods_supported;
        let takes_basic = methods.is_empty() || methods.iter().any(|method| method == "client_secret_basic");

        let mut request = self.0.http.request(Method::POST, &configuration.token_endpoint).await?;
        match client_secret {
            Some(secret) if takes_basic => {
                let [id, secret] = [client_id, secret].map(|text| utf8_percent_encode(text, FORM_ESCAPED));
                request = request.basic_auth(id, Some(secret));
            }
            _ => form.extend(
                [("client_id", client_id)].into_iter().chain(client_secret.map(|it| ("client_secret", it))),
            ),
        }
        read_json(request.form(&form), "its token endpoint").await
    }

    async fn fetch(&self) -> Result<Published, Fault> {
        let Shared { url, http, .. } = &*self.0;
        let discovery_url = format!("{}/.well-known/openid-configuration", url.trim_end_matches('/'));
        let request = http.request(Method::GET, &discovery_url).await?;
        let configuration: Configuration = read_json(request, &discovery_url).await?;
        if configuration.issuer != *url {
            let stated = turnlog_core::cut(&configuration.issuer, 256);
            return Err(failure(&format!("{discovery_url} names the issuer {stated:?}, and not {url:?}")));
        }

        let set: KeySet =
            read_json(http.request(Method::GET, &configuration.jwks_uri).await?, "its jwks_uri").await?;
        let keys: Vec<_> = set.keys.into_iter().filter_map(signing_key).take(MAX_KEYS).collect();
        if keys.is_empty() {
            return Err(failure("it publishes no RSA, elliptic-curve or Ed25519 key for signatures"));
        }
        Ok(Published { configuration, keys, time: Instant::now() })
    }
}

/// A set may also hold keys for encryption, and of kinds that are not known here.
fn signing_key(published: Value) -> Option<(Option<String>, DecodingKey)> {
    let jwk: Jwk = serde_json::from_value(published).ok()?;
    let key = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
    (jwk.common.public_key_use != Some(PublicKeyUse::Encryption)).then_some((jwk.common.key_id, key))
}

struct Http {
    egress: Rule,
    /// Most processes never need it, and it takes a while to make.
    client: OnceLock<reqwest::Result<Client>>,
}

impl Http {
    async fn request(&self, method: Method, url: &str) -> Result<RequestBuilder, Fault> {
        let url = endpoint(url)?;
        self.egress.admit(url.as_str()).await.map_err(|refused| failure(&refused.to_string()))?;

        let client = self.client.get_or_init(|| self.egress.client().timeout(REQUEST_TIMEOUT).build());
        let client = client.as_ref().map_err(|error| failure(&error.to_string()))?;
        Ok(client.request(method, url).header(ACCEPT, "application/json"))
    }
}

/// An address of an issuer's, unless somebody on the way to it could put their own keys in.
pub(super) fn endpoint(address: &str) -> Result<Url, Fault> {
    let is_local = |url: &Url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let is_safe = |url: &Url| url.scheme() == "https" || url.scheme() == "http" && is_local(url);
    let unsafe_address = || failure(&format!("{:?} is not an https URL", turnlog_core::cut(address, 256)));
    Url::parse(address).ok().filter(is_safe).ok_or_else(unsafe_address)
}

async fn read_json<T: DeserializeOwned>(request: RequestBuilder, what: &str) -> Result<T, Fault> {
    let silent = |_| failure(&format!("{what} does not answer"));
    let response = request.send().await.map_err(silent)?;
    let status = response.status();
    let (body, _) = read_body(response, MAX_RESPONSE_BYTES).await.map_err(silent)?;

    // OAuth tells of a refused grant in JSON, with one of these.
    let is_answer = status.is_success() || matches!(status.as_u16(), 400 | 401);
    let value = serde_json::from_slice(&body).ok().filter(|_| is_answer);
    value.ok_or_else(|| {
        failure(&format!("{what} answers HTTP {}, without the expected JSON", status.as_u16()))
    })
}

fn failure(cause: &str) -> Fault {
    Reason::Unavailable.because(format!("the identity provider cannot be used: {cause}"))
}
