//! Setting, removing and listing the secrets of a tenant, or of one of its end users.
//!
//! The audit log names no end user, who could then not be erased from it.

use turnlog_access::{Caller, OwnSecret, Secrets};
use turnlog_core::{Fault, Reason, TenantId, check_id, check_optional_id};
use turnlog_proto::v1::{DeleteSecretRequest, PutSecretRequest, Secret};
use turnlog_store::EndUserSecret;

use crate::Ingest;

impl Ingest {
    pub(crate) async fn store_secret(
        &self,
        caller: &Caller,
        request: PutSecretRequest,
    ) -> Result<Secret, Fault> {
        let (PutSecretRequest { name, value, end_user, oauth }, tenant) = (request, caller.tenant()?);
        caller.audit_target(&name);

        match (end_user.is_empty(), &oauth) {
            (true, None) => return Secrets(&self.host).put(tenant, &name, &value).await,
            (true, Some(_)) => return Err(Reason::InvalidRequest.because("oauth needs an end_user")),
            (false, Some(oauth)) if !oauth.client_secret_name.is_empty() => {
                Secrets(&self.host).get(tenant, &oauth.client_secret_name).await?;
            }
            (false, _) => {}
        }

        let own = OwnSecret { value, oauth };
        self.journal.quotas().admit_bytes(tenant, own.size_bytes()).await?;
        Secrets(&self.host).put_own(&EndUserSecret { tenant, end_user, name }, &own).await
    }

    pub(crate) async fn remove_secret(
        &self,
        caller: &Caller,
        request: DeleteSecretRequest,
    ) -> Result<bool, Fault> {
        let (DeleteSecretRequest { name, end_user }, tenant) = (request, caller.tenant()?);
        caller.audit_target(&name);
        check_id("name", &name).and(check_optional_id("end_user", &end_user))?;

        Ok(match end_user.is_empty() {
            true => self.host.store.delete_secret(tenant, &name).await?,
            false => {
                self.host.store.delete_end_user_secret(&EndUserSecret { tenant, end_user, name }).await?
            }
        })
    }

    pub(crate) async fn secrets(&self, tenant: TenantId, end_user: &str) -> Result<Vec<Secret>, Fault> {
        check_optional_id("end_user", end_user)?;
        Ok(match end_user {
            "" => self.host.store.list_secrets(tenant).await?,
            end_user => self.host.store.list_end_user_secrets(tenant, end_user).await?,
        })
    }
}
