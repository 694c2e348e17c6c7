//! Errors in OpenAI's shape, on the paths that its SDKs call, whether a handler, the guard or the router refuses.

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use http::StatusCode;
use http::header::CONTENT_LENGTH;
use serde_json::{Value, json};
use tonic::Status;

use super::refusal_reason;

/// The last two are not served, and an SDK should be able to say so.
const PATHS: [&str; 5] = ["/v1/responses", "/v1/conversations", "/v1/models", "/v1/chat/", "/v1/files"];

pub(super) async fn reshape(request: Request, next: Next) -> Response {
    let is_openai = PATHS.iter().any(|path| request.uri().path().starts_with(path));
    let response = next.run(request).await;
    let Some(status) = response.extensions().get::<Status>().filter(|_| is_openai) else { return response };

    let error =
        openai_error(response.status(), &refusal_reason(&response).unwrap_or_default(), status.message());
    let (mut head, _) = response.into_parts();
    head.headers.remove(CONTENT_LENGTH);
    Response::from_parts(head, format!("{}\n", json!({ "error": error })).into())
}

/// The `error` of a body. A message that is about one parameter begins with its name in backticks.
pub fn openai_error(status: StatusCode, reason: &str, message: &str) -> Value {
    let kind = match status.as_u16() {
        401 => "authentication_error",
        403 => "permission_error",
        429 => "rate_limit_error",
        424 | 500.. => "server_error",
        _ => "invalid_request_error",
    };
    let param = message.strip_prefix('`').and_then(|rest| rest.split_once('`')).map(|(param, _)| param);
    json!({"message": message, "type": kind, "param": param, "code": reason})
}
