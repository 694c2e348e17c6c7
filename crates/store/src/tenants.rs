//! Tenants, and their suspension.

use prost::Message;
use turnlog_core::{Fault, Reason, SessionKey, TenantId};
use turnlog_proto::internal::RunRecord;
use turnlog_proto::time::from_micros;
use turnlog_proto::v1::{CreateKeyRequest, CreateTenantResponse, KeyScope, Quotas, Run, Tenant};
use uuid::Uuid;

use crate::end_users::name_sha256;
use crate::keys::insert_key;
use crate::quotas::write_quotas;
use crate::sessions::stored_key;
use crate::{Connection, Page, Result, Store, Transaction};

type TenantRow = (Uuid, String, i64, Option<i64>);

/// What decides whether any credential of a tenant's works, as of the moment that it was read.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct TenantStanding {
    tenant_id: Uuid,
    is_suspended: bool,
    /// The hashes of its end users who were lately erased, in order, and when each was.
    erased_names: Vec<[u8; 32]>,
    erase_times_us: Vec<i64>,
}

impl TenantStanding {
    /// The tenant.
    pub fn id(&self) -> TenantId {
        TenantId(self.tenant_id)
    }

    /// Refuses a tenant that is suspended.
    pub fn check(&self) -> std::result::Result<(), Fault> {
        match self.is_suspended {
            true => Err(Reason::TenantSuspended.because("the operator has suspended this tenant")),
            false => Ok(()),
        }
    }

    /// Refuses a token whose end user has been erased since it was minted.
    pub fn check_end_user(&self, end_user: &str, mint_time_us: i64) -> std::result::Result<(), Fault> {
        match self.erased_names.binary_search(&name_sha256(self.id(), end_user)) {
            Ok(place) if self.erase_times_us[place] >= mint_time_us => {
                Err(Reason::TokenExpired.because("the token's end user has been erased"))
            }
            _ => Ok(()),
        }
    }
}

impl Store {
    /// Begins a transaction that waits for the tenant's others of its kind, so that two which count what it has
    /// cannot both take the last place. It holds up no write to a session.
    pub(crate) async fn begin_alone(&self, tenant: TenantId) -> Result<Transaction> {
        let mut transaction = self.pool.begin().await?;
        let lock = sqlx::query("SELECT FROM tenants WHERE tenant_id = $1 FOR NO KEY UPDATE").bind(tenant.0);
        lock.execute(&mut *transaction).await?;
        Ok(transaction)
    }

    /// Makes a tenant with its quotas and its first key, which has the scope admin, or gives `None` if the name is taken.
    pub async fn create_tenant(
        &self,
        name: &str,
        quotas: Option<&Quotas>,
    ) -> Result<Option<(TenantId, CreateTenantResponse)>> {
        let mut transaction = self.pool.begin().await?;
        let row: Option<TenantRow> = sqlx::query_as(
            "INSERT INTO tenants (tenant_id, name, create_time_us)
             VALUES (gen_random_uuid(), $1, now_us())
             ON CONFLICT (name) DO NOTHING
             RETURNING tenant_id, name, create_time_us, suspend_time_us",
        )
        .bind(name)
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(row) = row else { return Ok(None) };

        let tenant = TenantId(row.0);
        let api_key = equip(&mut transaction, tenant, quotas).await?;
        transaction.commit().await?;
        Ok(api_key.map(|api_key| (tenant, CreateTenantResponse { tenant: Some(describe(row)), api_key })))
    }

    /// Makes a key like a new tenant's, for one that has none at hand, or gives `None` if there is no such tenant.
    pub async fn create_first_key(&self, tenant_name: &str) -> Result<Option<String>> {
        let Some(tenant) = self.tenant_named(tenant_name).await? else { return Ok(None) };
        Ok(self.create_key(tenant, &first_key()).await?.map(|created| created.api_key))
    }

    /// The name of a tenant. One that has been deleted has none.
    pub async fn tenant_name(&self, tenant: TenantId) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT name FROM tenants WHERE tenant_id = $1");
        Ok(query.bind(tenant.0).fetch_optional(&self.pool).await?.flatten())
    }

    /// The tenant with this name.
    pub async fn tenant_named(&self, name: &str) -> Result<Option<TenantId>> {
        let tenant_id = sqlx::query_scalar("SELECT tenant_id FROM tenants WHERE name = $1").bind(name);
        Ok(tenant_id.fetch_optional(&self.pool).await?.map(TenantId))
    }

    /// Like [`Store::tenant_named`], for a caller to whom an unknown name is a refusal.
    pub async fn require_tenant(&self, name: &str) -> std::result::Result<TenantId, Fault> {
        let unknown = || Reason::NotFound.because(format!("there is no tenant named {name:?}"));
        self.tenant_named(name).await?.ok_or_else(unknown)
    }

    /// A page of tenants, by name.
    pub async fn list_tenants(&self, after_name: &str, max_rows: usize) -> Result<Page<Tenant>> {
        let rows = sqlx::query_as(
            "SELECT tenant_id, name, create_time_us, suspend_time_us
             FROM tenants
             WHERE name > $1
             ORDER BY name
             LIMIT $2 + 1",
        );
        let rows = rows.bind(after_name).bind(max_rows as i64).fetch_all(&self.pool).await?;
        Ok(Page::first(max_rows, rows.into_iter().map(describe)))
    }

    /// Suspends a tenant or resumes it, or gives `None` if it has been deleted.
    pub async fn set_suspended(&self, tenant: TenantId, is_suspended: bool) -> Result<Option<Tenant>> {
        let row = sqlx::query_as(
            "UPDATE tenants SET suspend_time_us = CASE WHEN $2 THEN coalesce(suspend_time_us, now_us()) END
             WHERE tenant_id = $1
             RETURNING tenant_id, name, create_time_us, suspend_time_us",
        );
        Ok(row.bind(tenant.0).bind(is_suspended).fetch_optional(&self.pool).await?.map(describe))
    }

    /// All of a tenant's runs that are running, each with its session.
    pub async fn running_runs_of_tenant(&self, tenant: TenantId) -> Result<Vec<(SessionKey, Run)>> {
        let query = "SELECT session_id, record FROM runs WHERE tenant_id = $1 AND deadline_us IS NOT NULL";
        let rows: Vec<(String, Vec<u8>)> = sqlx::query_as(query).bind(tenant.0).fetch_all(&self.pool).await?;

        let mut runs = Vec::new();
        for (session_id, record) in rows {
            runs.extend(stored_key(tenant.0, &session_id).zip(RunRecord::decode(&*record)?.run));
        }
        Ok(runs)
    }
}

/// Gives a tenant its quotas and its first key, in the transaction that makes it. Else an outage could leave one that
/// has no limits, or that nobody can enter.
pub(crate) async fn equip(
    transaction: &mut Connection,
    tenant: TenantId,
    quotas: Option<&Quotas>,
) -> Result<Option<String>> {
    if let Some(quotas) = quotas {
        write_quotas(&mut *transaction, tenant, quotas).await?;
    }
    Ok(insert_key(transaction, tenant, &first_key()).await?.map(|created| created.api_key))
}

fn first_key() -> CreateKeyRequest {
    CreateKeyRequest { name: "first".to_owned(), scope: KeyScope::Admin.into(), expire_time: None }
}

fn describe((tenant_id, name, create_time_us, suspend_time_us): TenantRow) -> Tenant {
    Tenant {
        tenant_id: tenant_id.to_string(),
        name,
        create_time: Some(from_micros(create_time_us)),
        suspend_time: suspend_time_us.map(from_micros),
    }
}
