//! Which sessions a browser token opens, and holding it to that for as long as its call lasts.

use std::sync::Arc;

use turnlog_core::{Fault, SessionKey};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, TokenGrant};
use turnlog_store::{Store, StoredSession};

/// Refuses a session that the grant does not open, as one that does not exist. `stored` is what its id stands for.
pub(crate) async fn check(
    store: &Store,
    grant: &TokenGrant,
    key: &SessionKey,
    stored: Option<&StoredSession>,
) -> Result<(), Fault> {
    let is_named = grant.session_id == key.id();

    let is_open = match stored {
        _ if !is_named && !grant.session_id.is_empty() => false,
        // An id that nobody has taken yet may become anybody's, unless the token was minted for it.
        None => is_named,
        // An end user's token can take any free id, also one that another token was minted for.
        Some(stored) if grant.end_user.is_empty() => {
            is_named && !store.is_created_by_end_user(stored).await?
        }
        Some(stored) => stored.header.end_user == grant.end_user,
    };
    if is_open { Ok(()) } else { Err(key.not_found()) }
}

/// A session that a token's call has been let into.
#[derive(Debug)]
pub(crate) struct Admission {
    pub grant: Arc<TokenGrant>,
    pub key: SessionKey,
    pub existed: bool,
}

impl Admission {
    /// Checks again, after a read: the session may have been created or given away while that was under way.
    pub async fn confirm(&self, store: &Store) -> Result<(), Fault> {
        match store.session(&self.key).await? {
            None if self.existed => Err(self.key.not_found()),
            stored => check(store, &self.grant, &self.key, stored.as_ref()).await,
        }
    }
}

/// Ends a token's stream before the first event that it may not see. A key's stream passes unchecked.
pub(crate) struct StreamAccess {
    store: Store,
    grant: Option<Arc<TokenGrant>>,
    key: SessionKey,
    /// The session's newest seq when the token was found to open it.
    checked_seq: Option<u64>,
}

impl StreamAccess {
    pub(crate) fn new(store: Store, grant: Option<Arc<TokenGrant>>, key: SessionKey) -> StreamAccess {
        StreamAccess { store, grant, key, checked_seq: None }
    }

    /// Fails unless the caller may be sent this event. It must be given every event of the stream, in order.
    pub async fn check(&mut self, event: &Event) -> Result<(), Fault> {
        let Some(grant) = &self.grant else { return Ok(()) };

        // At the first event the session exists, and the stream will bring every change after this lookup.
        let checked_seq = match self.checked_seq {
            Some(seq) => seq,
            None => *self.checked_seq.insert(Box::pin(self.check_stored(grant)).await?),
        };

        let new_owner = match &event.body {
            Some(Body::SessionUpdated(update)) if event.seq > checked_seq => update.end_user.as_ref(),
            _ => None,
        };
        match new_owner {
            Some(owner) if !grant.end_user.is_empty() && *owner != grant.end_user => {
                Err(self.key.not_found())
            }
            _ => Ok(()),
        }
    }

    async fn check_stored(&self, grant: &TokenGrant) -> Result<u64, Fault> {
        let stored = self.store.session(&self.key).await?.ok_or_else(|| self.key.deleted())?;
        check(&self.store, grant, &self.key, Some(&stored)).await?;
        Ok(stored.head_seq)
    }
}
