//! Tenants' secrets. They come and go encrypted, with a key that the database lacks.

use turnlog_core::{TenantId, limits};
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::Secret;

use crate::{Result, Store};

impl Store {
    /// Sets a secret, or gives `None` if it would be one more than a tenant may have.
    pub async fn put_encrypted_secret(
        &self,
        tenant: TenantId,
        name: &str,
        encrypted: &[u8],
    ) -> Result<Option<Secret>> {
        let row = sqlx::query_as(
            "INSERT INTO secrets (tenant_id, name, sealed, update_time_us)
             SELECT $1, $2, $3, now_us()
             WHERE (SELECT count(*) FROM secrets WHERE tenant_id = $1 AND name <> $2) < $4
             ON CONFLICT (tenant_id, name)
                 DO UPDATE SET sealed = excluded.sealed, update_time_us = excluded.update_time_us
             RETURNING name, update_time_us",
        )
        .bind(tenant.0)
        .bind(name)
        .bind(encrypted)
        .bind(limits::SECRETS.max as i64);

        let mut transaction = self.begin_alone(tenant).await?;
        let stored = row.fetch_optional(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(stored.map(describe))
    }

    /// A secret's encrypted value.
    pub async fn encrypted_secret(&self, tenant: TenantId, name: &str) -> Result<Option<Vec<u8>>> {
        let query = sqlx::query_scalar("SELECT sealed FROM secrets WHERE tenant_id = $1 AND name = $2");
        Ok(query.bind(tenant.0).bind(name).fetch_optional(&self.pool).await?)
    }

    /// The name and the encrypted value of each of a tenant's secrets.
    pub async fn encrypted_secrets(&self, tenant: TenantId) -> Result<Vec<(String, Vec<u8>)>> {
        let query = sqlx::query_as("SELECT name, sealed FROM secrets WHERE tenant_id = $1");
        Ok(query.bind(tenant.0).fetch_all(&self.pool).await?)
    }

    /// Removes a secret, and tells whether there was one.
    pub async fn delete_secret(&self, tenant: TenantId, name: &str) -> Result<bool> {
        let query = sqlx::query("DELETE FROM secrets WHERE tenant_id = $1 AND name = $2");
        Ok(query.bind(tenant.0).bind(name).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// All of a tenant's secrets, by name.
    pub async fn list_secrets(&self, tenant: TenantId) -> Result<Vec<Secret>> {
        let query =
            sqlx::query_as("SELECT name, update_time_us FROM secrets WHERE tenant_id = $1 ORDER BY name");
        Ok(query.bind(tenant.0).fetch_all(&self.pool).await?.into_iter().map(describe).collect())
    }
}

pub(crate) fn describe((name, update_time_us): (String, i64)) -> Secret {
    Secret { name, update_time: Some(from_micros(update_time_us)) }
}
