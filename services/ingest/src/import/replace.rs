//! Deleting a session so that an import makes it anew.

use turnlog_access::Caller;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, NATIVE_DIALECT, Reason, SessionKey};
use turnlog_journal::Journal;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, SessionUpdated};
use turnlog_store::StoredSession;

/// The method under which the audit log has the deletion.
const DELETE_METHOD: &str = "ControlService/DeleteSession";

/// An import's request to replace its sessions.
#[derive(Clone)]
pub(super) struct Replacement {
    pub caller: Caller,
    pub idempotency_key: String,
}

impl Replacement {
    /// Deletes the session, and gives the event that the new one begins with. By that event a second import with the
    /// same key knows to delete nothing, and then there is none.
    pub async fn clear(
        &self,
        journal: &Journal,
        key: &SessionKey,
        dialect: &str,
    ) -> Result<Option<Event>, Fault> {
        let (store, event_id) = (journal.store(), keyed::event_id(Purpose::Replace, &self.idempotency_key));
        let mut description = SessionUpdated::default();

        if let Some(stored) = store.session(key).await? {
            if !store.find_session_events(stored.session, &[&event_id]).await?.is_empty() {
                return Ok(None);
            }
            description = self.salvage(journal, &stored, dialect).await?;

            let busy =
                || Reason::SessionBusy.because("the session was written to just now, so it was not replaced");
            let deleting = async {
                journal.delete_session(key, Some(stored.version)).await?.then_some(()).ok_or_else(busy)
            };
            self.caller.audited(store, DELETE_METHOD, key.id(), deleting).await?;
            store.withdraw_usage(stored.session).await?;
        }
        Ok(Some(Event::new(event_id, "", Body::SessionUpdated(description))))
    }

    /// What the session has that no input can give back. It is refused if that is more than a description.
    async fn salvage(
        &self,
        journal: &Journal,
        stored: &StoredSession,
        dialect: &str,
    ) -> Result<SessionUpdated, Fault> {
        let refusal = |cause: &str| {
            Reason::SourceMismatch
                .because(format!("the session {cause}, which replacing it would lose; delete it first"))
        };
        if stored.header.dialect != dialect {
            return Err(refusal(&format!("was written from {} input", stored.header.dialect)));
        }

        let mut description = SessionUpdated::default();
        let mut replay = journal.replay(&self.caller.work, stored.session, 0, stored.head_seq);
        while let Some(event) = replay.next().await? {
            match event.body {
                Some(Body::InputQueued(input)) if input.assignment.is_some() && dialect != NATIVE_DIALECT => {
                    return Err(refusal("has messages that were sent to it here"));
                }
                Some(Body::SessionUpdated(update)) => {
                    description.end_user = update.end_user.or(description.end_user);
                    let mut labels = update.labels.or(description.labels).unwrap_or_default();
                    labels.values.extend(update.set_labels);
                    labels.values.retain(|name, _| !update.remove_labels.contains(name));
                    description.labels = Some(labels).filter(|labels| !labels.values.is_empty());
                }
                _ => {}
            }
        }
        Ok(description)
    }
}
