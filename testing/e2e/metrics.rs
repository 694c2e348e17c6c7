//! What a scrape says of what has happened.

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    AgentLimits, ApplyAgentRequest, BusyPolicy, Part, SendMessageRequest, Source, Usage, UsageReported,
};
use turnlog_testbed::{Replica, Service, Tenant};

use crate::data::operate;
use crate::harness::events::Producer;
use crate::harness::{cluster, connect, eventually, log, run, start, start_with};
use crate::workers::worker::{Worker, register, send};

pub async fn scrape(replica: &Replica) -> String {
    reqwest::get(format!("{}/metrics", replica.url())).await.unwrap().text().await.unwrap()
}

/// The value of a series, whose labels may be written in any order.
pub async fn value(replica: &Replica, name: &str, labels: &[&str]) -> f64 {
    let is_it = |line: &&str| {
        line.split(['{', ' ']).next() == Some(name) && labels.iter().all(|label| line.contains(label))
    };
    let scrape = scrape(replica).await;
    scrape.lines().find(is_it).map_or(f64::NAN, |line| line.rsplit(' ').next().unwrap().parse().unwrap())
}

#[tokio::test]
async fn what_happened_is_counted_under_no_name_that_a_tenant_chose() {
    let (cluster, Tenant { client, .. }) = start().await;
    let [ingest, reducer, projector] =
        [Service::Ingest, Service::Reducer, Service::Projector].map(|service| cluster.replica(service, 0));

    register(&client, AgentLimits::default()).await;
    send(&client, "s", "Go.", BusyPolicy::Queue).await;
    let mut dead = Worker::claim_for(&client, 200).await;
    let mut heir = Worker::claim(&client).await;
    assert_eq!(dead.result("c1", "late").await.unwrap(), "stale_fence");
    heir.finish("Done.").await;

    let mut agent = Producer::new("chosen");
    client.append("chosen", vec![agent.start()]).await.unwrap();
    let mut viewer = client.subscribe("chosen", 0);
    viewer.try_next().await.unwrap();

    let usage = Some(Usage { input_tokens: 20, output_tokens: 7, ..Usage::default() });
    let report = agent.event(Body::UsageReported(UsageReported {
        model: "chosen".into(),
        usage,
        ..Default::default()
    }));
    let mut stray = agent.delta("never started", "a");
    stray.source = Some(Source { framework: "chosen".into(), ..Source::default() }.into());
    client.append("chosen", vec![report.clone()]).await.unwrap();
    viewer.try_next().await.unwrap();
    assert_eq!(value(projector, "turnlog_delivery_latency_seconds_count", &[]).await, 1.);
    client.append("chosen", vec![report, stray]).await.unwrap_err();

    let event_count = log(&client, "s").await.len() + log(&client, "chosen").await.len();
    for (replica, name, labels, expected) in [
        (reducer, "turnlog_events_total", &[][..], event_count),
        (reducer, "turnlog_runs_started_total", &[], 2),
        (reducer, "turnlog_runs_stopped_total", &["completed"], 1),
        (reducer, "turnlog_runs_stopped_total", &["failed"], 1),
        (reducer, "turnlog_takeovers_total", &[], 1),
        (reducer, "turnlog_fenced_writes_total", &[], 1),
        (reducer, "turnlog_tokens_total", &["\"input\""], 20),
        (reducer, "turnlog_tokens_total", &["output"], 7),
        (reducer, "stream_conformance_error_total", &["source=\"other\""], 1),
        (ingest, "turnlog_call_duration_seconds_count", &["/SendMessage", "status=\"200\""], 1),
        (ingest, "turnlog_reachable", &["postgres"], 1),
        (projector, "turnlog_open_calls", &["/Subscribe"], 1),
    ] {
        assert_eq!(value(replica, name, labels).await, expected as f64, "{name} {labels:?}");
    }
    assert!(value(reducer, "turnlog_commit_duration_seconds_sum", &[]).await > 0.);
    assert!(value(ingest, "turnlog_command_duration_seconds_sum", &[]).await > 0.);

    for replica in cluster.replicas() {
        let scrape = scrape(replica).await;
        assert!(!scrape.contains("chosen") && !scrape.contains("acme"), "{scrape}");
    }
}

#[tokio::test]
async fn a_waiting_run_and_a_dead_projector_show_in_the_gauges_and_the_views() {
    let (mut cluster, Tenant { client, .. }) = start().await;
    cluster.replica(Service::Projector, 0).kill().await;
    register(&client, AgentLimits::default()).await;
    let run_id = send(&client, "s", "Go.", BusyPolicy::Queue).await.run_id;

    let reducer = cluster.replica(Service::Reducer, 0);
    let is_seen = async || (value(reducer, "turnlog_projector_lag_seconds", &[]).await > 0.).then_some(());
    eventually("the survey", is_seen).await;
    assert_eq!(value(reducer, "turnlog_projector_backlog", &[]).await, 1.);
    assert_eq!(value(reducer, "turnlog_waiting_runs", &["worker"]).await, 1.);
    assert_eq!(value(reducer, "turnlog_waiting_runs", &["tool"]).await, 0.);
    assert!(value(reducer, "turnlog_oldest_wait_seconds", &["worker"]).await > 0.);
    assert_eq!(value(reducer, "turnlog_runner_lag_seconds", &[]).await, 0.);

    let mut database = connect(&cluster).await;
    let mut rows = async |query: &'static str| -> Vec<String> {
        sqlx::query_scalar(query).fetch_all(&mut database).await.unwrap()
    };
    assert_eq!(
        rows("SELECT concat_ws(' ', tenant, session, commits) FROM lagging_sessions").await,
        ["acme s 1"]
    );

    cluster.restart(Service::Projector, 0).await.unwrap();
    let open_runs = "SELECT concat_ws(' ', tenant, session, run, awaited, trace_id) FROM open_runs";
    let trace_id = run(&client, "s", &run_id).await.trace_id;
    assert_eq!(rows(open_runs).await, [format!("acme s {run_id} worker {trace_id}")]);

    Worker::claim(&client).await.finish("Done.").await;
    assert!(rows(open_runs).await.is_empty());
}

#[tokio::test]
async fn a_run_that_a_suspension_holds_is_no_lag_of_the_runners() {
    let (cluster, Tenant { client, .. }) = start().await;
    let spec = json!({"provider": "openai-chat", "baseUrl": "http://127.0.0.1:1", "model": "m"});
    let spec = Some(serde_json::from_value(spec).unwrap());
    client.admin().apply_agent(ApplyAgentRequest { name: "a".into(), spec }).await.unwrap();
    for text in ["First.", "Second."] {
        let (session_id, agent, parts) = ("s".into(), "a".into(), vec![Part::text("", text)]);
        client
            .control()
            .send_message(SendMessageRequest { session_id, agent, parts, ..Default::default() })
            .await
            .unwrap();
    }

    let reducer = cluster.replica(Service::Reducer, 0);
    let lag = async || value(reducer, "turnlog_runner_lag_seconds", &[]).await;
    eventually("the lag", async || (lag().await > 0.).then_some(())).await;

    operate(&cluster, &["tenants", "suspend", "acme"]).await.success();
    eventually("no lag", async || (lag().await == 0.).then_some(())).await;
    assert_eq!(value(reducer, "turnlog_waiting_runs", &["worker"]).await, 1.);
}

#[tokio::test]
async fn a_failed_run_is_logged_with_its_ids_and_its_trace() {
    let (cluster, Tenant { client, .. }) = start_with(cluster().env("TURNLOG_LOG_FORMAT", "json")).await;
    let mut agent = Producer::new("r");
    client.append("s", [agent.start()]).await.unwrap();
    client.append("s", [agent.delta("never started", "a")]).await.unwrap_err();

    let failure = async || {
        let log = cluster.replica(Service::Reducer, 0).log();
        serde_json::from_str::<Value>(log.lines().find(|line| line.contains("a run failed"))?).ok()
    };
    let (line, run) = (eventually("the line", failure).await, run(&client, "s", "r").await);
    assert_eq!(
        ["session", "run", "trace_id", "error_code"].map(|field| line[field].as_str().unwrap()),
        ["s", "r", &run.trace_id, &run.error.unwrap().code]
    );
}
