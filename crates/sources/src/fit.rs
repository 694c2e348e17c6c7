//! Fitting foreign ids and details within the limits of an event. Content is never cut.

use turnlog_core::limits;
use turnlog_proto::v1::Error;
use turnlog_proto::v1::event::Body;
use xxhash_rust::xxh3::xxh3_64;

/// No body has more than four such fields, so an event stays well within its limit.
const DETAIL_BYTES: usize = limits::EVENT_BYTES.max / 8;
const SUMMARY_BYTES: usize = limits::EVENT_BYTES.max / 4 * 3;
const ELLIPSIS: &str = "…";

/// A short name that is always the same for the same bytes.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxh3_64(bytes.as_ref()))
}

/// A native id as it is, or a stand-in for one that is too long or has control characters.
pub fn id(native: &str) -> String {
    if turnlog_core::check_optional_id("id", native).is_ok() {
        return native.to_owned();
    }
    let beginning: String = native.chars().filter(|character| !character.is_control()).take(32).collect();
    format!("{beginning}~{}", digest(native))
}

/// At most `max_bytes` of `text`, with a mark where it was cut.
pub fn text(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    [&text[..text.floor_char_boundary(max_bytes - ELLIPSIS.len())], ELLIPSIS].concat()
}

/// Cuts the fields of `body` that describe rather than hold content.
pub fn details(body: &mut Body) {
    match body {
        Body::ItemFailed(body) => error(&mut body.error),
        Body::ErrorNoted(body) => error(&mut body.error),
        Body::RunFailed(body) => error(&mut body.error),
        Body::ScopeEnded(body) => error(&mut body.error),
        Body::RunProgress(body) => caption(&mut body.message),
        Body::RunInterrupted(body) => caption(&mut body.reason),
        Body::RunCanceled(body) => caption(&mut body.reason),
        Body::SessionUpdated(body) => body.title.iter_mut().for_each(caption),
        Body::ScopeStarted(body) => body.name = id(&body.name),
        Body::InteractionRequested(body) => {
            body.subject = id(&body.subject);
            body.prompt = text(&body.prompt, DETAIL_BYTES);
            json(&mut body.detail);
            json(&mut body.schema);
        }
        Body::InteractionResolved(body) => json(&mut body.data),
        Body::CompactionCompleted(body) => body.summary = text(&body.summary, SUMMARY_BYTES),
        _ => {}
    }
}

/// Replaces JSON that is too large, since a part of it would not parse.
pub fn json(json: &mut String) {
    if json.len() > DETAIL_BYTES {
        *json = format!(r#"{{"omitted_bytes":{}}}"#, json.len());
    }
}

fn caption(caption: &mut String) {
    *caption = text(caption, limits::CAPTION_BYTES.max);
}

fn error(error: &mut Option<Error>) {
    let Some(error) = error else { return };
    error.code = id(&error.code);
    error.message = text(&error.message, DETAIL_BYTES);
    json(&mut error.detail);
}
