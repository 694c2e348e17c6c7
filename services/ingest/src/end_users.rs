//! One person's data: finding it, and erasing it.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use turnlog_access::{Caller, token};
use turnlog_core::{Fault, SessionKey, check_id};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{
    DeleteEndUserResponse, ListEndUserSessionsRequest, ListEndUserSessionsResponse, NoteFilter,
};

use crate::Ingest;

/// Each page looks through all of the tenant's sessions, so it is as large as a response can be.
const PAGE_SIZE: usize = 10_000;
/// How long the call waits for the reducers to erase what it has deleted.
const ERASURE_PATIENCE: Duration = Duration::from_secs(15);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

impl Ingest {
    pub(crate) async fn end_user_sessions(
        &self,
        caller: &Caller,
        request: ListEndUserSessionsRequest,
    ) -> Result<ListEndUserSessionsResponse, Fault> {
        check_id("end_user", &request.end_user)?;
        let tokens = PageTokens::<String>::new("an end user's sessions", &request.end_user);
        let after_id = tokens.read(&request.page_token)?.unwrap_or_default();

        let all = self.host.store.sessions_of_end_user(caller.tenant()?, &request.end_user).await?;
        let mut later = all.into_iter().filter(|session_id| *session_id > after_id);
        let session_ids: Vec<String> = later.by_ref().take(PAGE_SIZE).collect();

        let next_page_token = tokens.after(later.next().and(session_ids.last().cloned()));
        Ok(ListEndUserSessionsResponse { session_ids, next_page_token })
    }

    /// Each step can be taken again, so a call that fails leaves all that is needed to find the rest.
    pub(crate) async fn erase_end_user(
        &self,
        caller: &Caller,
        end_user: &str,
    ) -> Result<DeleteEndUserResponse, Fault> {
        check_id("end_user", end_user)?;
        let (store, tenant) = (&self.host.store, caller.tenant()?);
        token::end_tokens(store, tenant, end_user).await?;

        // A key may fork a session while this goes on.
        let mut session_count = 0;
        loop {
            let session_ids = store.sessions_of_end_user(tenant, end_user).await?;
            // Before, since only the sessions tell which ids were theirs, and after, for what was written meanwhile.
            store.forget_end_user(tenant, end_user, &session_ids).await?;
            if session_ids.is_empty() {
                break;
            }

            for session_id in &session_ids {
                session_count += u64::from(
                    self.journal.delete_session(&SessionKey::new(tenant, session_id)?, None).await?,
                );
            }
            store.forget_end_user(tenant, end_user, &session_ids).await?;
        }
        store
            .delete_notes(tenant, &NoteFilter { end_user: end_user.to_owned(), ..NoteFilter::default() })
            .await?;

        let start = Instant::now();
        while !store.has_erased_all(tenant).await? {
            if start.elapsed() > ERASURE_PATIENCE {
                return Ok(DeleteEndUserResponse { session_count, erased: false });
            }
            sleep(POLL_INTERVAL).await;
        }
        Ok(DeleteEndUserResponse { session_count, erased: true })
    }
}
