//! One process's connections and background work, from start to drained.

use std::time::Duration;

use anyhow::Context;
use axum::Router;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use turnlog_bus::Bus;
use turnlog_quotas::MemoryBudget;
use turnlog_store::{Bucket, Store};

use crate::Settings;
use crate::server::{self, Api, Port};
use crate::telemetry::instruments::{KeyValue, gauge};

const PROBE_INTERVAL: Duration = Duration::from_millis(500);
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
/// Seldom, since each request is paid for.
const BUCKET_PROBE_INTERVAL: Duration = Duration::from_secs(15);
const REACHABLE: &str = "Whether NATS or the blob store answers this process, or Postgres takes its writes.";
/// How long background work may take to finish once the calls have.
const FINISH_LIMIT: Duration = Duration::from_secs(10);

/// What the services in a process share.
///
/// It shuts down in two steps. While `draining`, streams end and calls finish. Only then is it `stopped`,
/// since those calls may need the background work.
#[derive(Clone)]
pub struct Host {
    /// The settings that it started with.
    pub settings: Settings,
    /// Postgres.
    pub store: Store,
    /// NATS.
    pub bus: Bus,
    /// The memory for its calls.
    pub memory: MemoryBudget,
    /// Canceled when the process takes no new work.
    pub draining: CancellationToken,
    /// Canceled when its calls have finished.
    pub stopped: CancellationToken,
    /// A reducer clears this while it cannot commit, which makes its process unready.
    pub can_commit: watch::Sender<bool>,
    tls: Option<TlsAcceptor>,
    tasks: TaskTracker,
    draining_tasks: TaskTracker,
    ready: watch::Receiver<bool>,
}

impl Host {
    /// Connects, waiting for a database that is still starting, and brings the schema up to date.
    pub async fn start(settings: Settings, draining: CancellationToken) -> anyhow::Result<Host> {
        let tls = settings.tls_files.acceptor()?;
        let bucket =
            settings.blob_store.as_deref().filter(|url| !url.is_empty()).map(Bucket::open).transpose();
        let bucket = bucket.map_err(anyhow::Error::msg).context("TURNLOG_BLOB_STORE cannot be used")?;
        let store = Store::new(&settings.database_url, settings.sizes.database_connections)
            .context("DATABASE_URL is not valid")?
            .with_bucket(bucket.clone());
        let bus = Bus::connect(&settings.nats_url, &settings.nats_files).await?;
        draining
            .run_until_cancelled(prepare(&store))
            .await
            .context("stopped while waiting for Postgres")??;

        let (readiness, ready) = watch::channel(false);
        let (stopped, tasks, draining_tasks) = Default::default();
        let (can_commit, memory) = (watch::Sender::new(true), settings.sizes.memory_budget());
        let host = Host {
            settings,
            store,
            bus,
            memory,
            draining,
            stopped,
            can_commit,
            tls,
            tasks,
            draining_tasks,
            ready,
        };
        host.spawn(probe(host.store.clone(), host.bus.clone(), host.can_commit.subscribe(), readiness));
        host.spawn(watch_storage(host.store.clone(), host.bus.clone()));
        if let Some(bucket) = bucket {
            host.spawn(watch_bucket(bucket));
        }
        Ok(host)
    }

    /// How an address of its port begins.
    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    /// Whether Postgres takes writes and NATS answers.
    pub fn ready(&self) -> watch::Receiver<bool> {
        self.ready.clone()
    }

    /// Runs background work, which is dropped where it stands when the host is `stopped`.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopped.clone().run_until_cancelled_owned(work));
    }

    /// Runs work that, like a call, winds up while the host is `draining`, and needs the background work for that.
    pub fn spawn_draining(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.draining_tasks.spawn(work);
    }

    /// Runs work that the process is no use without: if it ends early, the process drains and exits.
    ///
    /// It watches `stopped` itself, and is then given time to finish.
    pub fn spawn_vital(&self, work: impl Future<Output = ()> + Send + 'static) {
        let drain_at_end = self.draining.clone().drop_guard();
        self.tasks.spawn(async move {
            work.await;
            drop(drain_at_end);
        });
    }

    /// Serves `api` behind `guard` until the host has drained and stopped.
    pub async fn serve(
        self,
        listener: TcpListener,
        api: Api,
        guard: impl FnOnce(Router) -> Router,
    ) -> anyhow::Result<()> {
        // CORS comes before the guard, since a preflight has no key, and a page must be able to read a refusal.
        let guard = |router| self.settings.cors.layer().into_iter().fold(guard(router), Router::route_layer);
        let port = Port { listener, tls: self.tls.clone() };
        let served = server::serve(port, api, guard, self.ready(), self.draining.clone()).await;

        self.draining.cancel();
        self.draining_tasks.close();
        if timeout(FINISH_LIMIT, self.draining_tasks.wait()).await.is_err() {
            tracing::warn!("gave up on the work still draining after {FINISH_LIMIT:?}");
        }

        self.stopped.cancel();
        self.tasks.close();
        let finish = async {
            self.tasks.wait().await;
            self.bus.flush().await;
        };
        if timeout(FINISH_LIMIT, finish).await.is_err() {
            tracing::warn!("gave up on the background work still running after {FINISH_LIMIT:?}");
        }
        served
    }
}

async fn prepare(store: &Store) -> turnlog_store::Result<()> {
    loop {
        match store.prepare().await {
            Err(error) if error.is_transient() => {
                tracing::warn!(%error, "waiting for Postgres at DATABASE_URL")
            }
            done => return done,
        }
        sleep(PROBE_INTERVAL).await;
    }
}

async fn probe(store: Store, bus: Bus, can_commit: watch::Receiver<bool>, readiness: watch::Sender<bool>) {
    let (reachable, mut reported) = (gauge("turnlog_reachable", "", REACHABLE), (true, true));

    // The first round gives NATS no warning, since its connection is usually a moment away.
    for round in 0_u64.. {
        let postgres =
            matches!(timeout(PROBE_TIMEOUT, store.probe()).await, Ok(Ok(()))) && *can_commit.borrow();
        let nats = bus.is_connected();
        for (server, answers) in [("postgres", postgres), ("nats", nats)] {
            reachable.record(u8::from(answers).into(), &[KeyValue::new("server", server)]);
        }
        readiness.send_if_modified(|ready| std::mem::replace(ready, postgres && nats) != (postgres && nats));

        if round > 0 && std::mem::replace(&mut reported, (postgres, nats)) != (postgres, nats) {
            tracing::warn!(postgres, nats, "which servers answer has changed");
        }
        sleep(PROBE_INTERVAL).await;
    }
}

/// A bucket that is out of reach leaves the process ready, since text goes on.
async fn watch_bucket(bucket: Bucket) {
    let reachable = gauge("turnlog_reachable", "", REACHABLE);
    loop {
        let probed = bucket
            .probe()
            .await
            .inspect_err(|error| tracing::warn!(%error, "files cannot be stored or read"));
        reachable.record(u8::from(probed.is_ok()).into(), &[KeyValue::new("server", "blob_store")]);
        sleep(if probed.is_ok() { BUCKET_PROBE_INTERVAL } else { PROBE_TIMEOUT }).await;
    }
}

/// A full disk leaves the process ready, since it can still read.
async fn watch_storage(store: Store, bus: Bus) {
    let full = gauge("turnlog_storage_full", "", "Whether Postgres has no room for this process's writes.");
    let mut was_full = false;

    loop {
        let is_full = store.is_full().await;
        full.record(u8::from(is_full).into(), &[]);
        if is_full {
            bus.raise_storage_alarm().await;
        }

        match (std::mem::replace(&mut was_full, is_full), is_full) {
            (false, true) => tracing::error!("Postgres's disk is full, so writes are refused"),
            (true, false) => tracing::info!("Postgres no longer says that its disk is full"),
            _ => {}
        }
        sleep(PROBE_INTERVAL).await;
    }
}
