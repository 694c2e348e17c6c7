//! What a webhook's deliveries are signed with, by the Standard Webhooks specification.

use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use turnlog_core::{Fault, Reason};

/// How long a secret goes on signing beside the one that has replaced it.
const OVERLAP_SECONDS: i64 = 86_400;

/// A webhook's secret, and the one before it. It has no `Debug`.
#[derive(Serialize, Deserialize)]
pub struct WebhookKeys {
    current: [u8; 32],
    /// With the second at which it stops signing.
    old: Option<([u8; 32], i64)>,
}

impl WebhookKeys {
    /// A new secret.
    pub fn random() -> Result<WebhookKeys, Fault> {
        let mut current = [0; 32];
        aws_lc_rs::rand::fill(&mut current)
            .map_err(|_| Reason::Internal.because("there is no randomness"))?;
        Ok(WebhookKeys { current, old: None })
    }

    /// A new secret, beside which this one signs for a while from the second `now`.
    pub fn rotated(&self, now: i64) -> Result<WebhookKeys, Fault> {
        Ok(WebhookKeys { old: Some((self.current, now + OVERLAP_SECONDS)), ..WebhookKeys::random()? })
    }

    /// The secret as its receiver is given it.
    pub fn secret(&self) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(self.current))
    }

    /// The header `webhook-signature`.
    pub fn sign(&self, delivery_id: &str, now: i64, body: &str) -> String {
        let signature = |key: [u8; 32]| {
            let tag = hmac::sign(
                &hmac::Key::new(hmac::HMAC_SHA256, &key),
                format!("{delivery_id}.{now}.{body}").as_bytes(),
            );
            format!("v1,{}", BASE64_STANDARD.encode(tag))
        };
        let old = self.old.filter(|(_, end)| now < *end).map(|(key, _)| key);
        [self.current].into_iter().chain(old).map(signature).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_secret_signs_for_a_day() {
        let old = WebhookKeys::random().unwrap();
        let signs = |now| old.rotated(0).unwrap().sign("id", now, "{}").contains(&old.sign("id", now, "{}"));
        assert_eq!([86_399, 86_400].map(signs), [true, false]);
    }
}
