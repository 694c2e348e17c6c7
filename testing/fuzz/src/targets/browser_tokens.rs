//! Browser tokens. An input is tried as a token, and as claims that the holder of a key has signed.

use std::time::{Duration, SystemTime};

use aws_lc_rs::signature::KeyPair;
use prost::Message;
use turnlog_access::token::{Unverified, sign};
use turnlog_core::limits;
use turnlog_proto::internal::TokenClaims;
use turnlog_proto::v1::{TokenGrant, TokenRight};
use turnlog_store::token_signer;

pub fn check(input: &[u8]) {
    assert_eq!(open(&String::from_utf8_lossy(input), "key"), None, "a token was forged");

    let Ok(mut claims) = TokenClaims::decode(input) else { return };
    let now_us = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros() as i64;
    claims.expire_time_us = claims.expire_time_us.saturating_add(now_us);

    let token = sign(&claims, "key");
    let Some((grant, time_left)) = open(&token, "key") else { return };
    assert_eq!(Some(&grant), claims.grant.as_ref());
    assert!(!grant.session_id.is_empty() || !grant.end_user.is_empty(), "it opens a whole tenant");
    assert!(
        claims.expire_time_us >= now_us && time_left.as_millis() <= 2 * limits::TOKEN_LIFETIME_MS.max as u128
    );

    let place = input.iter().map(|byte| usize::from(*byte)).sum::<usize>() % token.len();
    let other = if token.as_bytes()[place] == b'A' { "B" } else { "A" };
    assert_eq!(open(&[&token[..place], other, &token[place + 1..]].concat(), "key"), None);
    assert_eq!(open(&token, "another key"), None);
}

fn open(token: &str, api_key: &str) -> Option<(TokenGrant, Duration)> {
    Unverified::parse(token)?.verify_claims(token_signer(api_key).public_key().as_ref()).ok()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let grant = TokenGrant {
        session_id: "s".into(),
        rights: vec![TokenRight::Read.into()],
        agents: vec!["a".into()],
        ..TokenGrant::default()
    };
    let (tenant_id, key_id) = (vec![7; 16].into(), "k".into());
    let claims =
        TokenClaims { tenant_id, key_id, expire_time_us: 60_000_000, grant: Some(grant), mint_time_us: 0 };
    vec![claims.encode_to_vec(), sign(&claims, "another key").into()]
}
