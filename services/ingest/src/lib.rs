//! Ingest takes all writes. It authenticates, applies limits, adapts foreign streams, and forwards
//! commands to the reducer. It decides nothing about a session itself.

mod admin;
mod agents;
mod append;
mod archive;
mod audit;
mod blob_move;
mod browser;
mod budgets;
mod control;
mod deletion;
mod end_users;
mod fork;
mod front_end;
mod http;
mod import;
mod key_set;
mod keys;
mod message;
mod notes;
mod openai;
mod quotas;
mod redaction;
mod remarks;
mod secrets;
mod service;
mod sign_in;
mod stream;
mod tenants;
mod transcripts;
mod webhooks;
mod worker;

use turnlog_host::Host;
use turnlog_host::server::Api;
use turnlog_journal::Journal;
use turnlog_proto::v1::admin_service_server::AdminServiceServer;
use turnlog_proto::v1::control_service_server::ControlServiceServer;
use turnlog_proto::v1::ingest_service_server::IngestServiceServer;
use turnlog_proto::v1::worker_service_server::WorkerServiceServer;
use turnlog_quotas::{Budgets, MemoryBudget};
use uuid::Uuid;

const RETRY_MEMORY_BYTES: usize = 16 << 20;

/// What every handler has.
#[derive(Clone)]
struct Ingest {
    host: Host,
    journal: Journal,
    /// The memory for comparing retries with the log.
    retries: MemoryBudget,
    budgets: Budgets,
}

/// Gives the services and routes of ingest.
pub fn start(host: &Host, journal: &Journal) -> Api {
    let ingest = Ingest {
        host: host.clone(),
        journal: journal.clone(),
        retries: MemoryBudget::new(RETRY_MEMORY_BYTES),
        budgets: Budgets::new(host.store.clone()),
    };

    Api::default()
        .grpc(IngestServiceServer::new(ingest.clone()))
        .json_shortcut("/turnlog.v1.IngestService/Append", append::deltas_as_json(ingest.clone()))
        .grpc(ControlServiceServer::new(ingest.clone()))
        .grpc(WorkerServiceServer::new(ingest.clone()))
        .grpc(AdminServiceServer::new(ingest.clone()))
        .http(front_end::routes(ingest.clone()))
        .http(openai::routes(ingest.clone()))
        .http(http::routes(ingest))
        .public(key_set::routes(host))
}

/// Gives a command a retry key if its caller gave none, since we may have to send it twice ourselves.
fn ensure_key(key: &mut String) {
    if key.is_empty() {
        *key = Uuid::new_v4().to_string();
    }
}
