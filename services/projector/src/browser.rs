//! Holding the reads that span sessions to what a browser token opens. For any other caller these change nothing.

use turnlog_access::Caller;
use turnlog_core::{Fault, Reason};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{ListSessionsRequest, Part};

use crate::Projector;
use crate::fetch::fetch;
use crate::query::no_such_blob;

impl Projector {
    /// Blobs belong to the whole tenant, so a token is given only a file that its session shows.
    pub(crate) async fn admit_blob(
        &self,
        caller: &Caller,
        blob_id: &str,
        named_session: Option<&str>,
    ) -> Result<(), Fault> {
        let Some(grant) = caller.grant() else { return Ok(()) };
        let named_id = named_session.unwrap_or(&grant.session_id);
        let session_ids = match named_id {
            "" => self.host.store.sessions_referring(caller.tenant()?, blob_id, &grant.end_user).await?,
            session_id => vec![session_id.to_owned()],
        };

        for session_id in session_ids {
            match self.shows_blob(caller, &session_id, blob_id).await {
                Ok(false) => {}
                Err(fault) if fault.reason == Reason::SessionNotFound && named_id.is_empty() => {}
                shown => return shown.map(drop),
            }
        }
        Err(no_such_blob(blob_id))
    }

    async fn shows_blob(&self, caller: &Caller, session_id: &str, blob_id: &str) -> Result<bool, Fault> {
        let (store, mut memory) = (&self.host.store, caller.work.charge(0));
        let session = self.freshen(&caller.work, &caller.reach(store, session_id).await?).await?;

        let mut after_seq = 0;
        while let Some(mut message) =
            fetch(&mut memory, |max_bytes| store.message_quoting(session, blob_id, after_seq, max_bytes))
                .await?
        {
            if caller.filter_message(&mut message)
                && message.parts.iter().any(|part| is_file_of(part, blob_id))
            {
                return Ok(true);
            }
            after_seq = message.seq;
        }
        Ok(false)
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
