//! Tenants' API keys.
//!
//! A key is `tl_`, the tenant's id, `_`, and 32 random bytes, all in hex. It names its tenant so that it can
//! be looked up within that tenant. It is too random to guess, so a fast hash is enough to store it by.
//!
//! A key is also the seed of the Ed25519 pair that signs its browser tokens. Only the public half is stored, so a
//! copy of the database gives neither a key nor the means to make a token.

use std::collections::HashMap;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use sha2::{Digest, Sha256};
use sqlx::PgExecutor;
use turnlog_core::{Fault, Reason, TenantId, limits};
use turnlog_proto::time::{from_micros, to_micros};
use turnlog_proto::v1::{CreateKeyRequest, CreateKeyResponse, Key, KeyScope};

use crate::column;
use crate::{Page, Result, Store, TenantStanding};

const KEY_PREFIX: &str = "tl_";
const KEY_ID_BYTES: usize = 8;

/// Names a key without giving it away.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KeyRef {
    /// Its tenant.
    pub tenant: TenantId,
    /// The beginning of its hash, in hex.
    pub key_id: String,
}

impl KeyRef {
    /// The name that this key has, if it is shaped like one.
    pub fn of(api_key: &str) -> Option<KeyRef> {
        let (tenant_id, _secret) = api_key.strip_prefix(KEY_PREFIX)?.split_once('_')?;
        Some(KeyRef { tenant: TenantId(tenant_id.parse().ok()?), key_id: key_id(api_key) })
    }
}

/// What a stored key is good for, as of the moment that it was read.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct KeyStanding {
    /// Its tenant.
    #[sqlx(flatten)]
    pub tenant: TenantStanding,
    key_id: String,
    key_sha256: [u8; 32],
    /// The Ed25519 key that verifies its tokens.
    pub token_public_key: [u8; 32],
    scope: i32,
    is_revoked: bool,
    is_expired: bool,
}

impl KeyStanding {
    /// Whether this is that key. Hashes are compared, so the time that it takes tells nothing of the key.
    pub fn is_of(&self, api_key: &str) -> bool {
        self.key_sha256 == Sha256::digest(api_key)[..]
    }

    /// How much it may do. A scope from a newer release allows nothing.
    pub fn scope(&self) -> KeyScope {
        KeyScope::try_from(self.scope).unwrap_or_default()
    }

    /// Refuses a key that no longer works.
    pub fn check(&self) -> std::result::Result<(), Fault> {
        if self.is_revoked {
            Err(Reason::KeyRevoked.because(format!("the key {} has been revoked", self.key_id)))
        } else if self.is_expired {
            Err(Reason::KeyExpired.because(format!("the key {} has expired", self.key_id)))
        } else {
            self.tenant.check()
        }
    }
}

/// The pair that signs the browser tokens of this key.
pub fn token_signer(api_key: &str) -> Ed25519KeyPair {
    let seed = Sha256::new().chain_update("turnlog browser tokens\n").chain_update(api_key).finalize();
    Ed25519KeyPair::from_seed_unchecked(&seed).expect("any 32 bytes should be a seed")
}

type KeyRow = (String, String, i32, i64, Option<i64>, Option<i64>);

impl Store {
    /// Makes a key, or gives `None` if it would be one more than a tenant may have.
    pub async fn create_key(
        &self,
        tenant: TenantId,
        request: &CreateKeyRequest,
    ) -> Result<Option<CreateKeyResponse>> {
        let mut transaction = self.begin_alone(tenant).await?;
        let created = insert_key(&mut *transaction, tenant, request).await?;
        transaction.commit().await?;
        Ok(created)
    }

    /// A page of a tenant's keys, oldest first, from after the one with `after_key_id` unless that is empty.
    pub async fn list_keys(
        &self,
        tenant: TenantId,
        after_key_id: &str,
        max_rows: usize,
    ) -> Result<Page<Key>> {
        let rows = sqlx::query_as(
            "SELECT key_id, name, scope, create_time_us, expire_time_us, revoke_time_us
             FROM api_keys
             WHERE tenant_id = $1 AND ($2 = '' OR (create_time_us, key_id) > (
                 SELECT create_time_us, key_id FROM api_keys WHERE tenant_id = $1 AND key_id = $2
             ))
             ORDER BY create_time_us, key_id
             LIMIT $3 + 1",
        )
        .bind(tenant.0)
        .bind(after_key_id)
        .bind(max_rows as i64);
        Ok(Page::first(max_rows, rows.fetch_all(&self.pool).await?.into_iter().map(describe)))
    }

    /// Revokes a key, or gives `None` if the tenant has no such key.
    pub async fn revoke_key(&self, tenant: TenantId, key_id: &str) -> Result<Option<Key>> {
        let row = sqlx::query_as(
            "UPDATE api_keys SET revoke_time_us = coalesce(revoke_time_us, now_us())
             WHERE tenant_id = $1 AND key_id = $2
             RETURNING key_id, name, scope, create_time_us, expire_time_us, revoke_time_us",
        );
        Ok(row.bind(tenant.0).bind(key_id).fetch_optional(&self.pool).await?.map(describe))
    }

    /// The standing of each of these keys that exists.
    pub async fn key_standings(&self, keys: &[KeyRef]) -> Result<HashMap<KeyRef, KeyStanding>> {
        let standings: Vec<KeyStanding> = sqlx::query_as(
            "SELECT tenant_id, key_id, key_sha256, token_public_key, scope,
                    revoke_time_us IS NOT NULL AS is_revoked,
                    coalesce(expire_time_us <= now_us(), false) AS is_expired,
                    is_suspended, erased_names, erase_times_us
             FROM unnest($1::uuid[], $2::text[]) AS wanted (tenant_id, key_id)
             JOIN api_keys USING (tenant_id, key_id)
             JOIN tenant_standings USING (tenant_id)",
        )
        .bind(column(keys, |key| key.tenant.0))
        .bind(column(keys, |key| key.key_id.as_str()))
        .fetch_all(&self.pool)
        .await?;

        let name = |key: &KeyStanding| KeyRef { tenant: key.tenant.id(), key_id: key.key_id.clone() };
        Ok(standings.into_iter().map(|standing| (name(&standing), standing)).collect())
    }

    /// Whether this key is known, and has neither expired nor been revoked. Its tenant may be suspended.
    pub async fn is_live_key(&self, api_key: &str) -> Result<bool> {
        let standings = self.key_standings(KeyRef::of(api_key).as_slice()).await?;
        Ok(standings.values().any(|key| key.is_of(api_key) && !key.is_revoked && !key.is_expired))
    }
}

pub(crate) async fn insert_key(
    executor: impl PgExecutor<'_>,
    tenant: TenantId,
    request: &CreateKeyRequest,
) -> Result<Option<CreateKeyResponse>> {
    let api_key = format!("{KEY_PREFIX}{}_{}", tenant.0.simple(), hex::encode(rand::random::<[u8; 32]>()));
    let token_public_key = token_signer(&api_key).public_key().as_ref().to_vec();

    let row = sqlx::query_as(
        "INSERT INTO api_keys (
             tenant_id, key_id, key_sha256, token_public_key, name, scope, expire_time_us, create_time_us
         )
         SELECT $1, $2, $3, $4, $5, $6, $7, now_us()
         WHERE $8 > (
             SELECT count(*) FROM api_keys
             WHERE tenant_id = $1 AND revoke_time_us IS NULL AND coalesce(expire_time_us > now_us(), true)
         )
         RETURNING key_id, name, scope, create_time_us, expire_time_us, revoke_time_us",
    )
    .bind(tenant.0)
    .bind(key_id(&api_key))
    .bind(Sha256::digest(&api_key).to_vec())
    .bind(token_public_key)
    .bind(&request.name)
    .bind(request.scope)
    .bind(request.expire_time.map(to_micros))
    .bind(limits::KEYS.max as i64)
    .fetch_optional(executor)
    .await?;
    Ok(row.map(|row| CreateKeyResponse { key: Some(describe(row)), api_key }))
}

fn key_id(api_key: &str) -> String {
    hex::encode(&Sha256::digest(api_key)[..KEY_ID_BYTES])
}

fn describe((key_id, name, scope, create_time_us, expire_time_us, revoke_time_us): KeyRow) -> Key {
    Key {
        key_id,
        name,
        scope,
        create_time: Some(from_micros(create_time_us)),
        expire_time: expire_time_us.map(from_micros),
        revoke_time: revoke_time_us.map(from_micros),
    }
}
