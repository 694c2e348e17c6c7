//! Calls by JSON, and plain HTTP routes.

use bytes::Bytes;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use turnlog_core::limits::REQUEST_BYTES;

use crate::fixture::{Fixture, STRANGER, answer};

#[tokio::test]
async fn a_unary_method_takes_json_by_any_usual_content_type() {
    let server = Fixture::start().await;

    for content_type in
        ["application/json", "Application/JSON; charset=utf-8", "application/x-www-form-urlencoded"]
    {
        let request = server.post("PutBlob", r#"{"content": "aGk="}"#).header("content-type", content_type);
        assert_eq!(answer(request).await, (200, json!({"sizeBytes": "2"})));
    }
    assert_eq!(answer(server.post("ReleaseLease", "")).await, (200, json!({})));
}

#[tokio::test]
async fn text_is_mended_and_arrives_with_what_the_guard_added() {
    let server = Fixture::start().await;
    let utf16 = "\u{feff}{\"sessionId\": \"é\"}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let long = "x".repeat(1 << 20);
    let cases: [(Vec<u8>, &str); 5] = [
        (b"\xef\xbb\xbf{\"session_id\": \"a\\u0000\"}".into(), "a\0"),
        (br#"{"sessionId": "a\ud83d"}"#.into(), "a\u{fffd}"),
        (b"{\"sessionId\": \"a\xff\"}".into(), "a\u{fffd}"),
        (utf16, "é"),
        (json!({"sessionId": long}).to_string().into(), &long),
    ];

    for (body, session_id) in cases {
        let (_, reply) = answer(server.post("Append", body)).await;
        assert_eq!(
            [&reply["receipts"][0]["message"], &reply["receipts"][1]["message"]],
            ["acme", session_id]
        );
    }
}

#[tokio::test]
async fn bad_json_is_refused_with_its_line_and_column() {
    let server = Fixture::start().await;
    let long_name = format!("{{\"{}\": 1}}", "x".repeat(5_000));
    let cases = [
        ("{\n  \"sessionId\": }", "line 2 column 16: expected value"),
        ("{\"sesion\": 1}", "line 1 column 9: unrecognized field name 'sesion'"),
        ("{} {}", "line 1 column 4: trailing characters"),
        (&long_name, "line 1 column 5003: unrecognized field"),
    ];

    for (body, expected) in cases {
        let (status, error) = answer(server.post("Append", body.to_owned())).await;
        assert_eq!((status, &error["reason"]), (400, &json!("invalid_json")));
        assert!(error["message"].as_str().unwrap().contains(expected), "{error}");
    }
}

#[tokio::test]
async fn a_status_becomes_connects_error_with_its_metadata_as_headers() {
    let server = Fixture::start().await;

    let response = server.post("AcquireLease", "{}").send().await.unwrap();

    assert_eq!(response.status(), 409);
    assert_eq!(response.headers()["retry-after"], "2");
    assert_eq!(
        response.json::<serde_json::Value>().await.unwrap(),
        json!({
            "code": "aborted",
            "reason": "lease_held",
            "message": "held by “other”",
            "details": [{
                "type": "google.rpc.ErrorInfo",
                "value": "CgpsZWFzZV9oZWxkEgd0dXJubG9nGg8KBmhvbGRlchIFb3RoZXI",
                "debug": {"reason": "lease_held", "domain": "turnlog", "metadata": {"holder": "other"}},
            }],
        })
    );
}

#[tokio::test]
async fn a_plain_route_adds_its_own_fields_to_an_error() {
    let server = Fixture::start().await;

    let (status, error) = answer(server.get("/v1/things/1")).await;

    assert_eq!((status, &error["reason"], &error["storedCount"]), (409, &json!("already_exists"), &json!(3)));
}

#[tokio::test]
async fn a_call_in_the_wrong_form_is_told_why() {
    let server = Fixture::start().await;
    let append = || server.post("Append", "{}");
    let cases = [
        (server.post("Import", "{}"), 415, "call it by gRPC"),
        (append().header("content-type", "application/grpc-web"), 415, "is application/grpc-web"),
        (append().header("content-encoding", "gzip"), 415, "uncompressed"),
        (server.get("/turnlog.v1.IngestService/Append"), 405, "does not take GET"),
        (server.post("../healthz", ""), 405, "does not take POST"),
        (server.post("../v1/things/1", ""), 405, "does not take POST"),
        (server.post("Apend", "{}"), 404, "/turnlog.v1.IngestService/Apend"),
        (server.post("../turnlog.v1.AdminService/CreateTenant", "{}"), 404, "no method or route"),
        (server.get("/"), 404, "no method or route"),
        (server.post("Append", "{broken").header(STRANGER, "1"), 401, "who are you?"),
        (server.get("/v1/things/1").header(STRANGER, "1"), 401, "who are you?"),
    ];

    for (request, expected_status, expected) in cases {
        let (status, error) = answer(request).await;
        assert_eq!(status, expected_status, "{error}");
        assert!(error["message"].as_str().unwrap().contains(expected), "{error}");
    }
}

#[tokio::test]
async fn an_oversize_body_of_unknown_length_is_refused_by_the_limits_name() {
    let server = Fixture::start().await;
    let chunks = vec![Bytes::from(vec![b' '; 1 << 20]); (REQUEST_BYTES.max >> 20) + 1];
    let body = reqwest::Body::wrap_stream(futures::stream::iter(chunks.into_iter().map(anyhow::Ok)));

    let (status, error) = answer(server.post("Append", body)).await;

    assert_eq!((status, &error["reason"]), (400, &json!("limit_exceeded")));
    assert!(error["message"].as_str().unwrap().contains(REQUEST_BYTES.name), "{error}");
}

#[tokio::test]
async fn a_client_that_sends_all_before_it_reads_still_hears_the_refusal() {
    let server = Fixture::start().await;
    let body = vec![b' '; REQUEST_BYTES.max + 1];
    let head = format!(
        "POST /turnlog.v1.IngestService/Append HTTP/1.1\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );

    let mut socket = tokio::net::TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    socket.write_all(&[head.as_bytes(), &body].concat()).await.unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).await.unwrap();

    assert!(response.contains(REQUEST_BYTES.name), "{response}");
}
