//! Tenants' secrets, encrypted with a key that the database does not have.
//!
//! A stored value is a format byte, a random nonce, and the AES-256-GCM ciphertext with its tag. The tenant, any
//! end user and the name are authenticated with it, so a value that is copied to another row does not open.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use turnlog_core::agent::{UNREDACTED_PREFIX, check_url, secret_names};
use turnlog_core::{Fault, Reason, TenantId, check_id, limits};
use turnlog_host::Host;
use turnlog_proto::v1::{AgentSpec, OauthRefresh, Secret};
use turnlog_redact::Redactor;
use turnlog_store::EndUserSecret;

const FORMAT: u8 = 1;
/// A tool may come upon a secret that its agent does not use. But a short one, such as `postgres`, is also a word.
const MIN_UNUSED_SECRET_BYTES: usize = 16;

/// What a secret is encrypted with, in the database or in an archive. It has no `Debug`, since it holds a key.
#[derive(Clone, Copy)]
pub struct Cipher<'a> {
    /// The tenant that it is bound to.
    pub tenant: TenantId,
    /// The key. Empty stands for the server's own.
    pub transfer_key: &'a str,
}

impl Cipher<'_> {
    /// The cipher of the tenant's secrets in the database.
    pub fn stored(tenant: TenantId) -> Self {
        Cipher { tenant, transfer_key: "" }
    }

    /// Refuses a key that is given, and is too short to withstand guessing.
    pub fn check_transfer_key(key: &str) -> Result<(), Fault> {
        let checked = if key.is_empty() { Ok(()) } else { turnlog_host::secret_key(key).map(drop) };
        checked.map_err(|advice| {
            Reason::InvalidRequest.because(format!("the transfer key is too short: {advice}"))
        })
    }
}

/// An end user's own secret. It has no `Debug`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OwnSecret {
    /// What goes into a header.
    pub value: String,
    /// How that is renewed.
    pub oauth: Option<OauthRefresh>,
}

impl OwnSecret {
    /// About how much it takes to store.
    pub fn size_bytes(&self) -> usize {
        self.value.len() + self.oauth.as_ref().map_or(0, prost::Message::encoded_len)
    }

    fn check(&self) -> Result<(), Fault> {
        limits::SECRET_BYTES.check("the length of the value", self.size_bytes())?;
        match &self.oauth {
            None if self.value.is_empty() => Err(Reason::InvalidRequest.because("the value is empty")),
            None => Ok(()),
            Some(oauth) if oauth.refresh_token.is_empty() => {
                Err(Reason::InvalidRequest.because("refresh_token is empty"))
            }
            Some(oauth) => {
                check_id("client_id", &oauth.client_id).and(check_url("token_url", &oauth.token_url))
            }
        }
    }
}

/// The secrets that a host keeps.
#[derive(Clone, Copy)]
pub struct Secrets<'a>(pub &'a Host);

impl Secrets<'_> {
    /// Sets a tenant's secret.
    pub async fn put(&self, tenant: TenantId, name: &str, value: &str) -> Result<Secret, Fault> {
        check_id("name", name)?;
        limits::SECRET_BYTES.check("the length of the value", value.len())?;
        if value.is_empty() {
            return Err(Reason::InvalidRequest.because("the value is empty"));
        }

        let encrypted = encrypt(&self.server_key()?, tenant, name, value).ok_or_else(cipher_failure)?;
        let limits::Limit { name: limit, max } = limits::SECRETS;
        let stored = self.0.store.put_encrypted_secret(tenant, name, &encrypted).await?;
        stored.ok_or_else(|| Reason::LimitExceeded.because(format!("there is no room: {limit} is {max}")))
    }

    /// The value of a tenant's secret. It is for the runner, and must reach no caller, log or trace.
    pub async fn get(&self, tenant: TenantId, name: &str) -> Result<String, Fault> {
        check_id("a secret's name", name)?;
        let encrypted = self.0.store.encrypted_secret(tenant, name).await?.ok_or_else(|| {
            Reason::NotFound
                .because(format!("there is no secret {name:?}; set it with `turnlog secrets set`"))
        })?;

        decrypt(&self.server_key()?, tenant, name, &encrypted).ok_or_else(|| {
            Reason::SecretsUnavailable.because(format!(
                "the secret {name:?} was stored with another TURNLOG_SECRET_KEY; set it again"
            ))
        })
    }

    /// What masks the tenant's secrets in a session of this agent. It is made anew each time, so that a secret
    /// counts from the moment at which it is set.
    pub async fn redactor(&self, tenant: TenantId, agent: &AgentSpec) -> Result<Redactor, Fault> {
        self.team_redactor(tenant, &[agent]).await
    }

    /// Likewise, for an agent and its sub-agents.
    pub async fn team_redactor(&self, tenant: TenantId, agents: &[&AgentSpec]) -> Result<Redactor, Fault> {
        let Ok(key) = self.server_key() else { return Ok(Redactor::default()) };
        let mut values = Vec::new();

        for (name, encrypted) in self.0.store.encrypted_secrets(tenant).await? {
            let is_used = agents.iter().flat_map(|agent| secret_names(agent)).any(|used| used == name);
            let value =
                decrypt(&key, tenant, &name, &encrypted).filter(|_| !name.starts_with(UNREDACTED_PREFIX));
            values.extend(value.filter(|value| is_used || value.trim().len() >= MIN_UNUSED_SECRET_BYTES));
        }
        if values.is_empty() {
            return Ok(Redactor::default());
        }

        // With many secrets this takes too long for a thread that serves others.
        let building = tokio::task::spawn_blocking(|| Redactor::new(values));
        building.await.map_err(|_| Reason::Internal.because("the secrets cannot be prepared for redaction"))
    }

    /// Moves a secret from one cipher to another, on its way into or out of an archive.
    pub fn reencrypt(
        &self,
        end_user: &str,
        name: &str,
        encrypted: &[u8],
        from: Cipher,
        to: Cipher,
    ) -> Result<Vec<u8>, Fault> {
        let key = |cipher: Cipher| match cipher.transfer_key {
            "" => self.server_key(),
            given => derive_key(given).ok_or_else(cipher_failure),
        };

        let bound_name = bound_name(end_user, name);
        let value = decrypt(&key(from)?, from.tenant, &bound_name, encrypted).ok_or_else(|| {
            let key = if from.transfer_key.is_empty() { "TURNLOG_SECRET_KEY" } else { "transfer key" };
            Reason::SecretsUnavailable
                .because(format!("the secret {name:?} was encrypted with another {key}"))
        })?;
        encrypt(&key(to)?, to.tenant, &bound_name, &value).ok_or_else(cipher_failure)
    }

    /// Sets an end user's own secret.
    pub async fn put_own(&self, secret: &EndUserSecret, own: &OwnSecret) -> Result<Secret, Fault> {
        check_id("end_user", &secret.end_user).and(check_id("name", &secret.name))?;
        own.check()?;

        let limits::Limit { name: limit, max } = limits::SECRETS;
        let stored = self.0.store.put_end_user_secret(secret, &self.encrypt_own(secret, own)?).await?;
        stored.ok_or_else(|| Reason::LimitExceeded.because(format!("there is no room: {limit} is {max}")))
    }

    /// An end user's secret as it is stored.
    pub fn encrypt_own(&self, secret: &EndUserSecret, own: &OwnSecret) -> Result<Vec<u8>, Fault> {
        self.seal(secret.tenant, &bound_name(&secret.end_user, &secret.name), own)
    }

    /// The reverse. Like the value of any secret, this is for the runner alone.
    pub fn decrypt_own(&self, secret: &EndUserSecret, encrypted: &[u8]) -> Result<OwnSecret, Fault> {
        self.open(secret.tenant, &bound_name(&secret.end_user, &secret.name), encrypted)
    }

    /// Encrypts a value, bound to a tenant and a name.
    pub fn seal(&self, tenant: TenantId, name: &str, value: &impl Serialize) -> Result<Vec<u8>, Fault> {
        encrypt(&self.server_key()?, tenant, name, &serde_json::json!(value).to_string())
            .ok_or_else(cipher_failure)
    }

    /// The reverse.
    pub fn open<T: DeserializeOwned>(&self, tenant: TenantId, name: &str, sealed: &[u8]) -> Result<T, Fault> {
        let json = decrypt(&self.server_key()?, tenant, name, sealed);
        json.and_then(|json| serde_json::from_str(&json).ok()).ok_or_else(|| {
            Reason::SecretsUnavailable.because("it was stored with another TURNLOG_SECRET_KEY")
        })
    }

    fn server_key(&self) -> Result<RandomizedNonceKey, Fault> {
        let setting = self.0.settings.secret_key.as_ref().ok_or_else(|| {
            Reason::SecretsUnavailable
                .because("the server keeps no secrets until its operator sets TURNLOG_SECRET_KEY")
        })?;
        derive_key(setting).ok_or_else(cipher_failure)
    }
}

/// The setting is random text and no password, so a fast hash is enough to bring it to size.
fn derive_key(setting: &str) -> Option<RandomizedNonceKey> {
    RandomizedNonceKey::new(&AES_256_GCM, &Sha256::digest(setting)).ok()
}

fn encrypt(key: &RandomizedNonceKey, tenant: TenantId, name: &str, value: &str) -> Option<Vec<u8>> {
    let mut text = value.as_bytes().to_vec();
    let nonce = key.seal_in_place_append_tag(owner(tenant, name), &mut text).ok()?;
    Some([&[FORMAT][..], nonce.as_ref(), &text].concat())
}

fn decrypt(key: &RandomizedNonceKey, tenant: TenantId, name: &str, encrypted: &[u8]) -> Option<String> {
    let (nonce, text) = encrypted.strip_prefix(&[FORMAT])?.split_first_chunk::<NONCE_LEN>()?;
    let mut text = text.to_vec();

    let value = key.open_in_place(Nonce::from(nonce), owner(tenant, name), &mut text).ok()?;
    String::from_utf8(value.to_vec()).ok()
}

/// No id has a NUL, so no two secrets have the same.
fn bound_name(end_user: &str, name: &str) -> String {
    if end_user.is_empty() { name.to_owned() } else { format!("{end_user}\0{name}") }
}

fn owner(tenant: TenantId, name: &str) -> Aad<Vec<u8>> {
    Aad::from([tenant.0.as_bytes(), name.as_bytes()].concat())
}

fn cipher_failure() -> Fault {
    Reason::Internal.because("the cipher failed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_opens_only_with_its_key_its_tenant_and_its_name() {
        let tenant = |digit: &str| TenantId(digit.repeat(32).parse().unwrap());
        let (key, other_key) = (derive_key("one").unwrap(), derive_key("two").unwrap());
        let encrypted = encrypt(&key, tenant("1"), "openai", "sk-é").unwrap();

        assert_eq!(decrypt(&key, tenant("1"), "openai", &encrypted).as_deref(), Some("sk-é"));
        assert_eq!(decrypt(&other_key, tenant("1"), "openai", &encrypted), None);
        assert_eq!(decrypt(&key, tenant("2"), "openai", &encrypted), None);
        assert_eq!(decrypt(&key, tenant("1"), "anthropic", &encrypted), None);
        assert_eq!(decrypt(&key, tenant("1"), "openai", &encrypted[..5]), None);
        assert_ne!(encrypt(&key, tenant("1"), "openai", "sk-é").unwrap(), encrypted);
    }
}
