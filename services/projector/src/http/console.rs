//! The web console's files, which are built into the program. It is an ordinary client of the public API.

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use rust_embed::Embed;
use turnlog_core::Reason;
use turnlog_host::server::HttpError;

#[derive(Embed)]
#[folder = "console"]
struct Files;

/// What is served, by extension. The folder's other files are for the type checker.
const MEDIA_TYPES: [(&str, &str); 5] = [
    (".html", "text/html; charset=utf-8"),
    (".js", "text/javascript; charset=utf-8"),
    (".css", "text/css; charset=utf-8"),
    (".svg", "image/svg+xml"),
    (".txt", "text/plain; charset=utf-8"),
];

/// The page holds a key and shows untrusted text. So only its own files run, no string can become markup, and
/// nothing is sent to another host.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(header::HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    // A browser revalidates its copy each time, so an upgrade shows at the next load.
    (header::CACHE_CONTROL, "no-cache"),
];

pub(crate) fn routes() -> Router {
    Router::new().route("/", get(file)).route("/console/{*name}", get(file))
}

async fn file(uri: Uri, request: HeaderMap) -> Result<Response, HttpError> {
    // An identity provider sends a person back to `/console/sign-in/TENANT`, which is the page too.
    let name = uri.path().strip_prefix("/console/").filter(|name| !name.starts_with("sign-in/"));
    let name = name.unwrap_or("index.html");
    let media_type = MEDIA_TYPES.iter().find(|(extension, _)| name.ends_with(extension));
    let Some((file, &(_, media_type))) = Files::get(name).zip(media_type) else {
        return Err(Reason::NotFound.because(format!("the console has no file {name}")).into());
    };

    let tag = format!("\"{}\"", hex::encode(&file.metadata.sha256_hash()[..16]));
    let response = if is_held(&request, &tag) {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        ([(header::CONTENT_TYPE, media_type)], file.data).into_response()
    };
    Ok((HEADERS, [(header::ETAG, tag)], response).into_response())
}

/// Whether the browser has this version. A proxy that compresses marks the tag as weak, which still counts.
fn is_held(request: &HeaderMap, tag: &str) -> bool {
    let held = request.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok()).unwrap_or_default();
    held.split(',').any(|held| held.trim().trim_start_matches("W/") == tag)
}
