//! What people say of a conversation, also once it has ended: its title and labels, and feedback on its runs.

use turnlog_access::Caller;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, Reason, SessionKey, check_id, check_optional_id, limits};
use turnlog_journal::{unexpected_reply, unless_failed};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    AppendRequest, Event, Feedback, PutFeedbackRequest, SessionUpdated, UpdateSessionRequest,
};

use crate::browser::check_description;
use crate::{Ingest, ensure_key};

impl Ingest {
    pub(crate) async fn update(&self, caller: &Caller, request: UpdateSessionRequest) -> Result<u64, Fault> {
        let UpdateSessionRequest { session_id, title, labels, remove_labels, idempotency_key } = request;
        let key = caller.reach(&self.host.store, &session_id).await?;
        self.journal.session(&key).await?;

        let changes_labels = !labels.is_empty() || !remove_labels.is_empty();
        check_description(caller, "", changes_labels)?;
        if title.is_none() && !changes_labels {
            return Err(Reason::InvalidRequest.because("give a title, labels or remove_labels"));
        }

        let update = SessionUpdated { title, set_labels: labels, remove_labels, ..SessionUpdated::default() };
        self.remark(&key, Purpose::Update, idempotency_key, Body::SessionUpdated(update)).await
    }

    pub(crate) async fn give_feedback(
        &self,
        caller: &Caller,
        request: PutFeedbackRequest,
    ) -> Result<u64, Fault> {
        let PutFeedbackRequest { session_id, run_id, name, value, comment, person, idempotency_key } =
            request;
        let key = caller.reach(&self.host.store, &session_id).await?;
        let (store, session) = (&self.host.store, self.journal.session(&key).await?.session);

        check_id("run_id", &run_id).and(check_id("name", &name))?;
        if store.find_runs(session, &[&run_id]).await?.is_empty() {
            return Err(Reason::NotFound.because(format!("session {session_id:?} has no run {run_id:?}")));
        }

        let feedback =
            Feedback { run_id, name, value, comment, actor: Some(caller.as_actor(&person).into()) };
        let other_count = store.count_other_feedback(session, &feedback).await?;
        limits::FEEDBACK.check("the number of the run's scores and comments", other_count + 1)?;
        self.remark(&key, Purpose::Feedback, idempotency_key, Body::FeedbackGiven(feedback)).await
    }

    async fn remark(
        &self,
        key: &SessionKey,
        purpose: Purpose,
        mut retry_key: String,
        body: Body,
    ) -> Result<u64, Fault> {
        check_optional_id("idempotency_key", &retry_key)?;
        ensure_key(&mut retry_key);

        let events = vec![Event::new(keyed::event_id(purpose, &retry_key), "", body)];
        let appended = unless_failed(
            self.append_redacted(key, AppendRequest { events, ..AppendRequest::default() }).await?,
        )?;
        Ok(appended.receipts.first().ok_or_else(unexpected_reply)?.seq)
    }
}
