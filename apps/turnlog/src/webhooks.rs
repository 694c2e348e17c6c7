//! `turnlog webhooks`: having changes posted to the tenant's own servers.

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand, ValueEnum};
use futures::{StreamExt, TryStreamExt};
use turnlog_client::Client;
use turnlog_client::v1::{
    CreateWebhookRequest, DeleteWebhookRequest, Delivery, DeliveryStatus, ListDeliveriesRequest,
    ListWebhooksRequest, RedeliverRequest, RotateWebhookSecretRequest,
};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::display::text::{counted, word};
use turnlog_command_line::display::time;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog webhooks create https://example.com/hooks --type run.failed --type interaction.requested
  turnlog webhooks list
  turnlog webhooks deliveries WEBHOOK --status failed
  turnlog webhooks redeliver WEBHOOK
  turnlog webhooks rotate WEBHOOK
  turnlog webhooks delete WEBHOOK";

/// Have changes posted to your own server
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Webhooks {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// Make a webhook, and print the secret that its deliveries are signed with
    Create {
        /// Where to post
        #[arg(value_name = "URL")]
        address: String,

        /// Only changes of this type. Repeat it for several [default: all]
        #[arg(long = "type", value_name = "TYPE")]
        types: Vec<String>,

        /// Only sessions of this agent
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// List the webhooks
    List,
    /// List a webhook's deliveries, newest first
    Deliveries {
        /// The webhook's id
        webhook: String,

        /// Only those with this status
        #[arg(long)]
        status: Option<Status>,

        /// The most to list
        #[arg(long, value_name = "COUNT", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
    },
    /// Send a delivery again
    Redeliver {
        /// The webhook's id
        webhook: String,

        /// The delivery's id [default: all that have not been delivered]
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        delivery: Option<String>,
    },
    /// Print a new secret. The old one signs beside it for a day
    Rotate {
        /// The webhook's id
        webhook: String,

        /// Stop signing with the old secret at once
        #[arg(long)]
        revoke_old: bool,
    },
    /// Remove a webhook with its deliveries
    Delete {
        /// The webhook's id
        webhook: String,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Status {
    Pending,
    Delivered,
    Failed,
}

impl Webhooks {
    pub async fn run(self) -> Result<()> {
        let (client, json) = (self.remote.connection.client()?, self.remote.json);
        let mut admin = client.admin();

        match self.action {
            Action::Create { address, types, agent } => {
                let request = CreateWebhookRequest { url: address, types, agent: agent.unwrap_or_default() };
                let created = admin.create_webhook(request).await?.into_inner();
                if json {
                    return output::json(&created);
                }
                let webhook_id = created.webhook.unwrap_or_default().webhook_id;
                output::note(format!("Made the webhook {webhook_id}. Its secret is shown only this once:"));
                output::line(created.secret)
            }
            Action::List => list(&client, json).await,
            Action::Deliveries { webhook, status, limit } => {
                deliveries(&client, webhook, status, limit, json).await
            }
            Action::Redeliver { webhook, delivery } => {
                let request =
                    RedeliverRequest { webhook_id: webhook, delivery_id: delivery.unwrap_or_default() };
                let queued = admin.redeliver(request).await?.into_inner();
                output::note(format!("Queued {} again.", counted(queued.delivery_count, "change")));
                if json { output::json(&queued) } else { Ok(()) }
            }
            Action::Rotate { webhook, revoke_old } => {
                let request = RotateWebhookSecretRequest { webhook_id: webhook, revoke_old };
                let rotated = admin.rotate_webhook_secret(request).await?.into_inner();
                if json { output::json(&rotated) } else { output::line(rotated.secret) }
            }
            Action::Delete { webhook } => {
                let removed =
                    admin.delete_webhook(DeleteWebhookRequest { webhook_id: webhook }).await?.into_inner();
                ensure!(removed.existed, "there is no such webhook; `turnlog webhooks list` shows them");
                output::note("Deleted the webhook.");
                if json { output::json(&removed) } else { Ok(()) }
            }
        }
    }
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let webhooks = client.admin().list_webhooks(ListWebhooksRequest {}).await?.into_inner().webhooks;
    if webhooks.is_empty() {
        output::note("There are no webhooks. `turnlog webhooks create URL` makes one.");
        return Ok(());
    }
    output::list(&webhooks, json, ["WEBHOOK", "URL", "TYPES", "AGENT"], |webhook| {
        let types = if webhook.types.is_empty() { "all".to_owned() } else { webhook.types.join(", ") };
        [webhook.webhook_id.clone(), webhook.url.clone(), types, webhook.agent.clone()]
    })
}

async fn deliveries(
    client: &Client,
    webhook_id: String,
    status: Option<Status>,
    limit: u32,
    json: bool,
) -> Result<()> {
    let status = match status {
        None => DeliveryStatus::Unspecified,
        Some(Status::Pending) => DeliveryStatus::Pending,
        Some(Status::Delivered) => DeliveryStatus::Delivered,
        Some(Status::Failed) => DeliveryStatus::Failed,
    };
    let request = ListDeliveriesRequest {
        webhook_id,
        status: status.into(),
        page_size: limit.saturating_add(1),
        ..Default::default()
    };
    let mut rest = client.list_deliveries(request).fuse();
    let deliveries: Vec<Delivery> = rest.by_ref().take(limit as usize).try_collect().await?;

    output::list(
        &deliveries,
        json,
        ["DELIVERY", "TYPE", "SESSION", "STATUS", "ATTEMPTS", "NEXT", "OUTCOME"],
        |delivery| {
            let change = delivery.change.clone().unwrap_or_default();
            [
                delivery.delivery_id.clone(),
                change.r#type,
                change.session_id,
                word(delivery.status().as_str_name()),
                delivery.attempt_count.to_string(),
                time::relative(delivery.due_time),
                delivery.outcome.clone(),
            ]
        },
    )?;
    if rest.try_next().await?.is_some() {
        output::note(format!("These are the newest {limit}. `--limit` lists more."));
    }
    Ok(())
}
