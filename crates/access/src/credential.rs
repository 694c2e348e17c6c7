//! Reading what a request says of who sends it. No fault here quotes a key or a token.

use http::header::AUTHORIZATION;
use http::uri::PathAndQuery;
use http::{HeaderMap, Uri};
use percent_encoding::percent_decode;
use turnlog_core::{Fault, Reason, check_id};

use crate::policy::RouteRule;

/// The name of the tenant that the operator or a signed-in person acts in, percent-encoded.
const TENANT_HEADER: &str = "turnlog-tenant";
pub(crate) const TOKEN_PREFIX: &str = "tlt_";
const TOKEN_PARAMETER: &str = "access_token=";

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| key.trim())
}

/// Every JWT begins with `{"`, in base64url.
pub(crate) fn is_jwt(secret: &str) -> bool {
    secret.starts_with("eyJ")
}

pub(crate) fn named_tenant(headers: &HeaderMap) -> Result<Option<String>, Fault> {
    let Some(value) = headers.get(TENANT_HEADER) else { return Ok(None) };
    let name = percent_decode(value.as_bytes()).decode_utf8_lossy();
    check_id(TENANT_HEADER, &name)?;
    Ok(Some(name.into_owned()))
}

/// Takes a token out of the query, so that nothing further in can see it, quote it or log it.
pub(crate) fn take_query_token(uri: &mut Uri, rule: &RouteRule) -> Result<Option<String>, Fault> {
    let Some(query) = uri.query().filter(|query| query.contains(TOKEN_PARAMETER)) else { return Ok(None) };
    let (tokens, rest): (Vec<&str>, _) = query.split('&').partition(|pair| pair.starts_with(TOKEN_PARAMETER));

    let token = match tokens.as_slice() {
        [] => return Ok(None),
        [pair] if rule.takes_token_in_query => pair[TOKEN_PARAMETER.len()..].to_owned(),
        _ => return Err(refusal("only a stream or a blob takes an access_token in its query, and only one")),
    };
    if !token.starts_with(TOKEN_PREFIX) {
        return Err(refusal("a query may hold a browser token, but never a key, since URLs get logged"));
    }

    let stripped = PathAndQuery::try_from(format!("{}?{}", uri.path(), rest.join("&")));
    *uri = stripped.map_err(|_| Reason::InvalidRequest.because("the query is malformed"))?.into();
    Ok(Some(token))
}

fn refusal(cause: &str) -> Fault {
    Reason::InvalidKey.because(format!("{cause}; send `authorization: Bearer KEY`"))
}
