//! An end user's secret as it is now, which for an OAuth token may mean renewing it.
//!
//! Many servers take a refresh token only once. So one runner claims the renewal in Postgres, and the others wait for it.

use std::time::Duration;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::RequestBuilder;
use reqwest::header::ACCEPT;
use serde_json::Value;
use tokio::time::{Instant, sleep};
use turnlog_access::{OwnSecret, Secrets};
use turnlog_core::Fault;
use turnlog_egress::read_body;
use turnlog_host::Host;
use turnlog_proto::time::{from_micros, to_micros};
use turnlog_proto::v1::OauthRefresh;
use turnlog_store::EndUserSecret;

use crate::Runner;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const CLAIM_PERIOD: Duration = Duration::from_secs(25);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A token must outlast the call that it is sent with.
const EXPIRY_MARGIN_US: i64 = 30_000_000;
const DEFAULT_LIFETIME_SECONDS: i64 = 3_600;
const MAX_RESPONSE_BYTES: usize = 32 * 1_024;
const FORM_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The value, or the end of a sentence that says why there is none.
pub async fn current_value(runner: &Runner, secret: EndUserSecret) -> Result<String, String> {
    let (store, start) = (&runner.host.store, Instant::now());

    loop {
        let encrypted =
            store.end_user_secret(&secret).await.map_err(unreadable)?.ok_or("has not been set")?;
        let OwnSecret { value, oauth } =
            Secrets(&runner.host).decrypt_own(&secret, &encrypted).map_err(unreadable)?;
        let has_expired =
            |oauth: &OauthRefresh| value.is_empty() || oauth.expire_time.map_or(0, to_micros) <= now_us();
        let Some(oauth) = oauth.filter(has_expired) else {
            return Some(value).filter(|value| !value.is_empty()).ok_or_else(revoked);
        };

        let request = refresh_request(runner, &secret, &oauth).await?;
        if store
            .claim_renewal(&secret, &encrypted, CLAIM_PERIOD.as_micros() as i64)
            .await
            .map_err(unreadable)?
        {
            // A cancel of the run must not lose the new refresh token.
            let renewal = tokio::spawn(renew(runner.host.clone(), secret, encrypted, oauth, request));
            return renewal.await.map_err(|_| "could not be renewed")?;
        }
        if start.elapsed() > 2 * CLAIM_PERIOD {
            return Err("is still being renewed".to_owned());
        }
        sleep(POLL_INTERVAL).await;
    }
}

async fn refresh_request(
    runner: &Runner,
    secret: &EndUserSecret,
    oauth: &OauthRefresh,
) -> Result<RequestBuilder, String> {
    let admitted = runner.egress.admit(&oauth.token_url).await;
    admitted.map_err(|refused| format!("cannot be renewed, as its token_url is refused: {refused}"))?;

    let mut request =
        runner.http.post(&oauth.token_url).timeout(REQUEST_TIMEOUT).header(ACCEPT, "application/json");
    let mut form =
        vec![("grant_type", "refresh_token".to_owned()), ("refresh_token", oauth.refresh_token.clone())];
    let client_secret = match oauth.client_secret_name.as_str() {
        "" => None,
        name => Some(Secrets(&runner.host).get(secret.tenant, name).await.map_err(unreadable)?),
    };

    match client_secret {
        Some(client_secret) if !oauth.client_secret_in_body => {
            let [id, password] =
                [&oauth.client_id, &client_secret].map(|text| utf8_percent_encode(text, FORM_ESCAPED));
            request = request.basic_auth(id, Some(password));
        }
        _ => {
            form.push(("client_id", oauth.client_id.clone()));
            form.extend(client_secret.map(|client_secret| ("client_secret", client_secret)));
        }
    }
    Ok(request.form(&form))
}

async fn renew(
    host: Host,
    secret: EndUserSecret,
    old: Vec<u8>,
    oauth: OauthRefresh,
    request: RequestBuilder,
) -> Result<String, String> {
    let (renewed, outcome) = match exchange(request).await {
        Ok(answer) if answer["access_token"].is_string() => {
            let value = answer["access_token"].as_str().unwrap_or_default().to_owned();
            (Some(OwnSecret { value: value.clone(), oauth: Some(next_refresh(oauth, &answer)) }), Ok(value))
        }
        // Asking again would never help.
        Ok(answer) if answer["error"] == "invalid_grant" => (Some(OwnSecret::default()), Err(revoked())),
        Ok(_) => (None, Err("could not be renewed, as its server gave no token".to_owned())),
        Err(cause) => (None, Err(format!("could not be renewed, as {cause}"))),
    };

    let new = renewed.map(|own| Secrets(&host).encrypt_own(&secret, &own)).transpose().map_err(unreadable)?;
    let deadline = Instant::now() + CLAIM_PERIOD;
    while host.store.finish_renewal(&secret, &old, new.as_ref().unwrap_or(&old)).await.is_err()
        && Instant::now() < deadline
    {
        sleep(POLL_INTERVAL).await;
    }
    outcome
}

/// An error's body is JSON too. None of it is quoted, since it may hold a token.
async fn exchange(request: RequestBuilder) -> Result<Value, String> {
    let response = request.send().await.map_err(|_| "its server did not answer")?;
    let status = response.status().as_u16();
    let (body, _) =
        read_body(response, MAX_RESPONSE_BYTES).await.map_err(|_| "its server's answer broke off")?;
    serde_json::from_slice(&body).map_err(|_| format!("its server answered HTTP {status} with no JSON"))
}

fn next_refresh(oauth: OauthRefresh, answer: &Value) -> OauthRefresh {
    let seconds = answer["expires_in"].as_i64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
    let lifetime_us = seconds.unwrap_or(DEFAULT_LIFETIME_SECONDS).clamp(0, i32::MAX.into()) * 1_000_000;

    OauthRefresh {
        refresh_token: answer["refresh_token"].as_str().map_or(oauth.refresh_token, str::to_owned),
        expire_time: Some(from_micros(now_us() + lifetime_us - EXPIRY_MARGIN_US.min(lifetime_us / 2))),
        ..oauth
    }
}

fn now_us() -> i64 {
    Timestamp::now().as_microsecond()
}

fn revoked() -> String {
    "has been revoked, so the user must connect again".to_owned()
}

fn unreadable(error: impl Into<Fault>) -> String {
    format!("cannot be read: {}", error.into().message)
}
