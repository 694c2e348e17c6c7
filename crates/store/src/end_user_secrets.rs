//! End users' own secrets, encrypted, and the claim by which only one runner renews one.

use turnlog_core::{TenantId, limits};
use turnlog_proto::v1::Secret;

use crate::secrets::describe;
use crate::{Result, Store};

/// Names one secret of an end user.
#[derive(Clone, Debug)]
pub struct EndUserSecret {
    /// The tenant.
    pub tenant: TenantId,
    /// Whose it is.
    pub end_user: String,
    /// Its name.
    pub name: String,
}

/// Binds a secret's key as the first three parameters.
macro_rules! keyed {
    ($query:expr, $secret:expr) => {
        $query.bind($secret.tenant.0).bind(&$secret.end_user).bind(&$secret.name)
    };
}

impl Store {
    /// Sets it, or gives `None` if it would be one more than an end user may have.
    pub async fn put_end_user_secret(
        &self,
        secret: &EndUserSecret,
        encrypted: &[u8],
    ) -> Result<Option<Secret>> {
        let query = sqlx::query_as(
            "INSERT INTO end_user_secrets (tenant_id, end_user, name, sealed, update_time_us)
             SELECT $1, $2, $3, $4, now_us()
             WHERE (SELECT count(*) FROM end_user_secrets WHERE (tenant_id, end_user) = ($1, $2) AND name <> $3) < $5
             ON CONFLICT (tenant_id, end_user, name)
                 DO UPDATE SET sealed = $4, update_time_us = excluded.update_time_us, renewal_until_us = 0
             RETURNING name, update_time_us",
        );
        let query = keyed!(query, secret).bind(encrypted).bind(limits::SECRETS.max as i64);
        Ok(query.fetch_optional(&self.pool).await?.map(describe))
    }

    /// Its encrypted value.
    pub async fn end_user_secret(&self, secret: &EndUserSecret) -> Result<Option<Vec<u8>>> {
        let query = sqlx::query_scalar(
            "SELECT sealed FROM end_user_secrets WHERE (tenant_id, end_user, name) = ($1, $2, $3)",
        );
        Ok(keyed!(query, secret).fetch_optional(&self.pool).await?)
    }

    /// Removes it, and tells whether there was one.
    pub async fn delete_end_user_secret(&self, secret: &EndUserSecret) -> Result<bool> {
        let query =
            sqlx::query("DELETE FROM end_user_secrets WHERE (tenant_id, end_user, name) = ($1, $2, $3)");
        Ok(keyed!(query, secret).execute(&self.pool).await?.rows_affected() > 0)
    }

    /// All of an end user's secrets, by name.
    pub async fn list_end_user_secrets(&self, tenant: TenantId, end_user: &str) -> Result<Vec<Secret>> {
        let query = sqlx::query_as(
            "SELECT name, update_time_us FROM end_user_secrets WHERE (tenant_id, end_user) = ($1, $2) ORDER BY name",
        );
        Ok(query
            .bind(tenant.0)
            .bind(end_user)
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(describe)
            .collect())
    }

    /// Takes the sole right to renew it for a while, if it is still `encrypted` and nobody else has that right.
    pub async fn claim_renewal(
        &self,
        secret: &EndUserSecret,
        encrypted: &[u8],
        period_us: i64,
    ) -> Result<bool> {
        let query = sqlx::query(
            "UPDATE end_user_secrets SET renewal_until_us = now_us() + $5
             WHERE (tenant_id, end_user, name, sealed) = ($1, $2, $3, $4) AND renewal_until_us < now_us()",
        );
        Ok(keyed!(query, secret).bind(encrypted).bind(period_us).execute(&self.pool).await?.rows_affected()
            > 0)
    }

    /// Gives that right back, with the new value. A secret that was set or deleted meanwhile stays so.
    pub async fn finish_renewal(&self, secret: &EndUserSecret, old: &[u8], new: &[u8]) -> Result<()> {
        let query = sqlx::query(
            "UPDATE end_user_secrets SET sealed = $5, renewal_until_us = 0, update_time_us = now_us()
             WHERE (tenant_id, end_user, name, sealed) = ($1, $2, $3, $4)",
        );
        keyed!(query, secret).bind(old).bind(new).execute(&self.pool).await?;
        Ok(())
    }
}
