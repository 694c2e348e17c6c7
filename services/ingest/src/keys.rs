//! A tenant's API keys.

use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, check_id, limits};
use turnlog_host::PageTokens;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::{
    CreateKeyRequest, CreateKeyResponse, KeyScope, ListKeysRequest, ListKeysResponse, RevokeKeyResponse,
};
use turnlog_store::{KeyRef, page_size};

use crate::Ingest;

impl Ingest {
    pub(crate) async fn new_key(
        &self,
        caller: &Caller,
        request: &CreateKeyRequest,
    ) -> Result<CreateKeyResponse, Fault> {
        check_id("name", &request.name)?;
        if request.scope() == KeyScope::Unspecified {
            return Err(Reason::InvalidRequest.because("scope takes read, write or admin"));
        }
        if let Some(expire_time) = request.expire_time
            && to_micros(expire_time) <= self.host.store.now_us().await?
        {
            return Err(Reason::InvalidRequest.because("expire_time has already passed"));
        }

        let limits::Limit { name: limit, max } = limits::KEYS;
        let full = || Reason::LimitExceeded.because(format!("revoke a key first: {limit} is {max}"));
        let created = self.host.store.create_key(caller.tenant()?, request).await?.ok_or_else(full)?;

        caller.audit_target(created.key.as_ref().map_or("", |key| &key.key_id));
        Ok(created)
    }

    pub(crate) async fn keys(
        &self,
        caller: &Caller,
        request: &ListKeysRequest,
    ) -> Result<ListKeysResponse, Fault> {
        let tokens = PageTokens::<String>::new("keys", &());
        let after = tokens.read(&request.page_token)?.unwrap_or_default();
        let page = self.host.store.list_keys(caller.tenant()?, &after, page_size(request.page_size)).await?;

        let next_page_token = tokens.after(page.last_before_more().map(|key| key.key_id.clone()));
        Ok(ListKeysResponse { keys: page.rows, next_page_token })
    }

    /// A key that is given in place of its id stands for that id, so that it reaches no message or audit entry.
    pub(crate) async fn revoke(&self, caller: &Caller, named: &str) -> Result<RevokeKeyResponse, Fault> {
        let key_id = KeyRef::of(named).map_or_else(|| named.to_owned(), |key| key.key_id);
        caller.audit_target(&key_id);
        check_id("key_id", &key_id)?;

        let unknown = || Reason::NotFound.because(format!("there is no key with the id {key_id:?}"));
        let key = self.host.store.revoke_key(caller.tenant()?, &key_id).await?.ok_or_else(unknown)?;
        Ok(RevokeKeyResponse { key: Some(key) })
    }
}
