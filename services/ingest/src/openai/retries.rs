//! Recognising a retry of `POST /v1/responses`, by its idempotency key or else by its body.

use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, SessionKey, keyed};
use turnlog_proto::time::to_micros;
use turnlog_responses::Request;
use turnlog_store::SeqPage;

use super::Attempt;
use super::follow::FoundResponse;
use super::placement::{NewSession, Predecessor};
use crate::Ingest;

/// The SDKs wait up to 8 seconds before a retry.
const RETRY_WINDOW_US: i64 = 10_000_000;

impl Ingest {
    /// The response that an earlier try of this request started.
    pub(super) async fn earlier_attempt(
        &self,
        caller: &Caller,
        attempt: &Attempt,
        request: &Request,
        context: &Predecessor,
        new: &NewSession,
    ) -> Result<Option<FoundResponse>, Fault> {
        let is_same = |found: &FoundResponse| found.response.record.digest == request.record.digest;

        if attempt.has_own_key {
            for key in context.session().map(|(key, _)| key).into_iter().chain([&new.key]) {
                match self.response_by_key(caller, key, &attempt.key).await? {
                    Some(found) if is_same(&found) => return Ok(Some(found)),
                    Some(_) => {
                        return Err(Reason::ConflictingEventId
                            .because("the Idempotency-Key was used for another request"));
                    }
                    None => {}
                }
            }
        }

        // With no key, a retry is known by its body.
        let Some((key, _)) = context.session().filter(|_| attempt.is_retry) else { return Ok(None) };
        let is_conversation = matches!(context, Predecessor::Conversation(..));
        let fork = if is_conversation { None } else { self.last_fork(new).await? };

        for key in fork.into_iter().chain([key]) {
            if let Some(found) = self.newest_response(caller, key, is_conversation).await?.filter(is_same) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// In a conversation a person may well say the same thing twice, so there it must also be recent.
    async fn newest_response(
        &self,
        caller: &Caller,
        key: &SessionKey,
        is_conversation: bool,
    ) -> Result<Option<FoundResponse>, Fault> {
        let (store, newest) = (&self.host.store, SeqPage { beyond_seq: None, descending: true, max_rows: 1 });
        let run = store.list_runs(self.journal.session(key).await?.session, newest).await?.rows.pop();
        let Some(run) = run.and_then(|record| record.run) else { return Ok(None) };

        if let Some(end_time) = run.end_time.filter(|_| is_conversation)
            && store.now_us().await? - to_micros(end_time) > RETRY_WINDOW_US
        {
            return Ok(None);
        }
        self.response_at(caller, key, self.journal.session(key).await?, run.first_seq).await
    }

    pub(super) async fn response_by_key(
        &self,
        caller: &Caller,
        key: &SessionKey,
        retry_key: &str,
    ) -> Result<Option<FoundResponse>, Fault> {
        let Some(stored) = self.host.store.session(key).await? else { return Ok(None) };
        let Some(run) = self.find_run(&stored, &keyed::run_id(retry_key)).await? else { return Ok(None) };
        self.response_at(caller, key, stored, run.first_seq).await
    }
}
