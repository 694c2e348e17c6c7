//! Setting up a tenant's webhooks, and looking after their deliveries. The agent-runner sends those.

use turnlog_access::{Caller, Secrets, WebhookKeys};
use turnlog_core::agent::check_url;
use turnlog_core::{Fault, Reason, changes, check_id, check_optional_id, limits};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{
    CreateWebhookRequest, CreateWebhookResponse, DeliveryStatus, ListDeliveriesRequest,
    ListDeliveriesResponse, RedeliverRequest, RotateWebhookSecretRequest, Webhook,
};
use turnlog_store::{StoredWebhook, WebhookKey, page_size};
use uuid::Uuid;

use crate::Ingest;

impl Ingest {
    pub(crate) async fn new_webhook(
        &self,
        caller: &Caller,
        CreateWebhookRequest { url, mut types, agent }: CreateWebhookRequest,
    ) -> Result<CreateWebhookResponse, Fault> {
        limits::WEBHOOK_URL_BYTES.check("the length of the url", url.len())?;
        check_url("url", &url).and(changes::check_types(&types)).and(check_optional_id("agent", &agent))?;
        types.sort();
        types.dedup();

        let (tenant, keys, webhook_id) =
            (caller.tenant()?, WebhookKeys::random()?, format!("wh_{}", Uuid::new_v4().simple()));
        caller.audit_target(&webhook_id);
        let sealed = Secrets(&self.host).seal(tenant, &webhook_id, &keys)?;

        let webhook = Webhook { webhook_id, url, types, agent, create_time: None };
        let limits::Limit { name, max } = limits::WEBHOOKS;
        match self.host.store.add_webhook(tenant, &webhook, &sealed).await? {
            None => Err(Reason::LimitExceeded.because(format!("there is no room: {name} is {max}"))),
            webhook => Ok(CreateWebhookResponse { webhook, secret: keys.secret() }),
        }
    }

    pub(crate) async fn remove_webhook(&self, caller: &Caller, webhook_id: &str) -> Result<bool, Fault> {
        caller.audit_target(webhook_id);
        check_id("webhook_id", webhook_id)?;
        Ok(self.host.store.delete_webhook(caller.tenant()?, webhook_id).await?)
    }

    /// An old secret that can no longer be opened is dropped, so this also mends a webhook after a change of key.
    pub(crate) async fn rotate_secret(
        &self,
        caller: &Caller,
        request: &RotateWebhookSecretRequest,
    ) -> Result<String, Fault> {
        caller.audit_target(&request.webhook_id);
        let (store, secrets) = (&self.host.store, Secrets(&self.host));

        loop {
            let (WebhookKey { tenant, webhook_id }, stored) =
                self.find_webhook(caller, &request.webhook_id).await?;
            let keys = match secrets.open::<WebhookKeys>(tenant, &webhook_id, &stored.sealed) {
                Ok(old) if !request.revoke_old => old.rotated(store.now_us().await? / 1_000_000)?,
                _ => WebhookKeys::random()?,
            };
            if store.reseal_webhook(tenant, &stored, &secrets.seal(tenant, &webhook_id, &keys)?).await? {
                return Ok(keys.secret());
            }
        }
    }

    pub(crate) async fn deliveries(
        &self,
        caller: &Caller,
        request: &ListDeliveriesRequest,
    ) -> Result<ListDeliveriesResponse, Fault> {
        DeliveryStatus::try_from(request.status)
            .map_err(|error| Reason::InvalidRequest.because(format!("status: {error}")))?;
        let question = ListDeliveriesRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let tokens = PageTokens::new("deliveries", &question);
        let (before, (key, _)) =
            (tokens.read(&request.page_token)?, self.find_webhook(caller, &request.webhook_id).await?);

        let page = self
            .host
            .store
            .list_deliveries(&key, request.status, before, page_size(request.page_size))
            .await?;
        let next_page_token =
            tokens.after(page.last_before_more().and_then(|last| key.position_of(&last.delivery_id)));
        Ok(ListDeliveriesResponse { deliveries: page.rows, next_page_token })
    }

    pub(crate) async fn queue_again(
        &self,
        caller: &Caller,
        request: &RedeliverRequest,
    ) -> Result<u64, Fault> {
        caller.audit_target(&request.webhook_id);
        check_optional_id("delivery_id", &request.delivery_id)?;
        let (key, _) = self.find_webhook(caller, &request.webhook_id).await?;
        if request.delivery_id.is_empty() {
            return Ok(self.host.store.redeliver(&key, None).await?);
        }

        match self
            .host
            .store
            .redeliver(&key, Some(key.position_of(&request.delivery_id).unwrap_or(0)))
            .await?
        {
            0 => {
                Err(Reason::NotFound
                    .because(format!("the webhook has no delivery {:?}", request.delivery_id)))
            }
            count => Ok(count),
        }
    }

    async fn find_webhook(
        &self,
        caller: &Caller,
        webhook_id: &str,
    ) -> Result<(WebhookKey, StoredWebhook), Fault> {
        check_id("webhook_id", webhook_id)?;
        let key = WebhookKey { tenant: caller.tenant()?, webhook_id: webhook_id.to_owned() };
        let stored = self.host.store.webhook(key.tenant, webhook_id).await?;
        Ok((
            key,
            stored.ok_or_else(|| Reason::NotFound.because(format!("there is no webhook {webhook_id:?}")))?,
        ))
    }
}
