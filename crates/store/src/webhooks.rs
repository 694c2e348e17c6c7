//! A tenant's webhooks. Their secrets come and go encrypted.

use turnlog_core::{TenantId, limits};
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::Webhook;

use crate::{Result, Store};

/// A webhook with its secrets.
#[derive(Debug, sqlx::FromRow)]
pub struct StoredWebhook {
    /// Its id.
    pub webhook_id: String,
    /// Its address.
    pub url: String,
    /// Its secrets, encrypted.
    pub sealed: Vec<u8>,
    types: String,
    agent: String,
    create_time_us: i64,
}

impl From<StoredWebhook> for Webhook {
    fn from(StoredWebhook { webhook_id, url, types, agent, create_time_us, .. }: StoredWebhook) -> Webhook {
        let types = types.split_whitespace().map(str::to_owned).collect();
        Webhook { webhook_id, url, types, agent, create_time: Some(from_micros(create_time_us)) }
    }
}

impl Store {
    /// Adds a webhook, or gives `None` if it would be one more than a tenant may have.
    pub async fn add_webhook(
        &self,
        tenant: TenantId,
        webhook: &Webhook,
        sealed: &[u8],
    ) -> Result<Option<Webhook>> {
        let query = sqlx::query_as::<_, StoredWebhook>(
            "INSERT INTO webhooks (tenant_id, webhook_id, url, types, agent, sealed)
             SELECT $1, $2, $3, $4, $5, $6 WHERE (SELECT count(*) FROM webhooks WHERE tenant_id = $1) < $7
             RETURNING *",
        );
        let query =
            query.bind(tenant.0).bind(&webhook.webhook_id).bind(&webhook.url).bind(webhook.types.join(" "));
        let query = query.bind(&webhook.agent).bind(sealed).bind(limits::WEBHOOKS.max as i64);

        let mut transaction = self.begin_alone(tenant).await?;
        let stored = query.fetch_optional(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(stored.map(Webhook::from))
    }

    /// All of a tenant's webhooks, oldest first.
    pub async fn webhooks(&self, tenant: TenantId) -> Result<Vec<StoredWebhook>> {
        let query =
            sqlx::query_as("SELECT * FROM webhooks WHERE tenant_id = $1 ORDER BY create_time_us, webhook_id");
        Ok(query.bind(tenant.0).fetch_all(&self.pool).await?)
    }

    /// One of them.
    pub async fn webhook(&self, tenant: TenantId, webhook_id: &str) -> Result<Option<StoredWebhook>> {
        let query = sqlx::query_as("SELECT * FROM webhooks WHERE tenant_id = $1 AND webhook_id = $2");
        Ok(query.bind(tenant.0).bind(webhook_id).fetch_optional(&self.pool).await?)
    }

    /// Replaces a webhook's secrets, unless they have changed since it was read. Tells whether it did.
    pub async fn reseal_webhook(
        &self,
        tenant: TenantId,
        webhook: &StoredWebhook,
        sealed: &[u8],
    ) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE webhooks SET sealed = $4 WHERE (tenant_id, webhook_id, sealed) = ($1, $2, $3)",
        );
        let query = query.bind(tenant.0).bind(&webhook.webhook_id).bind(&webhook.sealed).bind(sealed);
        Ok(query.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Removes a webhook with its deliveries, and tells whether there was one.
    pub async fn delete_webhook(&self, tenant: TenantId, webhook_id: &str) -> Result<bool> {
        let query = sqlx::query("DELETE FROM webhooks WHERE tenant_id = $1 AND webhook_id = $2");
        Ok(query.bind(tenant.0).bind(webhook_id).execute(&self.pool).await?.rows_affected() > 0)
    }
}
