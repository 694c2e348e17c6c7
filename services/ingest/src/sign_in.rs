//! A tenant's identity provider, and who a caller is.

use turnlog_access::Caller;
use turnlog_access::sign_in::SignIn;
use turnlog_core::Fault;
use turnlog_proto::v1::{GetCallerResponse, IdentityProvider};

use crate::Ingest;

impl Ingest {
    pub(crate) async fn change_provider(
        &self,
        caller: &Caller,
        sign_in: &SignIn,
        provider: Option<&IdentityProvider>,
    ) -> Result<(), Fault> {
        let tenant = caller.tenant()?;
        if let Some(provider) = provider {
            caller.audit_target(&provider.issuer);
            sign_in.check(tenant, provider).await?;
        }
        Ok(self.host.store.set_identity_provider(tenant, provider).await?)
    }

    pub(crate) async fn describe_caller(&self, caller: &Caller) -> Result<GetCallerResponse, Fault> {
        let tenant = match caller.tenant() {
            Ok(tenant) if caller.grant().is_none() => self.host.store.tenant_name(tenant).await?,
            _ => None,
        };
        Ok(GetCallerResponse {
            actor: Some(caller.as_actor("")),
            tenant: tenant.unwrap_or_default(),
            scope: caller.scope().unwrap_or_default().into(),
            grant: caller.grant().cloned(),
        })
    }
}
