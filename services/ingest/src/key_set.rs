//! `/.well-known/jwks.json`: the public key by which a tool's server checks who is calling.

use axum::http::header::CACHE_CONTROL;
use axum::routing::get;
use axum::{Json, Router};
use turnlog_access::IdentityKey;
use turnlog_core::Reason;
use turnlog_host::Host;
use turnlog_host::server::HttpError;

pub(crate) fn routes(host: &Host) -> Router {
    let key_set = IdentityKey::of(host).map(|key| serde_json::json!(key.key_set()));
    let missing = || {
        Reason::SecretsUnavailable
            .because("the server signs nothing until its operator sets TURNLOG_SECRET_KEY")
    };

    let answer = async move || {
        Ok::<_, HttpError>(([(CACHE_CONTROL, "max-age=300")], Json(key_set.ok_or_else(missing)?)))
    };
    Router::new().route("/.well-known/jwks.json", get(answer))
}
