//! What the agent-runner is built on: its side of the claim path, and secrets. The test is the runner.

use clap::Parser;
use futures::future::join_all;
use tokio_util::sync::CancellationToken;
use turnlog_access::Secrets;
use turnlog_client::v1::BusyPolicy::Queue;
use turnlog_client::v1::*;
use turnlog_core::{Reason, WorkerPool};
use turnlog_host::{Host, Settings};
use turnlog_journal::Journal;
use turnlog_proto::time::to_micros;
use turnlog_testbed::{Cluster, Service};

use super::worker::{AGENT, AN_HOUR_MS, apply, cancel, register, send};
use crate::harness::events::Producer;
use crate::harness::{cluster, eventually, run, soon, start_with};

const SECRET_KEY: &str = "0123456789abcdef0123456789abcdef";

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    settings: Settings,
}

pub async fn host(cluster: &Cluster, secret_key: Option<&str>) -> Host {
    let arguments = ["test", "--database-url", cluster.database_url(), "--nats-url", cluster.nats_url()];
    let settings = Arguments::parse_from(arguments).settings;
    let settings = Settings { secret_key: secret_key.map(String::from), ..settings };
    Host::start(settings, CancellationToken::new()).await.unwrap()
}

/// A cluster in which no real runner competes for the runs.
fn without_runners() -> turnlog_testbed::Builder {
    cluster().replicas(Service::AgentRunner, 0)
}

fn hosted() -> AgentSpec {
    AgentSpec { provider: "anthropic".into(), model: "m".into(), ..Default::default() }
}

#[tokio::test]
async fn the_runner_serves_tenants_in_turn_and_leaves_outside_agents_alone() {
    let (cluster, outsider) = start_with(without_runners()).await;
    register(&outsider.client, AgentLimits::default()).await;
    send(&outsider.client, "s", "outside", Queue).await;

    for (name, run_count) in [("flood", 20), ("quiet", 2)] {
        let client = cluster.tenant(name).await.unwrap().client;
        apply(&client, AGENT, hosted()).await;
        for session in 0..run_count {
            send(&client, &session.to_string(), name, Queue).await;
        }
    }

    let journal = Journal::start(&host(&cluster, None).await).await.unwrap();
    let mut claimer = journal.claimer(WorkerPool::Runner, "runner", AN_HOUR_MS).await.unwrap();
    let mut served = Vec::new();
    while let Some((_, claimed)) = claimer.claim_before(async {}).await.unwrap() {
        served.push(claimed.parts[0].payload().to_owned());
    }

    assert_eq!(served.len(), 22);
    assert_eq!(served[..4].iter().filter(|name| *name == "quiet").count(), 2);
}

#[tokio::test]
async fn a_look_goes_on_from_the_last_tenant_served_and_skips_only_those_passed_over() {
    let cluster = without_runners().start().await.unwrap();
    let store = host(&cluster, None).await.store;

    let starts = (0..10).map(async |number| {
        let client = cluster.tenant(&number.to_string()).await.unwrap().client;
        apply(&client, AGENT, hosted()).await;
        join_all(["a", "b"].map(|session_id| send(&client, session_id, "Go.", Queue))).await;
        store.tenant_named(&number.to_string()).await.unwrap().unwrap()
    });
    let mut tenants = join_all(starts).await;
    tenants.sort();

    for _ in 0..tenants.len() {
        let runs = store.waiting_runs(&WorkerPool::Runner, Some(tenants[0]), &[tenants[1]]).await.unwrap();
        let served: Vec<_> = runs.iter().map(|run| run.key.tenant()).collect();
        assert_eq!(served, tenants[2..].repeat(2));
        tenants.rotate_left(1);
    }
}

#[tokio::test]
async fn a_claim_outlives_three_periods_of_idle_work_and_tells_when_its_run_is_gone() {
    const PERIOD_MS: u32 = 1_000;
    let (cluster, tenant) = start_with(without_runners()).await;
    let client = &tenant.client;
    apply(client, AGENT, hosted()).await;
    let run_id = send(client, "s", "Go.", Queue).await.run_id;

    let journal = Journal::start(&host(&cluster, None).await).await.unwrap();
    let mut claimer = journal.claimer(WorkerPool::Runner, "runner", PERIOD_MS).await.unwrap();
    let waiting = claimer.look(&[]).await.unwrap().remove(0);
    let claim = claimer.claim(waiting).await.unwrap();

    let later_us =
        to_micros(claim.claimed.lease.unwrap().expire_time.unwrap()) + 3_000 * i64::from(PERIOD_MS);
    let is_renewed = |run: Run| run.lease_expire_time.filter(|time| to_micros(*time) > later_us);
    eventually("three periods of renewals", async || is_renewed(run(client, "s", &run_id).await)).await;
    claim.append(vec![Producer::new(&run_id).open("answer")]).await.unwrap();

    cancel(client, "s").await;
    assert_eq!(soon("word of the loss", claim.lost()).await.reason, Reason::RunAlreadyTerminal);
}

#[tokio::test]
async fn a_secret_is_stored_sealed_and_opens_only_under_its_key() {
    let (cluster, tenant) = start_with(cluster().env("TURNLOG_SECRET_KEY", SECRET_KEY)).await;
    let request = PutSecretRequest { name: "openai".into(), value: "sk-hidden".into(), ..Default::default() };
    tenant.client.admin().put_secret(request).await.unwrap();

    let runner = host(&cluster, Some(SECRET_KEY)).await;
    let id = runner.store.require_tenant("acme").await.unwrap();
    assert_eq!(Secrets(&runner).get(id, "openai").await.unwrap(), "sk-hidden");
    assert_eq!(Secrets(&runner).get(id, "other").await.unwrap_err().reason, Reason::NotFound);
    let sealed = runner.store.encrypted_secret(id, "openai").await.unwrap().unwrap();
    assert!(!String::from_utf8_lossy(&sealed).contains("hidden"));

    for wrong_key in [None, Some("another key, of the same length!")] {
        let fault = Secrets(&host(&cluster, wrong_key).await).get(id, "openai").await.unwrap_err();
        assert!(fault.reason == Reason::SecretsUnavailable && fault.message.contains("TURNLOG_SECRET_KEY"));
    }
}
