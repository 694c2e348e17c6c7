//! One tenant crowds the services, while a second goes about its work.
//!
//! In each case the first tenant's work must get done, and every call of the second must succeed with no retry.

pub mod exports;
pub mod huge_lines;
pub mod screenshots;
pub mod small_sessions;
pub mod uploads;
pub mod viewers;
pub mod workspace;

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use serde_json::json;
use turnlog_client::Client;
use turnlog_client::v1::{Part, PutBlobRequest};
use turnlog_scripted_model::{Reply, ScriptedModel};
use turnlog_testbed::{Builder, Cluster, Service};

use crate::chat;
use crate::figure::{Figure, Target};
use crate::process::{MIB, peak_memory_mib};

const MAX_SERVICE_MIB: f64 = 768.0;
/// How long the crowding tenant retries a refusal.
const PATIENCE: Duration = Duration::from_mins(10);
const BYSTANDER_PAUSE: Duration = Duration::from_millis(100);

struct Scene {
    cluster: Cluster,
    api_key: String,
    bystander: Client,
    _bystanders_model: ScriptedModel,
}

impl Scene {
    async fn start(builder: Builder) -> Result<Scene> {
        let cluster = builder.replicas(Service::AgentRunner, 1).start().await?;
        let api_key = cluster.tenant("crowd").await?.api_key;

        let bystanders_key = cluster.tenant("bystander").await?.api_key;
        let bystander = cluster.client_builder(&bystanders_key).retry_for(Duration::ZERO).build()?;
        let model = ScriptedModel::with(|_| Reply::new().text("Hello.")).await?;
        chat::apply_agent(&bystander, &model, json!({})).await?;
        Ok(Scene { cluster, api_key, bystander, _bystanders_model: model })
    }

    /// A client of the crowding tenant, with connections of its own.
    fn client(&self) -> Result<Client> {
        Ok(self.cluster.client_builder(&self.api_key).retry_for(PATIENCE).build()?)
    }

    fn peak_mib(&self, service: Service) -> Result<f64> {
        peak_memory_mib(self.cluster.replica(service, 0).pid())
    }

    /// Does the work beside the second tenant's, and gives the memory of the largest service.
    async fn measure(&self, case: &'static str, work: impl Future<Output = Result<()>>) -> Result<Figure> {
        let (start, is_done) = (Instant::now(), Cell::new(false));
        let crowding = async { work.await.map(|()| is_done.set(true)) };
        let standing_by = async {
            let mut rounds = Vec::new();
            while rounds.is_empty() || !is_done.get() {
                let round = bystanders_round(self.bystander.clone(), format!("{case}-{}", rounds.len()));
                rounds.push(tokio::spawn(round).await?.context("the second tenant's call failed")?);
                tokio::time::sleep(BYSTANDER_PAUSE).await;
            }
            Ok(rounds)
        };
        let ((), rounds) = tokio::try_join!(crowding, standing_by)?;

        let (mut largest_mib, mut peaks) = (0.0, Vec::new());
        for service in Service::ALL {
            let peak_mib = self.peak_mib(*service)?;
            largest_mib = peak_mib.max(largest_mib);
            peaks.push(format!("{} {peak_mib:.0}", service.name()));
        }
        let slowest = rounds.iter().max().context("the second tenant made no call")?;
        let detail = format!(
            "{}; done in {:.1?}; the slowest of the second tenant's {} rounds of calls took {slowest:.1?}",
            peaks.join(", "),
            start.elapsed(),
            rounds.len()
        );
        Ok(Figure { case, value: largest_mib, unit: "MiB", target: Target::AtMost(MAX_SERVICE_MIB), detail })
    }
}

/// An upload of 1 MiB, an append, a turn of a hosted agent with its viewer, and an export.
async fn bystanders_round(client: Client, session_id: String) -> Result<Duration> {
    let start = Instant::now();
    client.ingest().put_blob(PutBlobRequest { content: vec![0; MIB].into() }).await?;
    client.append(&session_id, chat::turn("past", vec![Part::text("", "Hi.")], "Hi.")).await?;
    chat::ask(&client, &session_id, "Hi again.").await?;

    let export = client.export(&session_id, "markdown").map_ok(Vec::from).try_concat().await?;
    ensure!(String::from_utf8(export)?.contains("Hello."), "the export lacks the answer");
    Ok(start.elapsed())
}
