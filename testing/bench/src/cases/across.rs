//! What questions across sessions cost at 50,000 sessions, against 5,000, and how soon a change reaches a subscriber.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, from_value, json};
use turnlog_client::Client;
use turnlog_client::v1::{
    Event, GetStatisticsRequest, ListChangesRequest, ListSessionsRequest, SearchMessagesRequest,
    SearchRunsRequest,
};
use turnlog_testbed::Cluster;

use crate::Bench;
use crate::figure::{Figure, Target, median, percentile};

const SIZES: [usize; 2] = [5_000, 50_000];
const APPENDS_IN_FLIGHT: usize = 64;
/// So many sessions have the rare label and the rare word, at either size.
const RARE_SESSIONS: usize = 20;
const READS: usize = 51;
const TIMED_CHANGES: usize = 300;

/// Each asks for a page, and gives the number of its rows.
const PAGES: [&str; 6] = [
    "across-feed",
    "across-runs",
    "across-activity",
    "across-rare-label",
    "across-search-common",
    "across-search-rare",
];

pub async fn measure(bench: &Bench) -> Result<Vec<Figure>> {
    let cluster = bench.cluster().start().await?;
    let (small, large) = (cluster.tenant("small").await?.client, cluster.tenant("large").await?.client);
    for (client, size) in [&small, &large].into_iter().zip(SIZES) {
        let appends = stream::iter(0..size)
            .map(async |number| Ok(client.append(&number.to_string(), session(number, size)?).await?));
        appends.buffer_unordered(APPENDS_IN_FLIGHT).try_for_each(async |_| anyhow::Ok(())).await?;
    }
    settle(&cluster).await?;

    let mut figures = Vec::new();
    for case in PAGES {
        let (small_ms, large_ms) = (
            time(READS, async || page(&small, case).await).await?,
            time(READS, async || page(&large, case).await).await?,
        );
        let detail = format!("{large_ms:.2} ms at 50,000 sessions, against {small_ms:.2} ms at 5,000");
        figures.push(Figure {
            case,
            value: large_ms / small_ms,
            unit: "x the smaller tenant",
            target: Target::AtMost(2.0),
            detail,
        });
    }

    let page_ms = time(READS, async || page(&large, "across-activity").await).await?;
    for (case, subject) in [("across-tools", 1), ("across-models", 2), ("across-agents", 3)] {
        let request = GetStatisticsRequest { subject, page_size: 1_000, ..Default::default() };
        let month_ms = time(5, async || {
            Ok(large.sessions().get_statistics(request.clone()).await?.into_inner().statistics.len())
        })
        .await?;
        let detail = format!("{month_ms:.0} ms for a month of 50,000 sessions, against {page_ms:.2} ms");
        figures.push(Figure {
            case,
            value: month_ms / page_ms,
            unit: "x a page of the list",
            target: Target::AtMost(200.0),
            detail,
        });
    }
    figures.push(change_latency(&large).await?);
    Ok(figures)
}

/// One run on one of 30 days, with a question, a call, its result and a report of usage.
fn session(number: usize, size: usize) -> Result<Vec<Event>> {
    let rarity = if number.is_multiple_of(size / RARE_SESSIONS) { "zanzibar" } else { "usual" };
    let item = |id: &str, kind: &str, part: Value| {
        [
            json!({"itemStarted": {"itemId": id, "kind": kind, "parts": [part]}}),
            json!({"itemCompleted": {"itemId": id}}),
        ]
    };
    let labels = json!({"labels": {"values": {"app": "shop", "place": rarity}}});

    let events = [
        json!({"sessionUpdated": labels}),
        json!({"runStarted": {"agent": format!("agent-{}", number % 3)}}),
    ]
    .into_iter()
    .chain(item("q", "ITEM_KIND_MESSAGE", json!({"text": format!("Where is order {number}, to {rarity}?")})))
    .chain(item(
        "c",
        "ITEM_KIND_TOOL_CALL",
        json!({"toolCall": {"callId": "c", "name": format!("tool-{}", number % 7)}}),
    ))
    .chain(item("r", "ITEM_KIND_TOOL_RESULT", json!({"toolResult": {"callId": "c", "text": "Shipped."}})))
    .chain([
        json!({"usageReported": {"model": "m", "usage": {"outputTokens": 9, "costUsd": 0.01}}}),
        json!({"runCompleted": {}}),
    ]);

    let complete = |(index, mut event): (usize, Value)| {
        event["eventId"] = json!(index.to_string());
        event["runId"] = json!(if index == 0 { "" } else { "r" });
        event["time"] =
            json!(format!("2026-04-{:02}T12:00:{:02}Z", 1 + number * 30 / size, index * (1 + number % 5)));
        Ok(from_value(event)?)
    };
    events.enumerate().map(complete).collect()
}

/// Waits for the read models, and for what autovacuum would do next.
async fn settle(cluster: &Cluster) -> Result<()> {
    let database = sqlx::PgPool::connect(cluster.database_url()).await?;
    let is_behind =
        "SELECT EXISTS (TABLE unprojected) OR EXISTS (TABLE unindexed) OR EXISTS (TABLE unpublished_changes)";
    while sqlx::query_scalar(is_behind).fetch_one(&database).await? {
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    sqlx::raw_sql("VACUUM ANALYZE").execute(&database).await?;
    Ok(())
}

async fn page(client: &Client, case: &str) -> Result<usize> {
    let mut service = client.sessions();
    let list = |request: Value| from_value::<ListSessionsRequest>(request);
    let search = |query: &str| SearchMessagesRequest { query: query.to_owned(), ..Default::default() };

    Ok(match case {
        "across-feed" => {
            service.list_changes(ListChangesRequest::default()).await?.into_inner().changes.len()
        }
        "across-runs" => service.search_runs(SearchRunsRequest::default()).await?.into_inner().runs.len(),
        "across-activity" => {
            service.list_sessions(list(json!({"orderBy": 2}))?).await?.into_inner().sessions.len()
        }
        "across-rare-label" => {
            let request = list(json!({"filter": {"labels": {"app": "shop", "place": "zanzibar"}}}))?;
            service.list_sessions(request).await?.into_inner().sessions.len()
        }
        "across-search-common" => service.search_messages(search("order")).await?.into_inner().hits.len(),
        _ => service.search_messages(search("zanzi")).await?.into_inner().hits.len(),
    })
}

/// The median, in milliseconds.
async fn time(count: usize, read: impl AsyncFn() -> Result<usize>) -> Result<f64> {
    let mut times_ms = Vec::new();
    for _ in 0..count {
        let start = Instant::now();
        ensure!(read().await? >= RARE_SESSIONS, "a page lacks rows");
        times_ms.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(times_ms))
}

async fn change_latency(client: &Client) -> Result<Figure> {
    let mut batches = client.subscribe_changes(from_value(json!({"fromNow": true}))?);
    batches.try_next().await?;

    let mut times_ms = Vec::new();
    for number in 0..TIMED_CHANGES {
        let (start, event) =
            (Instant::now(), from_value(json!({"eventId": "title", "sessionUpdated": {"title": "New"}}))?);
        client.append(&number.to_string(), [event]).await?;
        ensure!(
            batches.try_next().await?.context("the feed ended")?.changes.len() == 1,
            "a change is missing"
        );
        times_ms.push(start.elapsed().as_secs_f64() * 1e3);
    }

    let detail =
        format!("from the start of an append to its change at a subscriber, of {TIMED_CHANGES} in a row");
    Ok(Figure {
        case: "across-change-p99",
        value: percentile(times_ms, 99),
        unit: "ms",
        target: Target::AtMost(250.0),
        detail,
    })
}
