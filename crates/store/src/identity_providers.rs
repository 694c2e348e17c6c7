//! Tenants' OpenID Connect providers.

use std::collections::HashMap;

use prost::Message;
use turnlog_core::TenantId;
use turnlog_proto::v1::IdentityProvider;

use crate::{Result, Store, TenantStanding};

/// A tenant's provider, as of the moment that it was read.
#[derive(Clone, Debug)]
pub struct ProviderStanding {
    /// Its tenant.
    pub tenant: TenantStanding,
    /// The provider.
    pub provider: IdentityProvider,
    /// When it was set.
    pub update_time_us: i64,
}

#[derive(sqlx::FromRow)]
struct Row {
    name: String,
    #[sqlx(flatten)]
    tenant: TenantStanding,
    provider: Vec<u8>,
    update_time_us: i64,
}

impl Store {
    /// Sets or removes the tenant's provider.
    pub async fn set_identity_provider(
        &self,
        tenant: TenantId,
        provider: Option<&IdentityProvider>,
    ) -> Result<()> {
        let query = match provider {
            None => sqlx::query("DELETE FROM identity_providers WHERE tenant_id = $1").bind(tenant.0),
            Some(provider) => sqlx::query(
                "INSERT INTO identity_providers (tenant_id, update_time_us, provider)
                 VALUES ($1, now_us(), $2)
                 ON CONFLICT (tenant_id) DO UPDATE SET update_time_us = now_us(), provider = $2
                 WHERE identity_providers.provider <> $2",
            )
            .bind(tenant.0)
            .bind(provider.encode_to_vec()),
        };
        query.execute(&self.pool).await?;
        Ok(())
    }

    /// The tenant's provider, if it has one.
    pub async fn identity_provider(&self, tenant: TenantId) -> Result<Option<IdentityProvider>> {
        let query = sqlx::query_scalar("SELECT provider FROM identity_providers WHERE tenant_id = $1");
        let stored: Option<Vec<u8>> = query.bind(tenant.0).fetch_optional(&self.pool).await?;
        Ok(stored.map(|bytes| IdentityProvider::decode(&*bytes)).transpose()?)
    }

    /// The provider of each of these tenants that has one, by the tenant's name.
    pub async fn provider_standings(&self, names: &[String]) -> Result<HashMap<String, ProviderStanding>> {
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT tenant_standings.*, provider, update_time_us
             FROM tenant_standings JOIN identity_providers USING (tenant_id)
             WHERE name = ANY($1)",
        )
        .bind(names)
        .fetch_all(&self.pool)
        .await?;

        let read = |Row { name, tenant, provider, update_time_us }| {
            Ok((
                name,
                ProviderStanding { tenant, provider: IdentityProvider::decode(&*provider)?, update_time_us },
            ))
        };
        rows.into_iter().map(read).collect()
    }
}
