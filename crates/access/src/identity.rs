//! The key that signs what tools are told of their caller.
//!
//! It is derived from `TURNLOG_SECRET_KEY`, so every replica has the same one, and the database has none. The algorithm is
//! ES256, since not every JWT library knows EdDSA.

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use aws_lc_rs::{agreement, hmac};
use jsonwebtoken::jwk::{Jwk, JwkSet, PublicKeyUse};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde::Serialize;
use sha2::{Digest, Sha256};
use turnlog_core::{Fault, Reason};
use turnlog_host::Host;

const PURPOSE: &[u8] = b"turnlog identity 1";

/// Signs identity tokens.
pub struct IdentityKey {
    private: EncodingKey,
    public: Jwk,
}

impl IdentityKey {
    /// The host's key, if it has a `TURNLOG_SECRET_KEY`.
    pub fn of(host: &Host) -> Option<IdentityKey> {
        let setting = host.settings.secret_key.as_ref()?;
        let scalar = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, setting.as_bytes()), PURPOSE);

        let point = agreement::PrivateKey::from_private_key(&agreement::ECDH_P256, scalar.as_ref()).ok()?;
        let point = point.compute_public_key().ok()?;
        let algorithm = &ECDSA_P256_SHA256_FIXED_SIGNING;
        let pair =
            EcdsaKeyPair::from_private_key_and_public_key(algorithm, scalar.as_ref(), point.as_ref()).ok()?;
        let private = EncodingKey::from_ec_der(pair.to_pkcs8v1().ok()?.as_ref());

        let mut public = Jwk::from_encoding_key(&private, Algorithm::ES256).ok()?;
        public.common.key_id = Some(hex::encode(&Sha256::digest(point.as_ref())[..8]));
        public.common.public_key_use = Some(PublicKeyUse::Signature);
        Some(IdentityKey { private, public })
    }

    /// A JWT with these claims.
    pub fn sign(&self, claims: &impl Serialize) -> Result<String, Fault> {
        let mut header = Header::new(Algorithm::ES256);
        header.kid.clone_from(&self.public.common.key_id);
        jsonwebtoken::encode(&header, claims, &self.private)
            .map_err(|error| Reason::Internal.because(format!("the identity cannot be signed: {error}")))
    }

    /// What is published at `/.well-known/jwks.json`.
    pub fn key_set(&self) -> impl Serialize + use<> {
        JwkSet { keys: vec![self.public.clone()] }
    }
}
