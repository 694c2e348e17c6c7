//! A real SeaweedFS, which speaks S3's protocol, with one bucket.

use std::fs::{self, File};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use serde_json::json;
use tempfile::TempDir;
use turnlog_local::{Process, Signal, tethered};
use uuid::Uuid;

use crate::Builder;
use crate::ports::free_ports;

const BUCKET: &str = "turnlog";
const ACCESS_KEY: &str = "turnlog";
/// Its four servers, each of which takes two ports. Clients use the first.
const SERVERS: [&str; 4] = ["s3", "master", "volume", "filer"];
const START_LIMIT: Duration = Duration::from_secs(120);

/// Dropping it stops it.
pub struct Seaweed {
    /// A client of the bucket, which retries nothing.
    pub client: AmazonS3,
    process: Process,
    secret: String,
    ports: Vec<u16>,
    folder: TempDir,
}

impl Seaweed {
    /// Starts it on loopback, and waits until it stores objects.
    pub async fn start() -> Result<Seaweed> {
        let (folder, secret) = (TempDir::with_prefix("turnlog-seaweed-")?, Uuid::new_v4().to_string());
        let ports = free_ports(2 * SERVERS.len())?;
        let credentials = json!([{"accessKey": ACCESS_KEY, "secretKey": secret}]);
        let identities = json!([{"name": "turnlog", "credentials": credentials, "actions": ["Admin"]}]);
        fs::write(folder.path().join("s3.json"), json!({ "identities": identities }).to_string())?;

        let client = AmazonS3Builder::new()
            .with_endpoint(format!("http://127.0.0.1:{}", ports[0]))
            .with_allow_http(true)
            .with_bucket_name(BUCKET)
            .with_access_key_id(ACCESS_KEY)
            .with_secret_access_key(&secret)
            .with_retry(RetryConfig { max_retries: 0, ..Default::default() })
            .build()?;

        let seaweed = Seaweed { client, process: spawn(&folder, &ports)?, secret, ports, folder };
        seaweed.ready().await.map(|()| seaweed)
    }

    /// The port of its S3 server.
    pub fn port(&self) -> u16 {
        self.ports[0]
    }

    /// The variables by which a service keeps its files here.
    pub fn environment(&self) -> [(&'static str, String); 4] {
        [
            ("TURNLOG_BLOB_STORE", format!("s3://{BUCKET}/blobs")),
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{}", self.port())),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY.to_owned()),
            ("AWS_SECRET_ACCESS_KEY", self.secret.clone()),
        ]
    }

    /// Has a cluster keep its files here.
    pub fn serve(&self, builder: Builder) -> Builder {
        self.environment().into_iter().fold(builder, |builder, (name, value)| builder.env(name, value))
    }

    /// The names of the services' objects, in order.
    pub async fn objects(&self) -> Result<Vec<String>> {
        let listed = self.client.list(Some(&"blobs".into())).map_ok(|object| object.location.to_string());
        let mut names: Vec<String> = listed.try_collect().await?;
        names.sort();
        Ok(names)
    }

    /// Ends it with SIGKILL.
    pub async fn kill(&self) {
        self.process.stop(Signal::KILL).await;
    }

    /// Stops it where it is, so that it takes connections and answers none.
    pub fn pause(&self) {
        self.process.signal(Signal::STOP);
    }

    /// Starts it again at the same address, with the same objects.
    pub async fn restart(&mut self) -> Result<()> {
        self.kill().await;
        self.process = spawn(&self.folder, &self.ports)?;
        self.ready().await
    }

    /// The first write also makes the bucket.
    async fn ready(&self) -> Result<()> {
        let began = Instant::now();
        while let Err(error) = self.client.put(&"ready".into(), "yes".into()).await {
            let log = fs::read_to_string(self.folder.path().join("log"))?;
            ensure!(
                self.process.status().is_none() && began.elapsed() < START_LIMIT,
                "SeaweedFS: {error}\n{log}"
            );
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    }
}

impl Drop for Seaweed {
    /// A clean stop takes it many seconds. It names its sockets by their ports, and has them in `/tmp` whatever it is told.
    fn drop(&mut self) {
        self.process.signal(Signal::KILL);
        for (server, ports) in SERVERS.iter().zip(self.ports.chunks(2)) {
            fs::remove_file(format!("/tmp/seaweedfs-{server}-{}.sock", ports[0])).ok();
            fs::remove_file(format!("/tmp/seaweedfs-{server}-grpc-{}.sock", ports[1])).ok();
        }
    }
}

fn spawn(folder: &TempDir, ports: &[u16]) -> Result<Process> {
    let mut command = tethered("weed");
    command.env("PATH", std::env::var_os("PATH").unwrap_or_default()).current_dir(folder);
    command.args([
        "-logtostderr",
        "server",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-dir=.",
        "-master.peers=none",
    ]);
    command.args(["-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=64"]);
    command.args(["-volume.minFreeSpace=100MiB", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]);

    for (server, ports) in SERVERS.iter().zip(ports.chunks(2)) {
        command.args([format!("-{server}.port={}", ports[0]), format!("-{server}.port.grpc={}", ports[1])]);
    }
    let log = File::create(folder.path().join("log"))?;
    command.stdout(log.try_clone()?).stderr(log);
    Process::spawn(command).context("starting SeaweedFS")
}
