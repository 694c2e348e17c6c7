//! Writing a call's entry in the audit log.
//!
//! The entry is written first, and a call whose entry cannot be written is refused, so no act goes unrecorded.

use std::sync::{Arc, OnceLock};

use axum::response::Response;
use turnlog_core::{Fault, TenantId, limits};
use turnlog_store::{AuditPosition, Store};

use crate::Caller;
use turnlog_host::server::refusal_reason;

/// What only the handler knows of an act.
#[derive(Debug, Default)]
pub(crate) struct Subject {
    pub target: OnceLock<String>,
    pub tenant: OnceLock<TenantId>,
}

/// An entry that has no outcome yet. If its call is dropped, the outcome is `abandoned`.
pub(crate) struct Entry(Option<Unclosed>);

struct Unclosed {
    store: Store,
    position: AuditPosition,
    subject: Arc<Subject>,
}

impl Entry {
    pub async fn open(store: &Store, caller: &mut Caller, act: &str) -> Result<Entry, Fault> {
        let position = store.open_audit_entry(caller.tenant, &caller.actor.to_string(), act).await?;
        let subject = Arc::clone(caller.subject.get_or_insert_default());
        Ok(Entry(Some(Unclosed { store: store.clone(), position, subject })))
    }

    pub async fn close(mut self, response: Response) -> Response {
        let outcome = refusal_reason(&response).unwrap_or_else(|| "ok".to_owned());

        // A task of its own finishes the write even if the caller leaves now.
        if let Some(entry) = self.0.take() {
            tokio::spawn(entry.close(outcome)).await.ok();
        }
        response
    }
}

impl Caller {
    /// Does an act that has an entry of its own, within a call that has none.
    pub async fn audited<T>(
        &self,
        store: &Store,
        act: &str,
        target: &str,
        doing: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let mut caller = Caller { subject: None, ..self.clone() };
        let mut entry = Entry::open(store, &mut caller, act).await?;
        caller.audit_target(target);

        let outcome = doing.await;
        if let Some(entry) = entry.0.take() {
            entry.close(outcome.as_ref().map_or_else(|fault| fault.reason.name(), |_| "ok").to_owned()).await;
        }
        outcome
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let (Some(entry), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(entry.close("abandoned".to_owned()));
        }
    }
}

impl Unclosed {
    async fn close(self, outcome: String) {
        // The target of a refused call may be any text at all.
        let target = self.subject.target.get().map_or("", String::as_str);
        let target = &target[..target.floor_char_boundary(limits::ID_BYTES.max)];
        let (target, tenant) = (target.replace('\0', "\u{fffd}"), self.subject.tenant.get().copied());

        if let Err(error) = self.store.close_audit_entry(self.position, tenant, &target, &outcome).await {
            tracing::error!(%error, outcome, "an audit entry is left without its outcome");
        }
    }
}
