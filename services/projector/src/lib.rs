//! The projector serves all reads. It keeps the read models, answers queries, and serves live streams.

mod activity;
mod backlog;
mod batch;
mod browser;
mod checkpoints;
mod compute;
mod delivery;
mod fetch;
mod http;
mod indexer;
mod projected;
mod projection;
mod query;
mod rebuild;
mod service;
mod subscription;
mod sweep;
mod verify;
mod worker;

use turnlog_host::Host;
use turnlog_host::server::Api;
use turnlog_journal::Journal;
use turnlog_proto::v1::session_service_server::SessionServiceServer;

use crate::checkpoints::CutSessions;

/// What every handler has.
#[derive(Clone)]
struct Projector {
    host: Host,
    journal: Journal,
    cut_sessions: CutSessions,
}

/// Starts to keep the read models up to date, and gives the projector's service and routes.
pub async fn start(host: &Host, journal: &Journal) -> anyhow::Result<Api> {
    let projector =
        Projector { host: host.clone(), journal: journal.clone(), cut_sessions: CutSessions::default() };
    host.spawn(worker::run(projector.clone(), host.bus.commits_to_project().await?));
    host.spawn(checkpoints::run(projector.clone()));
    host.spawn(indexer::run(projector.clone()));
    host.spawn(rebuild::run(projector.clone()));

    let api = Api::default().grpc(SessionServiceServer::new(projector.clone()));
    Ok(api.http(http::routes(projector)).public(http::console::routes()))
}
