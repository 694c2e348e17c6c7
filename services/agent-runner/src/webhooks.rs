//! Posting tenants' changes to their webhooks. It is done here, since only this service connects to tenants' servers.
//!
//! Each webhook with due deliveries has a task of its own, so a slow one holds up no other.

use std::collections::HashSet;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use reqwest::Client;
use reqwest::header::CONTENT_TYPE;
use serde_json::json;
use tokio::task::JoinSet;
use tracing::Instrument;
use turnlog_access::{Secrets, WebhookKeys};
use turnlog_egress::Rule;
use turnlog_host::Host;
use turnlog_host::telemetry::instruments::{Counter, KeyValue, counter};
use turnlog_proto::v1::{Delivery, DeliveryStatus};
use turnlog_store::{StoredWebhook, WebhookKey};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
const TIMEOUT: Duration = Duration::from_secs(15);
const CLAIM_PERIOD: Duration = Duration::from_secs(25);
const ATTEMPTS_AT_ONCE: usize = 16;
const CONNECTIONS: u32 = 2;
/// The waits between attempts, which add up to just over a day.
const RETRY_SECONDS: [u64; 12] = [3, 15, 60, 300, 900, 1_800, 3_600, 7_200, 14_400, 18_000, 18_000, 23_000];

#[derive(Clone)]
struct WebhookSender {
    host: Host,
    http: Client,
    egress: Rule,
    attempts: Counter<u64>,
}

pub async fn run(mut host: Host, http: Client, egress: Rule) {
    host.store = host.store.apart(CONNECTIONS);
    let attempts = counter("turnlog_webhook_attempts", "Attempts to deliver a change to a webhook.");
    ["delivered", "retried", "failed"]
        .into_iter()
        .for_each(|outcome| attempts.add(0, &[KeyValue::new("outcome", outcome)]));
    let (sender, mut tasks, mut served) =
        (WebhookSender { host, http, egress, attempts }, JoinSet::new(), HashSet::new());

    loop {
        while let Some(ended) = tasks.try_join_next() {
            // A task that panicked would leave its webhook unserved for ever, so the panic goes on.
            served.remove(&ended.unwrap_or_else(|error: tokio::task::JoinError| {
                std::panic::resume_unwind(error.into_panic())
            }));
        }
        // The host reports an outage, and what was claimed falls due again.
        for key in sender.host.store.due_webhooks().await.unwrap_or_default() {
            if served.insert(key.clone()) {
                let sender = sender.clone();
                tasks.spawn(async move {
                    sender.serve(&key).await;
                    key
                });
            }
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

impl WebhookSender {
    /// Sends a webhook's deliveries until none is due or under way.
    async fn serve(&self, key: &WebhookKey) {
        let mut under_way = FuturesUnordered::new();
        loop {
            let room = ATTEMPTS_AT_ONCE - under_way.len();
            if room >= ATTEMPTS_AT_ONCE / 2 {
                // Those under way must go on meanwhile, or they could keep the connections that the claim waits for.
                let mut claiming = std::pin::pin!(self.host.store.claim_deliveries(key, CLAIM_PERIOD, room));
                let claimed = loop {
                    tokio::select! {
                        claimed = &mut claiming => break claimed.unwrap_or_default(),
                        Some(()) = under_way.next() => {}
                    }
                };
                under_way.extend(claimed.into_iter().map(|delivery| {
                    let span = tracing::info_span!(
                        parent: None,
                        "deliver",
                        otel.kind = "client",
                        tenant = %key.tenant,
                        delivery = delivery.delivery_id
                    );
                    self.attempt(key, delivery).instrument(span)
                }));
            }
            if let Ok(None) = tokio::time::timeout(POLL_INTERVAL, under_way.next()).await {
                return;
            }
        }
    }

    async fn attempt(&self, key: &WebhookKey, mut delivery: Delivery) {
        let Ok(Some(webhook)) = self.host.store.webhook(key.tenant, &key.webhook_id).await else { return };
        let outcome = self.post(key, &webhook, &delivery).await;

        let retry_seconds = RETRY_SECONDS.get(delivery.attempt_count.saturating_sub(1) as usize);
        let (status, label) = match (&outcome, retry_seconds) {
            (Ok(_), _) => (DeliveryStatus::Delivered, "delivered"),
            (Err(_), Some(_)) => (DeliveryStatus::Pending, "retried"),
            (Err(_), None) => (DeliveryStatus::Failed, "failed"),
        };
        self.attempts.add(1, &[KeyValue::new("outcome", label)]);

        (delivery.status, delivery.outcome) = (status.into(), outcome.unwrap_or_else(|cause| cause));
        let retry_delay = Duration::from_secs(retry_seconds.copied().unwrap_or(0));
        self.host.store.finish_attempt(key, &delivery, retry_delay).await.ok();
    }

    /// Nothing of the response but its status is kept, and no error is quoted, since the address may hold a key.
    async fn post(
        &self,
        key: &WebhookKey,
        webhook: &StoredWebhook,
        delivery: &Delivery,
    ) -> Result<String, String> {
        self.egress
            .admit(&webhook.url)
            .await
            .map_err(|refused| format!("the address is refused: {refused}"))?;
        let keys = Secrets(&self.host).open::<WebhookKeys>(key.tenant, &key.webhook_id, &webhook.sealed);
        let keys = keys.map_err(|fault| format!("the secret cannot be read: {}", fault.message))?;

        let (change, now) = (delivery.change.clone().unwrap_or_default(), jiff::Timestamp::now().as_second());
        let body = json!({"type": change.r#type, "timestamp": change.time, "data": change}).to_string();
        let request = self
            .http
            .post(&webhook.url)
            .timeout(TIMEOUT)
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &delivery.delivery_id)
            .header("webhook-timestamp", now)
            .header("webhook-signature", keys.sign(&delivery.delivery_id, now, &body));

        match request.body(body).send().await {
            Ok(response) if response.status().is_success() => {
                Ok(format!("HTTP {}", response.status().as_u16()))
            }
            Ok(response) => Err(format!("HTTP {}", response.status().as_u16())),
            Err(error) if error.is_timeout() => Err(format!("no answer in {TIMEOUT:?}")),
            Err(error) if error.is_connect() => Err("the server cannot be reached".to_owned()),
            Err(_) => Err("the connection broke".to_owned()),
        }
    }
}
