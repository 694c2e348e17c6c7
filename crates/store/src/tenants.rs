//! Tenants and their API keys.
//!
//! A key is `tl_`, the tenant's id, `_`, and 32 random bytes, all in hex. It names its tenant so that it can
//! be looked up within that tenant. It is too random to guess, so a fast hash is enough to store it by.

use sha2::{Digest, Sha256};
use turnlog_core::TenantId;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::{CreateTenantResponse, Tenant};
use uuid::Uuid;

use crate::{Result, Store};

const KEY_PREFIX: &str = "tl_";

impl Store {
    /// Makes a tenant and its first key, or gives `None` if the name is taken.
    pub async fn create_tenant(&self, name: &str) -> Result<Option<CreateTenantResponse>> {
        let tenant_id = Uuid::new_v4();
        let api_key = new_key(tenant_id);

        let create_time_us: Option<i64> = sqlx::query_scalar(
            "WITH tenant AS (
                 INSERT INTO tenants (tenant_id, name, create_time_us)
                 VALUES ($1, $2, now_us())
                 ON CONFLICT (name) DO NOTHING
                 RETURNING tenant_id, create_time_us
             )
             INSERT INTO api_keys (tenant_id, key_sha256, create_time_us)
             SELECT tenant_id, $3, create_time_us FROM tenant
             RETURNING create_time_us",
        )
        .bind(tenant_id)
        .bind(name)
        .bind(&Sha256::digest(&api_key)[..])
        .fetch_optional(&self.pool)
        .await?;

        Ok(create_time_us.map(|time_us| {
            let tenant = Tenant {
                tenant_id: tenant_id.to_string(),
                name: name.to_owned(),
                create_time: Some(from_micros(time_us)),
            };
            CreateTenantResponse { tenant: Some(tenant), api_key }
        }))
    }

    /// Makes a further key for the tenant with this name, or gives `None` if there is no such tenant.
    pub async fn create_key(&self, tenant_name: &str) -> Result<Option<String>> {
        let Some(TenantId(tenant_id)) = self.tenant_named(tenant_name).await? else { return Ok(None) };
        let api_key = new_key(tenant_id);

        sqlx::query("INSERT INTO api_keys (tenant_id, key_sha256, create_time_us) VALUES ($1, $2, now_us())")
            .bind(tenant_id)
            .bind(&Sha256::digest(&api_key)[..])
            .execute(&self.pool)
            .await?;
        Ok(Some(api_key))
    }

    /// The tenant with this name.
    pub async fn tenant_named(&self, name: &str) -> Result<Option<TenantId>> {
        let tenant_id = sqlx::query_scalar("SELECT tenant_id FROM tenants WHERE name = $1").bind(name);
        Ok(tenant_id.fetch_optional(&self.pool).await?.map(TenantId))
    }

    /// The tenant whose key this is.
    pub async fn authenticate(&self, api_key: &str) -> Result<Option<TenantId>> {
        let Some(tenant_id) = tenant_of(api_key) else { return Ok(None) };

        let found = sqlx::query("SELECT FROM api_keys WHERE tenant_id = $1 AND key_sha256 = $2")
            .bind(tenant_id)
            .bind(&Sha256::digest(api_key)[..])
            .fetch_optional(&self.pool)
            .await?;
        Ok(found.map(|_| TenantId(tenant_id)))
    }
}

fn new_key(tenant_id: Uuid) -> String {
    format!("{KEY_PREFIX}{}_{}", tenant_id.simple(), hex::encode(rand::random::<[u8; 32]>()))
}

fn tenant_of(api_key: &str) -> Option<Uuid> {
    let (tenant_id, _secret) = api_key.strip_prefix(KEY_PREFIX)?.split_once('_')?;
    tenant_id.parse().ok()
}
