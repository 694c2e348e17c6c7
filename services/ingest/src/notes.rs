//! Listing and deleting the notes that a tenant's agents have saved.

use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, check_id, check_optional_id};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{
    DeleteNotesRequest, DeleteNotesResponse, ListNotesRequest, ListNotesResponse, NoteFilter,
};
use turnlog_store::page_size;
use uuid::Uuid;

use crate::Ingest;

impl Ingest {
    pub(crate) async fn notes(
        &self,
        caller: &Caller,
        request: ListNotesRequest,
    ) -> Result<ListNotesResponse, Fault> {
        let filter = request.filter.unwrap_or_default();
        check_filter(&filter)?;

        let tokens = PageTokens::new("notes", &filter);
        let beyond = tokens.read(&request.page_token)?;
        let max_rows = page_size(request.page_size);
        let page = self.host.store.list_notes(caller.tenant()?, &filter, beyond, max_rows).await?;

        let next_page_token = tokens.after(page.last_before_more().map(|(position, _)| *position));
        Ok(ListNotesResponse {
            notes: page.rows.into_iter().map(|(_, note)| note).collect(),
            next_page_token,
        })
    }

    pub(crate) async fn remove_notes(
        &self,
        caller: &Caller,
        request: DeleteNotesRequest,
    ) -> Result<DeleteNotesResponse, Fault> {
        let filter = request.filter.unwrap_or_default();
        check_filter(&filter)?;

        // A variable that happens to be empty must not delete everything.
        if request.all != (filter == NoteFilter::default()) {
            return Err(
                Reason::InvalidRequest.because("give either a filter with a field that is set, or `all`")
            );
        }
        caller.audit_target(&audit_target(&filter));

        let deleted_count = self.host.store.delete_notes(caller.tenant()?, &filter).await?;
        Ok(DeleteNotesResponse { deleted_count })
    }
}

fn check_filter(filter: &NoteFilter) -> Result<(), Fault> {
    for note_id in &filter.note_ids {
        check_id("a note's id", note_id)?;
        Uuid::try_parse(note_id).map_err(|_| {
            Reason::InvalidRequest.because(format!("{note_id:?} is not a note's id, which is a UUID"))
        })?;
    }
    names(filter).into_iter().try_for_each(|(field, value)| check_optional_id(field, value))
}

fn names(filter: &NoteFilter) -> [(&'static str, &str); 4] {
    let NoteFilter { note_ids: _, session_id, agent, end_user, workspace } = filter;
    [("session_id", session_id), ("agent", agent), ("end_user", end_user), ("workspace", workspace)]
}

/// The audit log is never erased, so it does not name a person whose notes were.
fn audit_target(filter: &NoteFilter) -> String {
    let mut terms = match &filter.note_ids[..] {
        [] => Vec::new(),
        [note_id] => vec![note_id.clone()],
        note_ids => vec![format!("{} ids", note_ids.len())],
    };
    for (field, value) in names(filter).into_iter().filter(|(_, value)| !value.is_empty()) {
        terms.push(if field == "end_user" { field.to_owned() } else { format!("{field}={value}") });
    }
    if terms.is_empty() { "all".to_owned() } else { terms.join(" ") }
}
