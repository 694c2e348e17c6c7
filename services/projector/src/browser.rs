//! Holding the reads that span sessions to what a browser token opens. For any other caller these change nothing.

use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::Caller;
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{ListSessionsRequest, Part};
use turnlog_views::screen;

use crate::Projector;
use crate::query::no_such_blob;

impl Projector {
    /// The caller's session with this id, if the caller may read it.
    pub(crate) async fn reach(&self, caller: &Caller, session_id: &str) -> Result<SessionKey, Fault> {
        caller.reach(&self.host.store, session_id).await
    }

    /// Blobs belong to the whole tenant, so a token is given only a file that its session shows.
    pub(crate) async fn admit_blob(
        &self,
        caller: &Caller,
        blob_id: &str,
        named_session: Option<&str>,
    ) -> Result<(), Fault> {
        let Some(grant) = caller.grant() else { return Ok(()) };
        let session_id = named_session.unwrap_or(&grant.session_id);
        if session_id.is_empty() {
            let message = "an end user's token must say which session shows the blob: add session=ID";
            return Err(Reason::InvalidRequest.because(message));
        }

        let session = self.freshen(&self.reach(caller, session_id).await?).await?;
        let mut after_seq = 0;
        while let Some(mut message) = self.host.store.message_quoting(session, blob_id, after_seq).await? {
            if screen::message(&mut message) && message.parts.iter().any(|part| is_file_of(part, blob_id)) {
                return Ok(());
            }
            after_seq = message.seq;
        }
        Err(no_such_blob(blob_id))
    }
}

/// Narrows a list to the token's end user.
pub(crate) fn narrow_list(caller: &Caller, request: &mut ListSessionsRequest) -> Result<(), Fault> {
    let Some(grant) = caller.grant() else { return Ok(()) };
    let end_user = &mut request.filter.get_or_insert_default().end_user;

    if !grant.session_id.is_empty() {
        return Err(Reason::InsufficientRights.because("the token opens one session, and so lists none"));
    }
    if !end_user.is_empty() && *end_user != grant.end_user {
        return Err(Reason::InsufficientRights.because("the token lists only its own end user's sessions"));
    }
    end_user.clone_from(&grant.end_user);
    Ok(())
}

fn is_file_of(part: &Part, blob_id: &str) -> bool {
    let Some(Content::Artifact(artifact)) = &part.content else { return false };
    matches!(&artifact.location, Some(Location::BlobId(held)) if held == blob_id)
}
