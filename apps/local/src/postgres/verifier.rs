//! A password in the form in which Postgres stores it: the SCRAM verifier of RFC 5803.

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::hmac::{self, HMAC_SHA256, Key};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// Hashes in one round. Postgres would take 4,096 and repeat them at each connection, which adds nothing to a
/// password that is too random to guess.
pub fn verifier(random_password: &str) -> String {
    let sign = |key: &[u8], text: &[u8]| hmac::sign(&Key::new(HMAC_SHA256, key), text);
    let salt = rand::random::<[u8; 16]>();
    let salted = sign(random_password.as_bytes(), &[&salt[..], &1_u32.to_be_bytes()].concat());

    let stored_key = digest(&SHA256, sign(salted.as_ref(), b"Client Key").as_ref());
    let server_key = sign(salted.as_ref(), b"Server Key");
    let [salt, stored_key, server_key] =
        [&salt[..], stored_key.as_ref(), server_key.as_ref()].map(|bytes| BASE64_STANDARD.encode(bytes));
    format!("SCRAM-SHA-256$1:{salt}${stored_key}:{server_key}")
}
