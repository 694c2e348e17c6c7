//! Searching a tenant's titles and messages.

use std::time::{Duration, Instant};

use prost::Message as _;
use turnlog_access::Caller;
use turnlog_core::{Fault, Reason};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{Role, SearchHit, SearchMessagesRequest, SearchMessagesResponse, SearchOrder};
use turnlog_search::Query;
use turnlog_store::{Candidate, MessagePosition, Search};

use super::sessions::check_filter;
use super::{known, page_size};
use crate::Projector;
use crate::compute::compute;
use crate::fetch::fetch;

/// Read beyond a page's size, since some candidates have the words of a phrase in another order.
const SPARE_CANDIDATES: usize = 50;
/// An order by relevance is of this many hits, in this many reads at most.
const RANKED_HITS: usize = 500;
const RANKED_READS: usize = 8;
/// How long a search of the whole tenant works on the index's backlog first.
const INDEXING_PATIENCE: Duration = Duration::from_millis(500);

/// Hits with their relevance, and the last candidate that was looked at if any remain.
type Found = (Vec<(SearchHit, f64)>, Option<MessagePosition>);

impl Projector {
    pub(crate) async fn search(
        &self,
        caller: &Caller,
        request: &SearchMessagesRequest,
    ) -> Result<SearchMessagesResponse, Fault> {
        let order: SearchOrder = known("order_by", request.order_by)?;
        let question = SearchMessagesRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let (search, page_size) = (self.prepare_search(caller, request).await?, page_size(request.page_size));

        let (hits, next_page_token) = if order == SearchOrder::Relevance {
            let tokens = PageTokens::<u64>::new("search", &question);
            let skipped = tokens.read(&request.page_token)?.map_or(0, |count| count as usize);
            let ranked = self.ranked(caller, &search, &request.query).await?;

            let end = skipped.saturating_add(page_size);
            let token = tokens.after((end < ranked.len()).then_some(end as u64));
            (ranked.into_iter().skip(skipped).take(page_size).collect(), token)
        } else {
            let tokens = PageTokens::new("search", &question);
            let beyond = tokens.read(&request.page_token)?;
            let (hits, last) = self.newest(caller, &search, &request.query, beyond, page_size).await?;
            (hits, tokens.after(last))
        };
        Ok(SearchMessagesResponse { hits: hits.into_iter().map(|(hit, _)| hit).collect(), next_page_token })
    }

    /// Holds a search to what its caller may see, and brings the index up to date for it.
    async fn prepare_search(
        &self,
        caller: &Caller,
        request: &SearchMessagesRequest,
    ) -> Result<Search, Fault> {
        let (tenant, grant, query) = (caller.tenant()?, caller.grant(), Query::parse(&request.query)?);
        let (role, mut filter): (Role, _) =
            (known("role", request.role)?, request.filter.clone().unwrap_or_default());
        check_filter(&filter)?;

        let session_uuid = match (request.session_id.as_str(), grant.map_or("", |grant| &grant.session_id)) {
            ("", "") => None,
            ("", session_id) | (session_id, _) => {
                self.narrow_to(&caller.work, caller.reach(&self.host.store, session_id).await?.id()).await?
            }
        };
        if let Some(grant) = grant.filter(|grant| !grant.end_user.is_empty()) {
            if !["", &grant.end_user].contains(&filter.end_user.as_str()) {
                return Err(
                    Reason::InsufficientRights.because("the token searches only its own end user's sessions")
                );
            }
            filter.end_user.clone_from(&grant.end_user);
        }

        let (start, has_titles) = (Instant::now(), request.include_titles);
        loop {
            match self.index_batch(&caller.work, session_uuid).await {
                Ok(true) if session_uuid.is_some() || start.elapsed() < INDEXING_PATIENCE => {}
                Err(fault) if fault.reason != Reason::StorageFull => return Err(fault),
                _ => {
                    return Ok(Search {
                        tenant,
                        session_uuid,
                        filter,
                        role,
                        has_titles,
                        terms: query.terms(tenant),
                    });
                }
            }
        }
    }

    async fn ranked(
        &self,
        caller: &Caller,
        search: &Search,
        query: &str,
    ) -> Result<Vec<(SearchHit, f64)>, Fault> {
        let (mut hits, mut beyond) = (Vec::new(), None);
        for _ in 0..RANKED_READS {
            let (more, last) = self.newest(caller, search, query, beyond, RANKED_HITS - hits.len()).await?;
            hits.extend(more);
            beyond = last;
            if beyond.is_none() || hits.len() == RANKED_HITS {
                break;
            }
        }
        hits.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        Ok(hits)
    }

    async fn newest(
        &self,
        caller: &Caller,
        search: &Search,
        query: &str,
        beyond: Option<MessagePosition>,
        max_hits: usize,
    ) -> Result<Found, Fault> {
        if search.terms.is_empty() {
            return Ok(Found::default());
        }

        let (query, mut memory) = (Query::parse(query)?, caller.work.charge(0));
        let read = |max_bytes| self.host.store.search(search, beyond, max_hits + SPARE_CANDIDATES, max_bytes);
        let mut page = fetch(&mut memory, read).await?;
        // The cursor passes over what is hidden, so a page that holds nothing else still leads on.
        let last_read = page.last_before_more().map(|last| last.position);
        page.rows.retain_mut(|candidate| caller.filter_message(&mut candidate.message));

        let size_bytes = page.rows.iter().map(|candidate| candidate.message.encoded_len()).sum();
        let (hits, last) = compute(size_bytes, move || confirm(&query, page.rows, max_hits)).await?;
        Ok((hits, last.or(last_read)))
    }
}

/// The first candidates that match.
fn confirm(query: &Query, candidates: Vec<Candidate>, max_hits: usize) -> Found {
    let (mut hits, mut last) = (Vec::new(), None);

    for Candidate { position, session_id, message } in candidates {
        if hits.len() == max_hits {
            return (hits, last);
        }
        last = Some(position);

        hits.extend(query.find(&message).map(|snippet| {
            let hit = SearchHit {
                session_id,
                seq: message.seq,
                run_id: message.run_id,
                kind: message.kind,
                role: message.role,
                start_time: message.start_time,
                snippet: snippet.text,
                matches: snippet.matches,
            };
            (hit, snippet.relevance)
        }));
    }
    (hits, None)
}
