//! `GET /v1/sessions/{id}/transcript`: the lines that were kept of an agent's own transcript.

use std::collections::HashSet;

use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::Stream;
use serde::Deserialize;
use serde::de::IgnoredAny;
use turnlog_core::{Fault, Reason};
use turnlog_host::server::HttpError;
use turnlog_journal::Journal;
use turnlog_quotas::Work;
use turnlog_store::SessionRef;
use xxhash_rust::xxh3::xxh3_128;

use super::Call;
use crate::Projector;

/// What a line's hash takes in a set.
const HASH_BYTES: usize = 40;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    #[serde(default)]
    name: String,
}

#[derive(Deserialize)]
struct Identified {
    #[serde(rename = "uuid")]
    _uuid: IgnoredAny,
}

pub(super) async fn transcript(
    State(projector): State<Projector>,
    call: Call<Options>,
) -> Result<Response, HttpError> {
    let (journal, name) = (projector.journal, call.options.name);
    let session = journal.session(&call.caller.session(&call.id)?).await?.session;
    let seqs = journal.transcripts(session).await?.by_name.remove(&name);
    let seqs =
        seqs.ok_or_else(|| Reason::NotFound.because(format!("the session has no transcript {name:.300?}")))?;

    let headers =
        [(header::CONTENT_TYPE, "application/x-ndjson"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((headers, Body::from_stream(lines(journal, call.caller.work, session, seqs))).into_response())
}

/// A line with a `uuid` that came twice, unchanged, is a retry, and is given once.
fn lines(
    journal: Journal,
    work: Work,
    session: SessionRef,
    seqs: Vec<u64>,
) -> impl Stream<Item = Result<String, Fault>> {
    async_stream::try_stream! {
        let (mut seen, mut memory) = (HashSet::new(), work.charge(0));

        for seq in seqs {
            let (lines, _payloads) = journal.kept_lines(&work, session, seq).await?;
            let is_new = |line: &&str| seen.insert(xxh3_128(line.as_bytes())) || serde_json::from_str::<Identified>(line).is_err();
            yield lines.split_inclusive('\n').filter(is_new).collect();
            memory.resize_within_limit("the transcript", seen.len() * HASH_BYTES).await?;
        }
    }
}
