//! Keeping the addresses that tenants name, for agents, webhooks and sign-in, out of the operator's network.
//!
//! A name is judged by the resolver of the client itself, so the addresses that were checked are the ones that
//! it connects to, however the name's records change. An IP address passes no resolver, so each URL is checked
//! before its first use. No redirect is followed, so there are no other URLs.

mod rule;

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder, Response, Url};

pub use crate::rule::{Refused, Rule};

const PROXY_VARIABLES: [&str; 3] = ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

impl Rule {
    /// The start of a client that is held to the rule. A proxy looks names up for itself, out of sight, so none is used.
    pub fn client(&self) -> ClientBuilder {
        let client = Client::builder()
            .user_agent(concat!("turnlog/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        if self.allows_all() {
            return client;
        }

        let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        if let Some(name) = PROXY_VARIABLES.iter().find(|name| is_set(name) || is_set(&name.to_lowercase())) {
            tracing::warn!("{name} is ignored; to leave egress to the proxy, set TURNLOG_EGRESS_ALLOW=all");
        }
        client.no_proxy().dns_resolver(self.clone())
    }

    /// Refuses a URL that leads nowhere allowed. Whatever else is wrong with it, the client will say.
    pub async fn admit(&self, url: &str) -> Result<(), Refused> {
        let Ok(url) = Url::parse(url) else { return Ok(()) };
        let Some(name) = self.check_url(&url)? else { return Ok(()) };

        // The resolver would refuse it too, but as a failure to connect, which is tried again and again.
        self.filter(name, look_up(name).await.unwrap_or_default()).map(drop)
    }
}

impl Resolve for Rule {
    fn resolve(&self, name: Name) -> Resolving {
        let rule = self.clone();

        Box::pin(async move {
            let allowed = rule.filter(name.as_str(), look_up(name.as_str()).await?)?;
            Ok(Box::new(allowed.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

/// A body as far as it was read, which is a little past `max_bytes` at most, and whether that is all of it.
pub async fn read_body(mut response: Response, max_bytes: usize) -> reqwest::Result<(Vec<u8>, bool)> {
    let mut body = Vec::new();
    while body.len() <= max_bytes {
        let Some(chunk) = response.chunk().await? else { return Ok((body, true)) };
        body.extend_from_slice(&chunk);
    }
    Ok((body, false))
}

async fn look_up(name: &str) -> io::Result<Vec<IpAddr>> {
    Ok(tokio::net::lookup_host((name, 0)).await?.map(|address| address.ip()).collect())
}
