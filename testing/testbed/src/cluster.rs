//! A running cluster, and what a test can do to it.

use std::path::PathBuf;

use futures::TryFutureExt;
use turnlog_client::Client;
use turnlog_local::Nats;
use turnlog_proto::v1::CreateTenantRequest;

use crate::deadline::in_time;
use crate::replica::Launcher;
use crate::{Builder, Database, Replica, Service};

/// Turnlog's services, with a database and a NATS server of their own.
///
/// Dropping it ends them all. If a panic drops it, it first prints the services' logs.
pub struct Cluster {
    // Fields drop in this order: the services, what they talk to, and last the folder.
    pub(crate) replicas: Vec<Replica>,
    pub(crate) nats: Nats,
    /// `None` if the builder was given a `DATABASE_URL`.
    pub(crate) _database: Option<Database>,
    pub(crate) launcher: Launcher,
    pub(crate) admin_key: String,
}

/// A tenant of a cluster.
#[derive(Clone)]
pub struct Tenant {
    /// The tenant's key.
    pub api_key: String,
    /// A client that calls with that key.
    pub client: Client,
}

impl Cluster {
    /// Describes a cluster of the `turnlog` program at `binary`.
    pub fn builder(binary: impl Into<PathBuf>) -> Builder {
        Builder::new(binary.into())
    }

    /// The address of the first ingest replica.
    pub fn ingest_url(&self) -> &str {
        self.replica(Service::Ingest, 0).url()
    }

    /// The address of the first projector replica.
    pub fn projector_url(&self) -> &str {
        self.replica(Service::Projector, 0).url()
    }

    /// The address of the cluster's database.
    pub fn database_url(&self) -> &str {
        &self.launcher.environment["DATABASE_URL"]
    }

    /// The address of the cluster's NATS server.
    pub fn nats_url(&self) -> &str {
        self.nats.url()
    }

    /// The operator's key.
    pub fn admin_key(&self) -> &str {
        &self.admin_key
    }

    /// A client that calls with any key, right or wrong.
    pub fn client(&self, api_key: &str) -> anyhow::Result<Client> {
        Ok(self.client_builder(api_key).build()?)
    }

    /// The same client, for a test to add to its settings.
    pub fn client_builder(&self, api_key: &str) -> turnlog_client::Builder {
        let builder = Client::builder(self.ingest_url(), api_key).projector_url(self.projector_url());
        match &self.launcher.ca_pem {
            Some(pem) => builder.ca_pem(pem.as_str()),
            None => builder,
        }
    }

    /// Creates a tenant.
    pub async fn tenant(&self, name: &str) -> anyhow::Result<Tenant> {
        let mut admin = self.client(&self.admin_key)?.admin();
        let request = CreateTenantRequest { name: name.to_owned() };
        let creating = admin.create_tenant(request).err_into::<anyhow::Error>();

        let created = in_time("a new tenant", creating).await?.into_inner();
        Ok(Tenant { client: self.client(&created.api_key)?, api_key: created.api_key })
    }

    /// Every replica of every service.
    pub fn replicas(&self) -> &[Replica] {
        &self.replicas
    }

    /// A replica of `service`, counted from 0. It panics if there is no such replica.
    pub fn replica(&self, service: Service, index: usize) -> &Replica {
        &self.replicas[self.position(service, index)]
    }

    /// Starts a replica again on the same port, and waits until it is ready. One that still runs is killed.
    pub async fn restart(&mut self, service: Service, index: usize) -> anyhow::Result<()> {
        let position = self.position(service, index);
        let replica = &mut self.replicas[position];
        replica.kill().await;

        *replica = Replica::start(&self.launcher, service, index, replica.address()).await?;
        Ok(())
    }

    /// Sets a variable for the replicas that start from now on.
    pub fn set_env(&mut self, name: &str, value: &str) {
        self.launcher.environment.insert(name.to_owned(), value.to_owned());
    }

    /// Starts one more replica of `service`, with the next index, and waits until it is ready.
    pub async fn add_replica(&mut self, service: Service) -> anyhow::Result<&Replica> {
        let index = self.replicas.iter().filter(|replica| replica.service == service).count();
        self.replicas.push(Replica::start(&self.launcher, service, index, "127.0.0.1:0").await?);
        Ok(self.replica(service, index))
    }

    /// Ends NATS with SIGKILL.
    pub async fn kill_nats(&self) {
        self.nats.kill().await;
    }

    /// Starts NATS again at the same address. The services reconnect in their own time.
    pub async fn restart_nats(&mut self) -> anyhow::Result<()> {
        Ok(self.nats.restart().await?)
    }

    fn position(&self, service: Service, index: usize) -> usize {
        let is_it = |replica: &Replica| (replica.service, replica.index) == (service, index);
        self.replicas.iter().position(is_it).expect("the cluster should have been built with that replica")
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for replica in &self.replicas {
                eprintln!("{}", replica.report());
            }
        }
    }
}
