//! Today's services, started on the database that a release left.

use serde_json::{Value, json};
use turnlog_client::v1::RunStatus;

use super::call::{Call, Exchange};
use super::*;
use crate::harness::{eventually, history, run, text};

struct Upgraded {
    cluster: Cluster,
    _database: Database,
    model: ScriptedModel,
    manifest: Manifest,
    release: Release,
}

#[tokio::test]
async fn the_data_of_each_release_opens_whole_and_goes_on() {
    for release in Release::all() {
        println!("{}", release.0.display());
        let upgraded = Upgraded::start(release).await;
        upgraded.assert_as_pinned().await;

        until_sealed(&upgraded.cluster).await;
        operate(&upgraded.cluster, &["admin", "rebuild"]).await;
        println!("sealed and rebuilt");
        upgraded.assert_as_pinned().await;

        upgraded.the_archive_imports().await;
        upgraded.the_producer_goes_on_under_its_lease().await;
        upgraded.the_agent_goes_on_with_its_secret().await;
        upgraded.the_note_is_listed().await;
        upgraded.a_worker_gets_the_unclaimed_run().await;
        operate(&upgraded.cluster, &["admin", "verify"]).await;
    }
}

impl Upgraded {
    async fn start(release: Release) -> Upgraded {
        let manifest: Manifest = serde_json::from_str(&release.read("release.json")).unwrap();
        let model = model().await;

        let database =
            dump::restore(&dump::with_model(&release.read("database.sql"), &model), manifest.time_us).await;
        let cluster = deploy(&database, &manifest.secret_key, 1).await;
        Upgraded { cluster, _database: database, model, manifest, release }
    }

    /// Reads, retries and refusals are answered as they were, and then each log has the bytes that it had.
    async fn assert_as_pinned(&self) {
        let (descriptors, mut departures) = (self.release.descriptors(), Vec::new());
        for line in dump::with_model(&self.release.read("calls.jsonl"), &self.model).lines() {
            let exchange: Exchange = serde_json::from_str(line).unwrap();
            let answer = exchange.call.send(&self.cluster, &self.manifest).await;
            departures.extend(exchange.departure(answer, &descriptors));
        }
        assert!(departures.is_empty(), "{}", departures.join("\n"));

        for tenant in self.manifest.logs.keys() {
            self.assert_has_logs_of(tenant, &self.manifest.keys[tenant]).await;
        }
        operate(&self.cluster, &["admin", "verify"]).await;
    }

    async fn assert_has_logs_of(&self, tenant: &str, key: &str) {
        let client = self.cluster.client(key).unwrap();
        for (session_id, pinned) in &self.manifest.logs[tenant] {
            assert_eq!(
                &log_sha256(&client, session_id).await,
                pinned,
                "the events of {tenant}'s {session_id}"
            );
        }
    }

    async fn the_archive_imports(&self) {
        let archive = self.release.0.join("globex.turnlog");
        let key =
            operate(&self.cluster, &["tenants", "import", archive.to_str().unwrap(), "--name", "copy"]).await;
        self.assert_has_logs_of("globex", key.trim_end()).await;
    }

    async fn the_producer_goes_on_under_its_lease(&self) {
        let mut append = json!({"sessionId": "open", "events": [
            {"eventId": "rest", "runId": "r", "itemUpdated": {"itemId": "answer", "append": {"text": "and after."}}},
            {"eventId": "close", "runId": "r", "itemCompleted": {"itemId": "answer"}},
            {"eventId": "end", "runId": "r", "runCompleted": {}},
        ]});
        let unfenced = Call::method("acme", "Ingest/Append", append.clone());
        assert_eq!(unfenced.send(&self.cluster, &self.manifest).await["reason"], "stale_fence");

        append["leaseToken"] = json!("1");
        self.call("Ingest/Append", append).await;
        assert_eq!(text(&history(&self.acme(), "open").await[0]), "Before, and after.");
    }

    async fn the_agent_goes_on_with_its_secret(&self) {
        let runs =
            async || self.call("Session/ListRuns", json!({"sessionId": "waiting"})).await["runs"].take();
        let first = runs().await[0]["runId"].take();
        seed::approve(&self.cluster, &self.manifest, "waiting", first.as_str().unwrap()).await;

        let has_ended = |runs: &Value| runs[1].get("endTime").is_some();
        let runs =
            eventually("the queued message's run", async || Some(runs().await).filter(has_ended)).await;
        assert_eq!([&runs[0]["status"], &runs[1]["status"]], ["RUN_STATUS_COMPLETED"; 2], "{runs:#}");

        let request = self.model.requests().pop().unwrap();
        assert_eq!(request.header("authorization"), Some(format!("Bearer {MODEL_KEY}").as_str()));
        assert!(request.body.contains("What do you know?"), "{}", request.body);
        // Another session saved it, and the two have neither a workspace nor an end user in common.
        assert!(!request.body.contains(NOTE), "{}", request.body);
    }

    async fn the_note_is_listed(&self) {
        let listed = self.call("Admin/ListNotes", json!({"filter": {"agent": "gardener"}})).await;
        assert_eq!([&listed["notes"][0]["text"], &listed["notes"][1]["text"]], ["The gate sticks.", NOTE]);
    }

    async fn a_worker_gets_the_unclaimed_run(&self) {
        let claim = json!({"agent": "outside", "holder": "worker", "waitMs": 60_000});
        let claimed = self.call("Worker/ClaimRun", claim).await["claimed"].take();
        assert_eq!(claimed["parts"][0]["text"], "Is anybody there?");

        let run_id = claimed["run"]["runId"].as_str().unwrap();
        let events = json!([{"eventId": "end", "runId": run_id, "runCompleted": {}}]);
        let append =
            json!({"sessionId": "unclaimed", "leaseToken": claimed["lease"]["token"], "events": events});
        self.call("Ingest/Append", append).await;
        assert_eq!(run(&self.acme(), "unclaimed", run_id).await.status(), RunStatus::Completed);
    }

    fn acme(&self) -> Client {
        self.cluster.client(&self.manifest.keys["acme"]).unwrap()
    }

    async fn call(&self, method: &str, body: Value) -> Value {
        Call::method("acme", method, body).succeed(&self.cluster, &self.manifest).await
    }
}
