//! What each folder under testing/releases holds must still work. docs/releases.md gives the two promises.

mod call;
pub mod dump;
mod pin;
mod seed;
mod surface;
mod upgrade;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use prost::Message;
use prost_reflect::DescriptorPool;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use turnlog_client::Client;
use turnlog_scripted_model::{Reply, ScriptedModel};
use turnlog_testbed::{Cluster, Database};

use crate::cli::user::{bare_command, finish};
use crate::harness::log;
use crate::runner::stage;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

const ADMIN_KEY: &str = "the-admin-key-of-every-pinned-release";
const SECRET_KEY: &str = "the key that seals the secrets of every pinned release";
/// The value of the secret with which the agent calls its model.
const MODEL_KEY: &str = "sk-pinned-0123456789abcdef";
/// What the agent was told to remember.
const NOTE: &str = "The shed's key is under the pot.";

/// The folder of one release.
struct Release(PathBuf);

impl Release {
    fn all() -> Vec<Release> {
        let entries = fs::read_dir(Path::new(ROOT).join("testing/releases")).unwrap();
        let folders = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());

        let releases: Vec<Release> = folders.map(Release).collect();
        assert!(!releases.is_empty(), "no release is pinned");
        releases
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap()
    }

    fn write(&self, file: &str, text: String) {
        fs::write(self.0.join(file), text).unwrap();
    }

    fn descriptors(&self) -> DescriptorPool {
        DescriptorPool::decode(&fs::read(self.0.join("descriptor.binpb")).unwrap()[..]).unwrap()
    }
}

/// The file `release.json`.
#[derive(Default, Deserialize, Serialize)]
struct Manifest {
    /// The database's clock when it was dumped.
    time_us: i64,
    /// `TURNLOG_SECRET_KEY`.
    secret_key: String,
    /// Keys and tokens by name. A tenant's first key has the tenant's name.
    keys: BTreeMap<String, String>,
    /// By tenant and session, the SHA-256 of the encoded events.
    logs: BTreeMap<String, BTreeMap<String, String>>,
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

async fn log_sha256(client: &Client, session_id: &str) -> String {
    let events = log(client, session_id).await;
    sha256(events.iter().flat_map(Message::encode_length_delimited_to_vec).collect::<Vec<u8>>())
}

/// All four services on a database that outlives them.
async fn deploy(database: &Database, secret_key: &str, seal_after_ms: u32) -> Cluster {
    let cluster = stage::cluster().env("DATABASE_URL", database.url()).env("TURNLOG_ADMIN_KEY", ADMIN_KEY);
    let cluster = cluster.env("TURNLOG_SECRET_KEY", secret_key);
    cluster.env("TURNLOG_SEAL_AFTER_MS", seal_after_ms.to_string()).start().await.unwrap()
}

/// Runs a command of the operator's, which must succeed, and gives what it printed.
async fn operate(cluster: &Cluster, arguments: &[&str]) -> String {
    let mut command = bare_command(arguments);
    command.env("TURNLOG_URL", cluster.ingest_url()).env("TURNLOG_PROJECTOR_URL", cluster.projector_url());
    finish(command.env("TURNLOG_ADMIN_KEY", ADMIN_KEY), b"").await.success()
}

/// A model that calls `remember` when it is told to, and else says one word.
async fn model() -> ScriptedModel {
    let script = |request: &turnlog_scripted_model::Request| {
        let last = request.history().last().unwrap()["content"].as_str().unwrap_or_default();
        match last.strip_prefix("Remember: ") {
            Some(note) => {
                let call_id = format!("call-{}", request.history().len());
                Reply::new().call(&call_id, "remember", serde_json::json!({"note": note}))
            }
            None => Reply::new().text("Done."),
        }
    };
    ScriptedModel::with(script).await.unwrap()
}

async fn until_sealed(cluster: &Cluster) {
    crate::data::until_none(cluster, "runs WHERE deadline_us IS NULL AND unsealed_since_us IS NOT NULL")
        .await;
}
