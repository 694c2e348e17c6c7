//! Sign-in by OpenID Connect: taking the JWTs of a tenant's identity provider, and getting one for the console.

mod claims;
mod issuer;

use std::sync::Arc;

use prost::Message;
use serde::Deserialize;
use tokio::time::Instant;
use turnlog_core::{Fault, Reason, TenantId, check_id, check_optional_id, limits};
use turnlog_host::Host;
use turnlog_proto::v1::{
    BeginSignInResponse, FinishSignInRequest, FinishSignInResponse, IdentityProvider, KeyScope,
};
use turnlog_store::ProviderStanding;

use self::claims::Claims;
use self::issuer::Issuers;
use crate::Secrets;
use crate::caller::Actor;
use crate::revocation::Revocation;
use crate::standings::Standings;
use crate::token::check_grant;

const OAUTH_SCOPES: &str = "openid profile email";

/// What a process knows of tenants' providers. The guard puts it among each request's extensions.
pub struct SignIn {
    host: Host,
    pub(crate) providers: Standings<ProviderStanding>,
    issuers: Issuers,
}

/// A token endpoint's answer, whatever its status.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Granted {
    id_token: String,
    refresh_token: Option<String>,
    error: String,
}

impl SignIn {
    pub(crate) fn new(host: &Host) -> SignIn {
        let issuers = Issuers::new(host.settings.egress_allow.clone().unwrap_or_default());
        SignIn { host: host.clone(), providers: Standings::new(host.store.clone()), issuers }
    }

    /// That of the process which serves a request.
    pub fn of<T>(request: &tonic::Request<T>) -> Result<Arc<SignIn>, Fault> {
        request
            .extensions()
            .get()
            .cloned()
            .ok_or_else(|| Reason::Internal.because("the call passed no guard"))
    }

    /// Refuses a provider with which nobody could sign in.
    pub async fn check(&self, tenant: TenantId, provider: &IdentityProvider) -> Result<(), Fault> {
        check_settings(provider)?;
        if !provider.client_secret_name.is_empty() {
            Secrets(&self.host).get(tenant, &provider.client_secret_name).await?;
        }

        let published = self.issuers.get(tenant, &provider.issuer).renewed().await;
        published.map(drop).map_err(|fault| Reason::InvalidRequest.because(fault.message))
    }

    /// Where a tenant's people sign in.
    pub async fn begin(&self, tenant_name: &str) -> Result<BeginSignInResponse, Fault> {
        let standing = self.with_client(tenant_name).await?;
        let IdentityProvider { issuer, client_id, oauth_scopes, .. } = &standing.provider;
        let published = self.issuers.get(standing.tenant.id(), issuer).current().await?;

        Ok(BeginSignInResponse {
            authorization_url: issuer::endpoint(&published.configuration.authorization_endpoint)?.into(),
            client_id: client_id.clone(),
            oauth_scope: oauth_scopes.iter().fold(OAUTH_SCOPES.to_owned(), |all, scope| all + " " + scope),
        })
    }

    /// Redeems a code or a refresh token. Whether the ID token is good for anything shows when it is used.
    pub async fn finish(&self, request: &FinishSignInRequest) -> Result<FinishSignInResponse, Fault> {
        let standing = self.with_client(&request.tenant).await?;
        let (tenant, provider) = (standing.tenant.id(), &standing.provider);
        let FinishSignInRequest { code, code_verifier, redirect_uri, refresh_token, .. } = request;

        let grant = if !refresh_token.is_empty() {
            vec![("grant_type", "refresh_token"), ("refresh_token", refresh_token)]
        } else if code.is_empty() || code_verifier.is_empty() {
            return Err(
                Reason::InvalidRequest.because("give a code with its code_verifier, or a refresh_token")
            );
        } else {
            let grant_type = ("grant_type", "authorization_code");
            vec![grant_type, ("code", code), ("code_verifier", code_verifier), ("redirect_uri", redirect_uri)]
        };
        let secret = match provider.client_secret_name.as_str() {
            "" => None,
            name => Some(Secrets(&self.host).get(tenant, name).await?),
        };

        let issuer = self.issuers.get(tenant, &provider.issuer);
        let granted: Granted = issuer.redeem(grant, &provider.client_id, secret.as_deref()).await?;
        if granted.id_token.is_empty() {
            let error = turnlog_core::cut(&granted.error, 64);
            return Err(
                Reason::InvalidKey.because(format!("the identity provider gave no ID token, but {error:?}"))
            );
        }
        Ok(FinishSignInResponse {
            id_token: granted.id_token,
            refresh_token: granted.refresh_token.unwrap_or_default(),
        })
    }

    /// Who holds a JWT, and until when.
    pub(crate) async fn identify(
        &self,
        tenant_name: Option<String>,
        jwt: &str,
    ) -> Result<(Actor, TenantId, Revocation), Fault> {
        let unnamed =
            || Reason::InvalidKey.because("a JWT needs its tenant's name in the header `turnlog-tenant`");
        let tenant_name = tenant_name.ok_or_else(unnamed)?;
        let standing =
            self.providers.get(&tenant_name).await?.ok_or_else(|| no_provider(Reason::InvalidKey))?;
        let ProviderStanding { tenant, provider, .. } = &*standing;

        let claims = Claims::verify(jwt, provider, &self.issuers.get(tenant.id(), &provider.issuer)).await?;
        tenant.check()?;
        let actor = claims.actor(provider)?;
        if let Actor::Token { grant, .. } = &actor {
            tenant.check_end_user(&grant.end_user, claims.issue_time_us())?;
        }

        let key_ending = self.providers.ending(&tenant_name, &standing);
        let token_expiry = Instant::now().checked_add(claims.time_left());
        Ok((actor, tenant.id(), Revocation { key_ending, token_expiry }))
    }

    async fn with_client(&self, tenant_name: &str) -> Result<Arc<ProviderStanding>, Fault> {
        check_id("tenant", tenant_name)?;
        let standing = self.providers.get(&tenant_name.to_owned()).await?;
        standing.filter(|it| !it.provider.client_id.is_empty()).ok_or_else(|| no_provider(Reason::NotFound))
    }
}

/// A stranger is not told whether the tenant exists.
fn no_provider(reason: Reason) -> Fault {
    reason.because("no tenant of this name has set up sign-in")
}

fn check_settings(provider: &IdentityProvider) -> Result<(), Fault> {
    limits::IDENTITY_PROVIDER_BYTES.check("the size of the provider", provider.encoded_len())?;
    check_id("issuer", &provider.issuer)?;
    check_optional_id("client_id", &provider.client_id)?;
    check_optional_id("client_secret_name", &provider.client_secret_name)?;
    provider.audiences.iter().try_for_each(|audience| check_id("an audience", audience))?;

    for rule in &provider.staff {
        check_id("a staff rule's claim", &rule.claim)?;
        check_id("a staff rule's value", &rule.value)?;
    }
    if let Some(rule) = &provider.end_users {
        check_grant(&claims::grant(rule, "anyone".to_owned(), |_| Some(String::new())))?;
    }

    let problem = if provider.client_id.is_empty() && provider.audiences.is_empty() {
        "give a client_id or an audience, or else any token of the issuer's would do"
    } else if provider.staff.iter().any(|rule| rule.scope() == KeyScope::Unspecified) {
        "a staff rule's scope takes read, write or admin"
    } else if provider.staff.is_empty() && provider.end_users.is_none() {
        "give a rule for staff or for end users, or else nobody could sign in"
    } else {
        return Ok(());
    };
    Err(Reason::InvalidRequest.because(problem))
}
