//! `turnlog serve`: one service, as a process of its own.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use turnlog_agent_runner::Settings as RunnerSettings;
use turnlog_command_line::{output, shutdown};
use turnlog_host::server::Api;
use turnlog_host::{Host, Settings, telemetry};
use turnlog_journal::Journal;

const EXAMPLES: &str = "\
Examples:
  export DATABASE_URL=postgres://turnlog@localhost/turnlog NATS_URL=nats://localhost:4222
  TURNLOG_ADMIN_KEY=$(cat admin.key) turnlog serve ingest --listen 0.0.0.0:7421
  turnlog serve reducer
  turnlog serve projector --listen 0.0.0.0:7422
  turnlog serve agent-runner --workspace-dir /var/lib/turnlog/workspaces

Traces and metrics go where the standard OTEL_* variables say.";

/// Run one service. Any number of each may run at once
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Serve {
    /// The service to run
    service: Service,

    /// Where to serve gRPC, HTTP, health and metrics [default: 127.0.0.1 and the service's own port]
    #[arg(long, env = "TURNLOG_LISTEN", value_name = "ADDR")]
    listen: Option<String>,

    #[command(flatten)]
    settings: Settings,

    #[command(flatten)]
    runner: RunnerSettings,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Service {
    /// Takes writes (port 7421)
    Ingest,
    /// Decides commands and commits the log (port 7423)
    Reducer,
    /// Serves reads (port 7422)
    Projector,
    /// Does the work of agents that have a provider (port 7424)
    AgentRunner,
}

impl Service {
    fn name_and_port(self) -> (&'static str, u16) {
        match self {
            Service::Ingest => ("ingest", 7421),
            Service::Projector => ("projector", 7422),
            Service::Reducer => ("reducer", 7423),
            Service::AgentRunner => ("agent-runner", 7424),
        }
    }

    async fn start(self, host: &Host, journal: &Journal, runner: &RunnerSettings) -> Result<Api> {
        match self {
            Service::Ingest => Ok(turnlog_ingest::start(host, journal)),
            Service::Reducer => turnlog_reducer::start(host, journal).await,
            Service::Projector => turnlog_projector::start(host, journal).await,
            Service::AgentRunner => turnlog_agent_runner::start(host, journal, runner).await,
        }
    }
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let (name, port) = self.service.name_and_port();
        let telemetry = telemetry::init(name)?;
        let draining = shutdown::on_signal();

        let (listener, address) = listen(&self.listen.unwrap_or_else(|| format!("127.0.0.1:{port}"))).await?;
        let host = Host::start(self.settings, draining).await?;
        let api = start(&[self.service], &host, &self.runner).await?;

        output::line(format!("listening on {}://{address}", host.scheme()))?;
        let served = turnlog_access::serve(host, listener, api).await;
        telemetry.shutdown().await;
        served
    }
}

pub async fn listen(address: &str) -> Result<(TcpListener, SocketAddr)> {
    let bound = TcpListener::bind(address).await;
    let listener =
        bound.with_context(|| format!("cannot listen on {address} (--listen names another address)"))?;
    let address = listener.local_addr()?;
    Ok((listener, address))
}

/// Starts these services on one host, and gives all that they serve.
pub async fn start(services: &[Service], host: &Host, runner: &RunnerSettings) -> Result<Api> {
    let journal = Journal::start(host).await?;

    let mut api = Api::default();
    for service in services {
        api = api.merge(service.start(host, &journal, runner).await?);
    }
    Ok(api)
}
