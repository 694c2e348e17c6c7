//! `GET /v1/sessions/{id}/export`: the log as it stands, or stood at `at_seq`, in any format.
//!
//! A failure after the first byte can only cut the body short, which HTTP lets a client see.

use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::{AppendHeaders, IntoResponse, Response};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use turnlog_access::{BrowserFilter, Reader};
use turnlog_core::Fault;
use turnlog_history::{RewindFilter, held_bytes};
use turnlog_host::server::HttpError;
use turnlog_journal::{Artifacts, Journal};
use turnlog_quotas::{Reservation, Work};
use turnlog_store::StoredSession;
use turnlog_views::{Format, Parsing};

use super::turns::{Turns, not_paged};
use super::{Call, DEFAULT_FORMAT, model_export};
use crate::Projector;

/// Frames are sent once this much has gathered.
const CHUNK_BYTES: usize = 64 * 1_024;
const NEXT_PAGE_HEADER: &str = "turnlog-next-page-token";
const WORK: &str = "an export in this format";
/// What a view holds, it also writes out at once.
const VIEW_COPIES: usize = 2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    format: Option<String>,
    #[serde(default)]
    at_seq: u64,
    /// In turns. With neither this nor a token, there are no pages.
    page_size: Option<u32>,
    page_token: Option<String>,
}

pub(super) async fn export(
    State(projector): State<Projector>,
    call: Call<Options>,
) -> Result<Response, HttpError> {
    let reader = call.caller.reader(&projector.host.store, &call.id).await?;
    let format = turnlog_views::format(call.options.format.as_deref().unwrap_or(DEFAULT_FORMAT))?;
    let filter = reader.filter(format)?;
    let stored = projector.journal.session(&reader.key).await?;
    let stored = StoredSession { head_seq: stored.seq_at(call.options.at_seq)?, ..stored };

    let turns = match (call.options.page_size, call.options.page_token) {
        (None, None) => Turns::all(&stored),
        _ if !format.is_paged() => return Err(not_paged(format.name).into()),
        (size, token) => {
            projector.page_of_turns(&reader, &stored, size.unwrap_or(0), &token.unwrap_or_default()).await?
        }
    };
    let next_page =
        Some((NEXT_PAGE_HEADER, turns.next_page_token.clone())).filter(|(_, token)| !token.is_empty());

    let mut chunks = match format.provider() {
        Some(provider) => {
            model_export::chunks(projector.journal, reader.caller.work, stored, provider).boxed()
        }
        None => chunks(projector, reader, stored, turns, format, filter).boxed(),
    };
    // A failure before the first byte gets its status.
    let first = chunks.try_next().await?;

    let headers = [(header::CONTENT_TYPE, format.media_type), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((headers, AppendHeaders(next_page), Body::from_stream(stream::iter(first.map(Ok)).chain(chunks)))
        .into_response())
}

fn chunks(
    projector: Projector,
    reader: Reader,
    stored: StoredSession,
    turns: Turns,
    format: &'static Format,
    mut filter: BrowserFilter,
) -> impl Stream<Item = Result<String, Fault>> {
    async_stream::try_stream! {
        let (journal, work) = (&projector.journal, &reader.caller.work);
        let mut view = format.start(reader.key.id());
        if view.is_holding() {
            view.foresee(&projector.past_session(&reader, stored.head_seq).await?);
        }

        let (mut rewinds, _rewind_memory) = rewinds(journal, work, &stored, turns.after_seq, format).await?;
        let mut replay = journal.replay(work, stored.session, turns.after_seq, turns.through_seq);
        let (mut frames, mut chunk) = (Vec::new(), String::new());
        let (mut memory, mut view_bytes) = (work.charge(0), 0);
        let mut parsing = view.parses_json().then(Parsing::default);

        while let Some(mut event) = replay.next().await? {
            rewinds.apply(&mut event);
            turns.apply(&mut event);
            filter.apply(&mut event);
            let artifacts = if format.inlines(&event) { Artifacts::Inline } else { Artifacts::Referenced };
            let payloads = journal.resolve(work, &mut event, artifacts).await?;
            let parsed_bytes = parsing.as_mut().map_or(0, |parsing| parsing.peak_bytes(&event));
            memory.resize_within_limit(WORK, view_bytes + parsed_bytes).await?;
            view.push(&event, &mut frames);
            add_lines(&mut chunk, &mut frames);

            view_bytes = if view.is_holding() { view_bytes + VIEW_COPIES * held_bytes(&event) } else { 0 };
            drop((event, payloads));
            memory.resize_within_limit(WORK, view_bytes).await?;
            if chunk.len() >= CHUNK_BYTES {
                yield std::mem::take(&mut chunk);
            }
        }

        memory.resize_within_limit(WORK, view_bytes + parsing.map_or(0, |parsing| parsing.final_bytes())).await?;
        view.finish(&mut frames);
        drop(view);
        add_lines(&mut chunk, &mut frames);
        drop(memory);
        yield chunk;
    }
}

/// A view writes as it reads, so the rewinds are found in a pass of their own.
async fn rewinds(
    journal: &Journal,
    work: &Work,
    stored: &StoredSession,
    after_seq: u64,
    format: &Format,
) -> Result<(RewindFilter, Reservation), Fault> {
    let through_seq =
        if format.needs_rewind_filter() { stored.header.rewind_seq.min(stored.head_seq) } else { 0 };
    let mut replay = journal.replay(work, stored.session, after_seq, through_seq.max(after_seq));
    let (mut rewinds, mut memory) = (RewindFilter::default(), work.charge(0));

    while let Some(event) = replay.next().await? {
        rewinds.foresee(&event);
        memory.resize_within_limit(WORK, rewinds.size_bytes()).await?;
    }
    Ok((rewinds, memory))
}

fn add_lines(chunk: &mut String, frames: &mut Vec<String>) {
    for frame in frames.drain(..) {
        if chunk.is_empty() {
            *chunk = frame;
        } else {
            chunk.push_str(&frame);
        }
        chunk.push('\n');
    }
}
