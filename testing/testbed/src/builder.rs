//! The shape of a cluster, and its start.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tempfile::TempDir;
use turnlog_local::{Nats, NatsOptions};
use uuid::Uuid;

use crate::replica::Launcher;
use crate::{Certificates, Cluster, Database, Replica, Service};

/// A cluster to start. Unless told otherwise it has no agent-runner, and one replica of each other service.
#[must_use]
pub struct Builder {
    binary: PathBuf,
    replica_counts: BTreeMap<Service, usize>,
    environment: BTreeMap<String, String>,
    nats: NatsOptions,
    ca_pem: Option<String>,
}

impl Builder {
    pub(crate) fn new(binary: PathBuf) -> Builder {
        Builder {
            binary,
            replica_counts: Service::ALL
                .iter()
                .map(|service| (*service, usize::from(*service != Service::AgentRunner)))
                .collect(),
            environment: BTreeMap::new(),
            nats: NatsOptions::default(),
            ca_pem: None,
        }
    }

    /// Runs `count` replicas of `service`.
    pub fn replicas(mut self, service: Service, count: usize) -> Builder {
        self.replica_counts.insert(service, count);
        self
    }

    /// Runs `count` reducers.
    pub fn reducers(self, count: usize) -> Builder {
        self.replicas(Service::Reducer, count)
    }

    /// Sets a variable for every service. They inherit none from this process.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Builder {
        self.environment.insert(name.into(), value.into());
        self
    }

    /// Sets the largest message that NATS carries, in bytes.
    pub fn nats_max_payload(mut self, bytes: usize) -> Builder {
        self.nats.max_payload = Some(bytes);
        self
    }

    /// Has every service speak TLS on its own port.
    pub fn tls(mut self, certificates: &Certificates) -> Builder {
        self.ca_pem = Some(certificates.ca_pem.clone());
        self.env("TURNLOG_TLS_CERT_FILE", &certificates.cert_file)
            .env("TURNLOG_TLS_KEY_FILE", &certificates.key_file)
    }

    /// Starts everything, and waits until every replica is ready.
    pub async fn start(self) -> anyhow::Result<Cluster> {
        let folder = TempDir::with_prefix("turnlog-cluster-")?;
        let has_database = self.environment.contains_key("DATABASE_URL");
        let database = if has_database { None } else { Some(Database::create().await?) };
        let nats = Nats::start(folder.path().join("nats"), self.nats).await?;

        let mut environment = self.environment;
        let mut given_or =
            |name: &str, value: String| environment.entry(name.to_owned()).or_insert(value).clone();
        given_or("DATABASE_URL", database.as_ref().map_or("", Database::url).to_owned());
        given_or("NATS_URL", nats.url().to_owned());
        given_or("TURNLOG_SECRET_KEY", Uuid::new_v4().simple().to_string());
        given_or("TURNLOG_EGRESS_ALLOW", "all".to_owned());
        let admin_key = given_or("TURNLOG_ADMIN_KEY", format!("admin-{}", Uuid::new_v4().simple()));
        let launcher =
            Launcher { binary: std::path::absolute(self.binary)?, environment, folder, ca_pem: self.ca_pem };

        // They start all at once, as in a deployment, so they also race to migrate.
        let starts = self.replica_counts.into_iter().flat_map(|(service, count)| {
            let launcher = &launcher;
            (0..count).map(move |index| Replica::start(launcher, service, index, "127.0.0.1:0"))
        });
        let replicas = futures::future::try_join_all(starts.collect::<Vec<_>>()).await?;

        Ok(Cluster { replicas, nats, _database: database, launcher, admin_key })
    }
}
