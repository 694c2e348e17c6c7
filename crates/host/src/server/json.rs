//! The JSON form of a unary method, by the Connect protocol.
//!
//! The body becomes a gRPC call to the same service, so a method behaves alike in both forms.

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::header::{ALLOW, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use http_body_util::BodyExt;
use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor, MethodDescriptor};
use tonic::{Code, Status};
use tower::ServiceExt;
use turnlog_core::limits::Limit;
use turnlog_core::{Fault, Reason};

use super::HttpError;
use super::grpc::{PREFIX_BYTES, media_type};
use super::method::Served;
use super::upload::{INLINE_BYTES, Upload, convert};

/// JSON itself, and what `curl -d`, `fetch` and bare HTTP libraries send when they are told no type.
const JSON_TYPES: [&str; 4] = ["application/json", "application/x-www-form-urlencoded", "text/plain", ""];
/// How many times its encoded size a reply takes while it becomes JSON.
const REPLY_COPIES: usize = 8;

pub(super) async fn call(
    Served { method, grpc, shortcut }: &Served,
    request: Request,
    mut upload: Upload,
    limit: Limit,
) -> Result<Response, HttpError> {
    if request.method() != Method::POST {
        return Ok(([(ALLOW, "POST")], super::wrong_method(request).await).into_response());
    }
    check_form(method, &request)?;

    let (mut head, _) = request.into_parts();
    let (body, input) = (upload.json(limit).await?, method.input());
    if body.len() <= INLINE_BYTES
        && let Some(answer) = shortcut.as_ref().and_then(|shortcut| shortcut(&head.extensions, &body))
    {
        return Ok(json_response(answer.await?));
    }
    let message = convert(body.len(), move || to_grpc(input, &body)).await?;

    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    head.headers.remove(CONTENT_LENGTH);
    head.headers.remove("grpc-accept-encoding");
    let Ok(response) = grpc.clone().oneshot(Request::from_parts(head, Body::from(message))).await;

    let (reply, output) = (read_reply(response).await?, method.output());
    upload.memory.set(REPLY_COPIES * reply.len());
    Ok(json_response(convert(reply.len(), move || to_json(output, reply)).await?))
}

fn json_response(json: Vec<u8>) -> Response {
    ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], Body::from(json)).into_response()
}

fn check_form(method: &MethodDescriptor, request: &Request) -> Result<(), HttpError> {
    let unsupported = |message: String| {
        Err(HttpError::from(Reason::InvalidRequest.because(message))
            .with_status(StatusCode::UNSUPPORTED_MEDIA_TYPE))
    };

    if method.is_client_streaming() || method.is_server_streaming() {
        return unsupported(format!(
            "{} streams, so it has no JSON form: call it by gRPC",
            method.full_name()
        ));
    }

    let given = media_type(request.headers());
    if !JSON_TYPES.iter().any(|known| known.eq_ignore_ascii_case(given)) {
        return unsupported(format!(
            "the content type is {given}: send application/json or application/grpc"
        ));
    }

    match request.headers().get(CONTENT_ENCODING) {
        Some(encoding) if encoding != "identity" => {
            unsupported(format!("the content encoding is {encoding:?}: send the body uncompressed"))
        }
        _ => Ok(()),
    }
}

fn to_grpc(input: MessageDescriptor, json: &str) -> Result<Vec<u8>, Fault> {
    let mut reader = serde_json::Deserializer::from_str(if json.trim().is_empty() { "{}" } else { json });
    let message = DynamicMessage::deserialize(input.clone(), &mut reader)
        .and_then(|message| reader.end().map(|()| message))
        .map_err(|error| invalid_json(&input, &error))?;

    let length = u32::try_from(message.encoded_len()).map_err(internal)?;
    let mut framed = [&[0][..], &length.to_be_bytes()].concat();
    message.encode(&mut framed).map_err(internal)?;
    Ok(framed)
}

/// The position comes first, since a message that quotes a long value is cut short.
fn invalid_json(input: &MessageDescriptor, error: &serde_json::Error) -> Fault {
    let position = format!(" at line {} column {}", error.line(), error.column());
    let cause = error.to_string();
    let cause = cause.strip_suffix(&position).unwrap_or(&cause);
    Reason::InvalidJson.because(format!("the body is not a valid {}{position}: {cause}", input.name()))
}

async fn read_reply(response: Response<tonic::body::Body>) -> Result<Bytes, Status> {
    let (head, body) = response.into_parts();
    let body = body.collect().await?;

    // A call that fails before its first message has its status in the headers.
    match Status::from_header_map(body.trailers().unwrap_or(&head.headers)) {
        Some(status) if status.code() != Code::Ok => Err(status),
        _ => Ok(body.to_bytes()),
    }
}

fn to_json(output: MessageDescriptor, reply: Bytes) -> Result<Vec<u8>, Fault> {
    let encoded = reply.get(PREFIX_BYTES..).ok_or_else(|| internal("the method gave no reply"))?;
    let message = DynamicMessage::decode(output, encoded).map_err(internal)?;

    let mut json = serde_json::to_vec(&message).map_err(internal)?;
    json.push(b'\n');
    Ok(json)
}

pub(super) fn internal(error: impl std::fmt::Display) -> Fault {
    tracing::error!(%error, "a call could not be converted between JSON and gRPC");
    Reason::Internal.because("the call could not be converted between JSON and gRPC")
}
