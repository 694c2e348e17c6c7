//! The readers of the change feed: a subscriber, and a webhook's receiver that refuses some deliveries at first.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::http::StatusCode;
use axum::{Json, Router};
use futures::StreamExt;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use turnlog_client::Client;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Change, CreateWebhookRequest, Event, SubscribeChangesRequest};

/// Longer than an attempt that a crash cut short stays claimed.
const PATIENCE: Duration = Duration::from_secs(120);
const REFUSED_EVERY: usize = 50;

/// A change's seq, type and run.
pub type Entry = (u64, String, String);

/// What has arrived, by session.
#[derive(Default)]
pub struct Arrivals {
    pub streamed: BTreeMap<String, Vec<Entry>>,
    pub posted: BTreeMap<String, BTreeSet<Entry>>,
    post_count: usize,
}

pub struct Readers {
    arrivals: Arc<Mutex<Arrivals>>,
    _tasks: JoinSet<()>,
}

impl Readers {
    pub async fn start(client: &Client) -> Result<Readers> {
        let (arrivals, mut tasks) = (Arc::<Mutex<Arrivals>>::default(), JoinSet::new());
        let (of_stream, of_webhook) = (arrivals.clone(), arrivals.clone());

        let mut batches = client.subscribe_changes(SubscribeChangesRequest::default());
        batches.next().await.transpose()?;
        tasks.spawn(async move {
            while let Some(Ok(batch)) = batches.next().await {
                for change in batch.changes {
                    lock(&of_stream)
                        .streamed
                        .entry(change.session_id.clone())
                        .or_default()
                        .push(entry(change));
                }
            }
        });

        let receive = async move |Json(mut body): Json<Value>| {
            let (change, mut arrivals) = (
                serde_json::from_value::<Change>(body["data"].take()).unwrap_or_default(),
                lock(&of_webhook),
            );
            arrivals.post_count += 1;
            if arrivals.post_count % REFUSED_EVERY == 0 {
                return StatusCode::SERVICE_UNAVAILABLE;
            }
            arrivals.posted.entry(change.session_id.clone()).or_default().insert(entry(change));
            StatusCode::NO_CONTENT
        };
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        tasks.spawn(async { drop(axum::serve(listener, Router::new().fallback(receive)).await) });

        client.admin().create_webhook(CreateWebhookRequest { url, ..Default::default() }).await?;
        Ok(Readers { arrivals, _tasks: tasks })
    }

    /// Waits a while for so many changes of each of these sessions, and gives what has arrived.
    pub async fn finish(self, counts: &BTreeMap<&str, usize>) -> Arrivals {
        let has_all = |Arrivals { streamed, posted, .. }: &Arrivals| {
            counts.iter().all(|(session_id, count)| {
                streamed
                    .get(*session_id)
                    .map_or(0, Vec::len)
                    .min(posted.get(*session_id).map_or(0, BTreeSet::len))
                    >= *count
            })
        };
        let start = Instant::now();
        while !has_all(&lock(&self.arrivals)) && start.elapsed() < PATIENCE {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        std::mem::take(&mut lock(&self.arrivals))
    }
}

/// The changes that a log implies. It is written apart from the product's own table, for the events of this workload.
pub fn implied(log: &[Event]) -> Vec<Entry> {
    let of_event = |event: &Event| {
        let name = match event.body.as_ref()? {
            Body::SessionUpdated(_) | Body::SessionEnded(_) => "session.updated",
            Body::RunStarted(_) => "run.started",
            Body::RunCompleted(_) => "run.completed",
            Body::RunFailed(_) => "run.failed",
            Body::RunCanceled(_) => "run.canceled",
            Body::RunInterrupted(_) => "run.interrupted",
            Body::InteractionRequested(_) => "interaction.requested",
            Body::InteractionResolved(_) => "interaction.resolved",
            _ => return None,
        };
        let is_stopped = matches!(&event.body, Some(Body::RunCompleted(end)) if end.budget_reached);
        let names = is_stopped.then_some("budget.reached").into_iter().chain([name]);
        Some(Vec::from_iter(names.map(|name| (event.seq, name.to_owned(), event.run_id.clone()))))
    };
    let created = log.first().map(|_| (1, "session.created".to_owned(), String::new()));
    created.into_iter().chain(log.iter().filter_map(of_event).flatten()).collect()
}

fn entry(change: Change) -> Entry {
    (change.seq, change.r#type, change.run_id)
}

fn lock(arrivals: &Mutex<Arrivals>) -> MutexGuard<'_, Arrivals> {
    arrivals.lock().unwrap_or_else(PoisonError::into_inner)
}
