//! Calls by gRPC.

use futures::stream;
use tonic::{Code, Request};
use tonic_reflection::pb::{v1, v1alpha};
use turnlog_core::limits::REQUEST_BYTES;
use turnlog_proto::v1::admin_service_client::AdminServiceClient;
use turnlog_proto::v1::{AppendRequest, CreateTenantRequest, ImportRequest, PutBlobRequest};

use crate::fixture::{Fixture, STRANGER, reason};

#[tokio::test]
async fn a_message_may_be_as_large_as_the_limit_and_no_larger() {
    let server = Fixture::start().await;
    let mut client = server.client().await;
    let blob = |bytes| PutBlobRequest { content: vec![0; bytes].into() };
    let tag_and_length_bytes = 5;
    let fitting_bytes = REQUEST_BYTES.max - tag_and_length_bytes;

    let refusal = client.put_blob(blob(fitting_bytes + 1)).await.unwrap_err();
    let reply = client.put_blob(blob(fitting_bytes)).await.unwrap();

    assert_eq!(reason(&refusal), "limit_exceeded");
    assert!(refusal.message().contains(REQUEST_BYTES.name), "{refusal}");
    assert_eq!(reply.into_inner().size_bytes, fitting_bytes as u64);
}

#[tokio::test]
async fn a_stream_delivers_what_came_before_an_oversize_message() {
    let server = Fixture::start().await;
    let chunks = [1, 2, REQUEST_BYTES.max]
        .map(|bytes| ImportRequest { data: vec![0; bytes].into(), ..Default::default() });

    let mut replies = server.client().await.import(stream::iter(chunks)).await.unwrap().into_inner();

    assert!(replies.message().await.unwrap().is_some());
    assert!(replies.message().await.unwrap().is_some());
    assert_eq!(reason(&replies.message().await.unwrap_err()), "limit_exceeded");
}

#[tokio::test]
async fn the_guard_and_an_unknown_method_answer_in_grpc() {
    let server = Fixture::start().await;
    let mut request = Request::new(AppendRequest::default());
    request.metadata_mut().insert(STRANGER, 1.into());

    let refused = server.client().await.append(request).await.unwrap_err();
    let mut admin = AdminServiceClient::new(server.channel().await);
    let unknown = admin.create_tenant(CreateTenantRequest::default()).await.unwrap_err();

    assert_eq!((refused.code(), reason(&refused)), (Code::Unauthenticated, "invalid_key".into()));
    assert_eq!((unknown.code(), reason(&unknown)), (Code::Unimplemented, "unknown_route".into()));
}

macro_rules! listed_services {
    ($version:ident, $server:expr) => {{
        use $version::server_reflection_client::ServerReflectionClient;
        use $version::server_reflection_request::MessageRequest;
        use $version::server_reflection_response::MessageResponse;

        let message_request = Some(MessageRequest::ListServices(String::new()));
        let mut request = Request::new(stream::iter([$version::ServerReflectionRequest {
            message_request,
            host: String::new(),
        }]));
        request.metadata_mut().insert(STRANGER, 1.into());

        let mut client = ServerReflectionClient::new($server.channel().await);
        let mut replies = client.server_reflection_info(request).await.unwrap().into_inner();
        match replies.message().await.unwrap().unwrap().message_response {
            Some(MessageResponse::ListServicesResponse(list)) => {
                list.service.into_iter().map(|service| service.name).collect::<Vec<_>>()
            }
            other => panic!("{other:?}"),
        }
    }};
}

#[tokio::test]
async fn reflection_lists_only_what_is_served_and_needs_no_key() {
    let server = Fixture::start().await;
    let served = [
        "turnlog.v1.IngestService",
        "grpc.health.v1.Health",
        "grpc.reflection.v1.ServerReflection",
        "grpc.reflection.v1alpha.ServerReflection",
    ];

    assert_eq!(listed_services!(v1, server), served);
    assert_eq!(listed_services!(v1alpha, server), served);
}
