//! What a service offers on its port.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;

use anyhow::Context;
use axum::Router;
use axum::extract::Request;
use axum::response::Response;
use http::{Extensions, Method};
use prost_reflect::{DescriptorPool, MethodDescriptor};
use serde::Serialize;
use tonic::Status;
use tonic::body::Body;
use tonic::server::NamedService;
use tower::Service;
use tower::util::BoxCloneSyncService;
use turnlog_core::limits;
use turnlog_proto::v1;

use super::grpc::Grpc;
use super::method::Served;
use super::shortcut::{self, Shortcut};
use super::{Routes, descriptors, method};

/// A generated server of the contract.
pub trait GrpcService:
    NamedService
    + Service<Request, Response = Response<Body>, Error = Infallible, Future: Send + 'static>
    + Clone
    + Send
    + Sync
    + 'static
{
    /// Replaces tonic's limit on a message, which generated servers offer through no common trait.
    fn with_message_limit(self, bytes: usize) -> Self;
}

macro_rules! grpc_services {
    ($($module:ident::{$service:ident, $server:ident},)+) => {$(
        impl<T: v1::$module::$service> GrpcService for v1::$module::$server<T> {
            fn with_message_limit(self, bytes: usize) -> Self {
                self.max_decoding_message_size(bytes)
            }
        }
    )+};
}

grpc_services! {
    admin_service_server::{AdminService, AdminServiceServer},
    control_service_server::{ControlService, ControlServiceServer},
    ingest_service_server::{IngestService, IngestServiceServer},
    session_service_server::{SessionService, SessionServiceServer},
    worker_service_server::{WorkerService, WorkerServiceServer},
}

/// gRPC services and plain HTTP routes, to be served on one port.
#[derive(Default)]
#[must_use]
pub struct Api {
    grpc: Vec<(&'static str, Grpc)>,
    shortcuts: HashMap<&'static str, Shortcut>,
    http: Routes,
    pub(super) public: Router,
}

impl Api {
    /// Adds a gRPC service, which takes messages up to [`limits::REQUEST_BYTES`].
    pub fn grpc(self, service: impl GrpcService) -> Api {
        self.grpc_as_is(service.with_message_limit(limits::REQUEST_BYTES.max))
    }

    pub(super) fn grpc_as_is<S>(mut self, service: S) -> Api
    where
        S: Service<Request, Response = Response<Body>, Error = Infallible, Future: Send + 'static>,
        S: NamedService + Clone + Send + Sync + 'static,
    {
        self.grpc.push((S::NAME, BoxCloneSyncService::new(service)));
        self
    }

    /// Has `handle` answer those JSON bodies of the method at `path` that it will, with no gRPC call in between.
    pub fn json_shortcut<
        Reply: Serialize,
        Answer: Future<Output = Result<Reply, Status>> + Send + 'static,
    >(
        mut self,
        path: &'static str,
        handle: impl Fn(&Extensions, &str) -> Option<Answer> + Send + Sync + 'static,
    ) -> Api {
        self.shortcuts.insert(path, shortcut::of(handle));
        self
    }

    /// Adds plain HTTP routes.
    pub fn http(mut self, routes: Routes) -> Api {
        self.http.router = self.http.router.merge(routes.router);
        self.http.endpoints.extend(routes.endpoints);
        self
    }

    /// Adds routes that anyone may call, with no key and no span. They must hold nothing of any tenant's.
    pub fn public(mut self, routes: Router) -> Api {
        self.public = self.public.merge(routes);
        self
    }

    /// Adds all that `other` offers.
    pub fn merge(mut self, other: Api) -> Api {
        self.grpc.extend(other.grpc);
        self.shortcuts.extend(other.shortcuts);
        self.http(other.http).public(other.public)
    }

    pub(super) fn service_names(&self) -> Vec<&'static str> {
        self.grpc.iter().map(|(name, _)| *name).collect()
    }

    /// The verb and the path of every method and route that takes a key.
    pub fn endpoints(&self) -> anyhow::Result<Vec<(Method, String)>> {
        let methods = self.methods(&descriptors()?)?.into_iter().map(|(path, ..)| (Method::POST, path));
        Ok(methods.chain(self.http.endpoints.clone()).collect())
    }

    /// Gives each method a route of its own, so that an unknown one is refused like any unknown path.
    pub(super) fn into_router(self, descriptors: &DescriptorPool) -> anyhow::Result<Router> {
        let methods = self.methods(descriptors)?;
        let mut router = self.http.router;

        for (path, method, grpc) in methods {
            let served = Arc::new(Served { method, grpc, shortcut: self.shortcuts.get(&*path).cloned() });
            let call = move |request| method::call(Arc::clone(&served), request);
            router = router.route_service(&path, tower::service_fn(call));
        }
        Ok(router)
    }

    fn methods(&self, descriptors: &DescriptorPool) -> anyhow::Result<Vec<(String, MethodDescriptor, Grpc)>> {
        let mut methods = Vec::new();

        for (name, grpc) in &self.grpc {
            let service =
                descriptors.get_service_by_name(name).with_context(|| format!("{name} has no descriptor"))?;
            for method in service.methods() {
                methods.push((format!("/{name}/{}", method.name()), method, grpc.clone()));
            }
        }
        Ok(methods)
    }
}
