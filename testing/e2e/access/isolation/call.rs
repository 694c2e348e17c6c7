//! Making any case's call: a method by gRPC, with a message built from its descriptor, or a route by HTTP.

use std::sync::LazyLock;

use http::HeaderMap;
use http_body_util::BodyExt;
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};
use reqwest::RequestBuilder;
use serde_json::Value;
use tonic::Status;
use turnlog_testbed::Cluster;

use super::cases::Case;
use super::seed::Names;
use crate::harness::soon;

pub static DESCRIPTORS: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(turnlog_proto::DESCRIPTORS).unwrap());

#[derive(Debug)]
pub struct Reply {
    /// `ok`, or a reason.
    pub outcome: String,
    /// All that came back. Protobuf leaves strings as they are, so they can be looked for here.
    pub text: String,
}

pub struct Caller<'a> {
    cluster: &'a Cluster,
    http: reqwest::Client,
}

impl Caller<'_> {
    pub fn new(cluster: &Cluster) -> Caller<'_> {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).http2_prior_knowledge();
        Caller { cluster, http: http.build().unwrap() }
    }

    /// Calls whichever service has the method or route. An empty key sends no header.
    pub async fn call(&self, case: &Case, names: &Names, key: &str) -> Reply {
        self.call_then(case, names, key, async || ()).await
    }

    /// `nudge` runs once an endless stream has opened, so that it has something to send.
    pub async fn call_then(&self, case: &Case, names: &Names, key: &str, nudge: impl AsyncFn()) -> Reply {
        for url in [self.cluster.ingest_url(), self.cluster.projector_url()] {
            let request = self.request(url, case, names);
            let request = if key.is_empty() { request } else { request.bearer_auth(key) };

            let reply = soon(case.name, read(request, case.is_endless, &nudge)).await;
            if reply.outcome != "unknown_route" {
                return reply;
            }
        }
        panic!("no service has {}", case.name)
    }

    fn request(&self, url: &str, case: &Case, names: &Names) -> RequestBuilder {
        let body = names.fill(&case.body.to_string());
        if let Some((verb, route)) = case.name.split_once(' ') {
            let path = if case.path.is_empty() { route } else { case.path };
            let request = self.http.request(verb.parse().unwrap(), url.to_owned() + &names.fill(path));
            return if case.body.is_null() { request } else { request.body(body) };
        }

        let (service, method) = case.name.split_once('/').unwrap();
        let service = DESCRIPTORS.get_service_by_name(&format!("turnlog.v1.{service}")).unwrap();
        let input = service.methods().find(|known| known.name() == method).unwrap().input();
        let message = DynamicMessage::deserialize(input, &mut serde_json::Deserializer::from_str(&body));
        let message = message.unwrap_or_else(|error| panic!("{}: {error}", case.name)).encode_to_vec();

        let request = self.http.post(format!("{url}/turnlog.v1.{}", case.name));
        let framed = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
        request.header("content-type", "application/grpc").body(framed)
    }
}

async fn read(request: RequestBuilder, is_endless: bool, nudge: &impl AsyncFn()) -> Reply {
    let (head, mut body) = http::Response::from(request.send().await.unwrap()).into_parts();
    let mut failure = grpc_failure(&head.headers);

    let is_endless = is_endless && head.status == 200 && failure.is_none();
    if is_endless {
        nudge().await;
    }

    let mut text = String::new();
    while let Some(frame) = body.frame().await {
        match frame.unwrap().into_data() {
            Ok(bytes) => text += &String::from_utf8_lossy(&bytes),
            Err(trailers) => failure = trailers.trailers_ref().and_then(grpc_failure),
        }
        if is_endless {
            break;
        }
    }

    match failure {
        Some(error) => {
            Reply { outcome: error.reason().unwrap_or_default().into(), text: text + error.message() }
        }
        None if head.status.is_success() => Reply { outcome: "ok".into(), text },
        None => {
            let error: Value = serde_json::from_str(&text).unwrap();
            Reply {
                outcome: error["reason"].as_str().or(error["error"]["code"].as_str()).unwrap().into(),
                text,
            }
        }
    }
}

fn grpc_failure(headers: &HeaderMap) -> Option<turnlog_client::Error> {
    Status::from_header_map(headers).filter(|status| status.code() != tonic::Code::Ok).map(Into::into)
}
