//! Browser tokens: `tlt_`, the claims, `.`, and their signature by the key that minted them, in base64url.
//!
//! Nothing is stored for a token. Any replica verifies it against its key's row, and so it dies with that key.

use std::time::{Duration, SystemTime};

use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::HeaderMap;
use prost::Message;
use turnlog_core::{Fault, Reason, TenantId, check_id, check_optional_id, limits};
use turnlog_proto::internal::TokenClaims;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::{CreateTokenRequest, CreateTokenResponse, KeyScope, TokenGrant, TokenRight};
use turnlog_store::{KeyRef, KeyStanding, Store, token_signer};
use uuid::Uuid;

use crate::caller::{Actor, Caller};
use crate::credential::{self, TOKEN_PREFIX};
use crate::standings::TRUST_PERIOD;

/// About how long a call that has just been admitted takes to create its session.
const ADMITTED_CALL_TIME: Duration = Duration::from_millis(500);
const DEFAULT_LIFETIME_MS: u32 = 15 * 60 * 1_000;

impl Caller {
    /// Mints a token with the key that is among these headers of the call.
    pub fn mint_token(
        &self,
        headers: &HeaderMap,
        request: CreateTokenRequest,
    ) -> Result<CreateTokenResponse, Fault> {
        let (Actor::Key { key_id, .. }, Some(api_key)) = (&self.actor, credential::bearer(headers)) else {
            return Err(Reason::WrongKey.because("a token is minted with a tenant's key, and dies with it"));
        };

        let grant = request.grant.unwrap_or_default();
        check_grant(&grant)?;
        if grant.rights().any(|right| right != TokenRight::Read) {
            self.require_scope(KeyScope::Write)?;
        }
        limits::TOKEN_LIFETIME_MS.check("lifetime_ms", request.lifetime_ms as usize)?;

        let lifetime_ms = if request.lifetime_ms == 0 { DEFAULT_LIFETIME_MS } else { request.lifetime_ms };
        let claims = TokenClaims {
            tenant_id: self.tenant()?.0.as_bytes().to_vec().into(),
            key_id: key_id.clone(),
            expire_time_us: now_us() + i64::from(lifetime_ms) * 1_000,
            grant: Some(grant),
            mint_time_us: now_us(),
        };

        let token = sign(&claims, api_key);
        limits::TOKEN_BYTES.check("the length of the token", token.len())?;
        Ok(CreateTokenResponse { token, expire_time: Some(from_micros(claims.expire_time_us)) })
    }
}

/// Ends all of an end user's tokens so far, and returns once no replica admits a call with one.
pub async fn end_tokens(store: &Store, tenant: TenantId, end_user: &str) -> Result<(), Fault> {
    store.end_tokens(tenant, end_user, now_us()).await?;
    tokio::time::sleep(TRUST_PERIOD + ADMITTED_CALL_TIME).await;
    Ok(())
}

/// A token whose claims nothing vouches for yet.
pub struct Unverified {
    /// The key that it says has minted it.
    pub key: KeyRef,
    claims: TokenClaims,
    signed: Vec<u8>,
    signature: Vec<u8>,
}

impl Unverified {
    /// Reads a token, if it is shaped like one.
    pub fn parse(token: &str) -> Option<Unverified> {
        let (signed, signature) = token.strip_prefix(TOKEN_PREFIX)?.split_once('.')?;
        let [signed, signature] = [signed, signature].map(|text| BASE64_URL_SAFE_NO_PAD.decode(text).ok());
        let (signed, signature) = (signed?, signature?);

        let claims = TokenClaims::decode(signed.as_slice()).ok()?;
        check_id("key_id", &claims.key_id).ok()?;
        let tenant = TenantId(Uuid::from_slice(&claims.tenant_id).ok()?);
        Some(Unverified { key: KeyRef { tenant, key_id: claims.key_id.clone() }, claims, signed, signature })
    }

    /// What it opens, and for how much longer.
    pub fn verify(self, standing: &KeyStanding) -> Result<(TokenGrant, Duration), Fault> {
        let mint_time_us = self.claims.mint_time_us;
        let (grant, left) = self.verify_claims(&standing.token_public_key)?;
        standing.tenant.check_end_user(&grant.end_user, mint_time_us)?;
        Ok((grant, left))
    }

    /// The part of [`Unverified::verify`] that needs nothing from the store but the key.
    pub fn verify_claims(self, public_key: &[u8]) -> Result<(TokenGrant, Duration), Fault> {
        let public_key = UnparsedPublicKey::new(&ED25519, public_key);
        public_key.verify(&self.signed, &self.signature).map_err(|_| unknown())?;

        let left_us = u64::try_from(self.claims.expire_time_us.saturating_sub(now_us()));
        let left = Duration::from_micros(left_us.map_err(|_| expired())?);

        // Whoever has a key can sign anything without asking. The margin on time is for clocks that differ.
        let grant = self.claims.grant.unwrap_or_default();
        if check_grant(&grant).is_err() || left.as_millis() > 2 * limits::TOKEN_LIFETIME_MS.max as u128 {
            return Err(unknown());
        }
        Ok((grant, left))
    }
}

pub(crate) fn unknown() -> Fault {
    Reason::InvalidKey.because("the token is not one that a known key has minted")
}

pub(crate) fn expired() -> Fault {
    Reason::TokenExpired.because("the token has expired; get a new one")
}

/// The token that makes these claims in the name of a key.
pub fn sign(claims: &TokenClaims, api_key: &str) -> String {
    let signed = claims.encode_to_vec();
    let signature = token_signer(api_key).sign(&signed);
    format!(
        "{TOKEN_PREFIX}{}.{}",
        BASE64_URL_SAFE_NO_PAD.encode(signed),
        BASE64_URL_SAFE_NO_PAD.encode(signature)
    )
}

pub(crate) fn check_grant(grant: &TokenGrant) -> Result<(), Fault> {
    if grant.session_id.is_empty() && grant.end_user.is_empty() {
        return Err(Reason::InvalidRequest.because("a token needs a session_id or an end_user"));
    }
    check_optional_id("session_id", &grant.session_id)?;
    check_optional_id("end_user", &grant.end_user)?;

    let known_count = grant.rights().filter(|right| *right != TokenRight::Unspecified).count();
    if known_count == 0 || known_count < grant.rights.len() {
        return Err(Reason::InvalidRequest
            .because("rights takes one or more of read, send, cancel, answer and manage"));
    }

    turnlog_core::agent::check_context(&grant.context)?;
    grant.agents.iter().try_for_each(|name| check_id("an agent's name", name))?;
    grant.client_tools.iter().try_for_each(|name| check_id("a tool's name", name))
}

pub(crate) fn now_us() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64
}
