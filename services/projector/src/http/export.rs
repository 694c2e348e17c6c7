//! `GET /v1/sessions/{id}/export`: the log as it stands, or stood at `at_seq`, in any format.
//!
//! A failure after the first byte can only cut the body short, which HTTP lets a client see.

use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::Stream;
use serde::Deserialize;
use turnlog_core::{Fault, SessionKey};
use turnlog_host::server::HttpError;
use turnlog_store::StoredSession;
use turnlog_views::Format;
use turnlog_views::screen::Screen;

use super::{Call, DEFAULT_FORMAT, artifacts};
use crate::Projector;

/// Frames are sent once this much has gathered.
const CHUNK_BYTES: usize = 64 * 1_024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    format: Option<String>,
    #[serde(default)]
    at_seq: u64,
}

pub(super) async fn export(
    State(projector): State<Projector>,
    call: Call<Options>,
) -> Result<Response, HttpError> {
    let key = projector.reach(&call.caller, &call.id).await?;
    let format = turnlog_views::format(call.options.format.as_deref().unwrap_or(DEFAULT_FORMAT))?;
    let screen = Screen::new(format, call.caller.grant().is_some())?;
    let stored = projector.journal.session(&key).await?;
    let stored = StoredSession { head_seq: stored.seq_at(call.options.at_seq)?, ..stored };

    let headers = [(header::CONTENT_TYPE, format.media_type), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    Ok((headers, Body::from_stream(chunks(projector, key, stored, format, screen))).into_response())
}

fn chunks(
    projector: Projector,
    key: SessionKey,
    stored: StoredSession,
    format: &'static Format,
    mut screen: Screen,
) -> impl Stream<Item = Result<String, Fault>> {
    async_stream::try_stream! {
        let mut view = format.start(key.id());
        let (mut frames, mut chunk) = (Vec::new(), String::new());
        let mut seq = 0;

        while seq < stored.head_seq {
            for mut event in projector.host.store.read_log(stored.session, seq, stored.head_seq).await? {
                seq = event.seq;
                screen.apply(&mut event);
                projector.journal.resolve(key.tenant(), &mut event, artifacts(format)).await?;
                view.push(&event, &mut frames);

                add_lines(&mut chunk, &mut frames);
                if chunk.len() >= CHUNK_BYTES {
                    yield std::mem::take(&mut chunk);
                }
            }
        }

        view.finish(&mut frames);
        add_lines(&mut chunk, &mut frames);
        yield chunk;
    }
}

fn add_lines(chunk: &mut String, frames: &mut Vec<String>) {
    for frame in frames.drain(..) {
        chunk.extend([frame.as_str(), "\n"]);
    }
}
