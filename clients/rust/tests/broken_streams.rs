//! What the client does when a stream breaks, which a real server cannot be made to do on cue.
#![cfg(test)]

use std::io;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::routing::{get, post};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, future, stream};
use http::StatusCode;
use tokio::io::AsyncRead;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::mpsc;
use tokio_util::io::StreamReader;
use tokio_util::sync::CancellationToken;
use turnlog_client::{Client, ImportOptions};

async fn serve(router: Router) -> Client {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    Client::builder(url, "key").build().unwrap()
}

/// Takes an import, cancels `begun`, and tells whether the request's body ended cleanly.
async fn serve_import(begun: CancellationToken) -> (Client, mpsc::Receiver<bool>) {
    let (report, endings) = mpsc::channel(1);
    let import = async move |request: Request| {
        begun.cancel();
        // A task of its own, since a reset drops the handler.
        let read = async move { report.send(to_bytes(request.into_body(), usize::MAX).await.is_ok()).await };
        tokio::spawn(read).await.unwrap().unwrap();
    };
    (serve(Router::new().route("/turnlog.v1.IngestService/Import", post(import))).await, endings)
}

/// A line, and once `cue` is canceled, an error.
fn breaking(cue: CancellationToken) -> impl futures::Stream<Item = io::Result<Bytes>> {
    let error = async move {
        cue.cancelled().await;
        Err(io::Error::other("the disk is gone"))
    };
    stream::once(future::ok(Bytes::from("{}\n"))).chain(stream::once(error))
}

async fn import_error(client: &Client, input: impl AsyncRead + Send + 'static) -> String {
    client.import(input, ImportOptions::default()).try_collect::<Vec<_>>().await.unwrap_err().to_string()
}

#[tokio::test]
async fn a_read_error_is_a_clean_end_to_neither_the_caller_nor_the_server() {
    let begun = CancellationToken::new();
    let (client, mut ended_cleanly) = serve_import(begun.clone()).await;

    let error = import_error(&client, StreamReader::new(breaking(begun))).await;
    assert_eq!(error, "cannot read the input: the disk is gone");
    assert_eq!(ended_cleanly.recv().await, Some(false));

    // This server sends no summary, so the call fails even though the input is whole.
    import_error(&client, &b"{}\n"[..]).await;
    assert_eq!(ended_cleanly.recv().await, Some(true));
}

#[tokio::test]
async fn dropping_an_import_of_a_silent_input_breaks_off_its_request() {
    let begun = CancellationToken::new();
    let (client, mut ended_cleanly) = serve_import(begun.clone()).await;

    let silent = StreamReader::new(stream::pending::<io::Result<Bytes>>());
    client.import(silent, ImportOptions::default()).take_until(begun.cancelled()).count().await;

    assert_eq!(ended_cleanly.recv().await, Some(false));
}

#[tokio::test]
async fn an_export_that_is_cut_short_is_an_error() {
    let cut = CancellationToken::new();
    let cue = cut.clone();
    let export = async move || Body::from_stream(breaking(cue));
    let client = serve(Router::new().route("/v1/sessions/s/export", get(export))).await;

    let mut chunks = client.export("s", "events");
    assert_eq!(chunks.try_next().await.unwrap().unwrap(), "{}\n");
    cut.cancel();

    let error = chunks.try_next().await.unwrap_err();
    assert!(error.message().starts_with("the export was cut short"), "{error}");
}

#[tokio::test]
async fn an_export_waits_out_an_outage() {
    let refused = CancellationToken::new();
    let export = async move || {
        let status = if refused.is_cancelled() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
        refused.cancel();
        (status, "whole")
    };
    let client = serve(Router::new().fallback(export)).await;

    assert_eq!(client.export("s", "events").try_collect::<Vec<_>>().await.unwrap(), ["whole"]);
}

#[tokio::test]
async fn a_session_id_stays_one_segment_of_the_path() {
    let echo = async |uri: http::Uri| uri.path_and_query().unwrap().to_string();
    let client = serve(Router::new().fallback(echo)).await;

    for (session_id, segment) in [("..", "%2E%2E"), ("a/b?c#d é", "a%2Fb%3Fc%23d%20%C3%A9")] {
        let echoed: Vec<Bytes> = client.export(session_id, "a&b").try_collect().await.unwrap();
        assert_eq!(echoed.concat(), format!("/v1/sessions/{segment}/export?format=a%26b").as_bytes());
    }
}

#[tokio::test]
async fn an_unreachable_server_is_named() {
    // A port that is bound, so that nobody else has it, and does not listen.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let client = Client::builder(&url, "key").retry_for(Duration::ZERO).build().unwrap();

    let error = client.subscribe("s", 0).try_next().await.unwrap_err();
    assert!(error.is_unavailable());
    assert!(error.to_string().starts_with(&format!("cannot reach {url}: Connection refused")), "{error}");
}

#[tokio::test]
async fn an_address_that_is_no_origin_is_refused() {
    for url in ["", "localhost:8080", "ftp://localhost", "http://localhost/api"] {
        let error = Client::builder(url, "key").build().unwrap_err();
        assert!(error.message().contains("is not an address like"), "{error}");
    }
}
