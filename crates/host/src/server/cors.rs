//! Which web pages may call the API from a browser.

use std::time::Duration;

use http::header::{CONTENT_DISPOSITION, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderName, HeaderValue, Method, Uri};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

const ANY_ORIGIN: &str = "*";
const PREFLIGHT_LIFETIME: Duration = Duration::from_secs(3_600);
const EXPOSED: [HeaderName; 5] = [
    CONTENT_DISPOSITION,
    RETRY_AFTER,
    WWW_AUTHENTICATE,
    HeaderName::from_static("turnlog-next-page-token"),
    HeaderName::from_static("x-vercel-ai-ui-message-stream"),
];

/// The origins of those pages. With none, a browser lets no other origin read an answer.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Cors {
    /// The origins whose pages may call the API, as `https://app.example.com`, separated by commas, or *
    #[arg(long, env = "TURNLOG_CORS_ORIGINS", value_name = "ORIGINS")]
    #[arg(value_delimiter = ',', value_parser = origin)]
    cors_origins: Vec<HeaderValue>,
}

impl Cors {
    pub(crate) fn layer(&self) -> Option<CorsLayer> {
        let origins: Vec<_> = self.cors_origins.iter().filter(|origin| !origin.is_empty()).cloned().collect();
        let allowed = match origins.iter().any(|origin| origin == ANY_ORIGIN) {
            _ if origins.is_empty() => return None,
            true => AllowOrigin::any(),
            false => AllowOrigin::list(origins),
        };

        // No cookie means anything here, so credentials stay off, and no header gives a page more than its token.
        let layer = CorsLayer::new().allow_origin(allowed).allow_headers(AllowHeaders::mirror_request());
        Some(
            layer
                .allow_methods([Method::GET, Method::POST, Method::DELETE])
                .expose_headers(EXPOSED)
                .max_age(PREFLIGHT_LIFETIME),
        )
    }
}

/// An origin that a browser would never send would match nothing, in silence.
fn origin(text: &str) -> Result<HeaderValue, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let bare =
        text.parse::<Uri>().ok().and_then(|uri| Some(format!("{}://{}", uri.scheme()?, uri.authority()?)));

    let is_origin = bare.as_ref() == Some(&text) && !text.contains(['*', '@']);
    let value =
        HeaderValue::from_str(&text).ok().filter(|_| is_origin || text == ANY_ORIGIN || text.is_empty());
    value.ok_or("an origin is SCHEME://HOST or SCHEME://HOST:PORT, with no path, slash or wildcard")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_browser_sends_is_an_origin() {
        assert_eq!(origin(" https://App.example.com:8443").unwrap(), "https://app.example.com:8443");
        for wrong in ["app.example.com", "https://app.example.com/", "https://*.example.com", "null"] {
            assert!(origin(wrong).is_err(), "{wrong}");
        }
    }
}
