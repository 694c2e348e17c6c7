//! Searching a tenant's messages.

use prost::Message as _;
use turnlog_access::Caller;
use turnlog_core::Fault;
use turnlog_host::PageTokens;
use turnlog_proto::v1::{SearchHit, SearchMessagesRequest, SearchMessagesResponse};
use turnlog_search::Query;
use turnlog_store::{Candidate, MessagePosition, Page};

use super::page_size;
use crate::Projector;
use crate::compute::compute;
use crate::fetch::fetch;

/// Read beyond a page's size, since some candidates have the words of a phrase in another order.
const SPARE_CANDIDATES: usize = 50;

impl Projector {
    pub(crate) async fn search(
        &self,
        caller: &Caller,
        request: &SearchMessagesRequest,
    ) -> Result<SearchMessagesResponse, Fault> {
        let query = Query::parse(&request.query)?;
        let question = SearchMessagesRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let tokens = PageTokens::new("search", &question);
        let beyond = tokens.read(&request.page_token)?;

        let (tenant, grant) = (caller.tenant()?, caller.grant());
        let session_uuid = match (request.session_id.as_str(), grant.map_or("", |grant| &grant.session_id)) {
            ("", "") => None,
            ("", session_id) | (session_id, _) => {
                self.narrow_to(&caller.work, caller.reach(&self.host.store, session_id).await?.id()).await?
            }
        };
        let end_user = grant.map_or("", |grant| &grant.end_user);

        let terms = query.terms(tenant);
        if terms.is_empty() {
            return Ok(SearchMessagesResponse::default());
        }

        let page_size = page_size(request.page_size);
        let (max_rows, mut memory) = (page_size + SPARE_CANDIDATES, caller.work.charge(0));
        let search = |max_bytes| {
            self.host.store.search(tenant, session_uuid, end_user, &terms, beyond, max_rows, max_bytes)
        };
        let mut page = fetch(&mut memory, search).await?;
        // The cursor passes over what is hidden, so a page that holds nothing else still leads on.
        let last_read = page.last_before_more().map(|last| last.position);
        page.rows.retain_mut(|candidate| caller.filter_message(&mut candidate.message));

        let size_bytes = page.rows.iter().map(|candidate| candidate.message.encoded_len()).sum();
        let (hits, last) = compute(size_bytes, move || confirm(&query, page, page_size)).await?;
        Ok(SearchMessagesResponse { hits, next_page_token: tokens.after(last.or(last_read)) })
    }
}

/// The first candidates that match, and the last one that was looked at if any remain.
fn confirm(
    query: &Query,
    page: Page<Candidate>,
    max_hits: usize,
) -> (Vec<SearchHit>, Option<MessagePosition>) {
    let (mut hits, mut last) = (Vec::new(), None);

    for Candidate { position, session_id, message } in page.rows {
        if hits.len() == max_hits {
            return (hits, last);
        }
        last = Some(position);

        hits.extend(query.find(&message).map(|snippet| SearchHit {
            session_id,
            seq: message.seq,
            run_id: message.run_id,
            kind: message.kind,
            role: message.role,
            start_time: message.start_time,
            snippet: snippet.text,
            matches: snippet.matches,
        }));
    }
    (hits, last.filter(|_| page.has_more))
}
