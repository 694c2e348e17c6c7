//! The backend's own ids, which the log keeps as continuations, so that a bridge needs no state of its own.

use std::future::ready;

use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    ContinuationCreated, ContinuationKind, Event, ListEventsRequest, ListRunsRequest, Source,
};
use turnlog_client::{Job, Result};

/// A continuation's `reference`. One with a message is an intent: it is committed before that prompt is sent.
#[derive(Clone, Deserialize, Serialize)]
pub struct Reference {
    pub backend: String,
    /// Turnlog's session. A fork copies the continuation, and must not write to its parent's native session.
    pub session_id: String,
    /// Unset until the backend has made one.
    pub native_session_id: Option<String>,
    pub native_message_id: Option<String>,
    /// The input that the message delivers.
    pub input_id: String,
}

impl Reference {
    /// The reference that an event holds, if this backend made it for this session.
    pub fn of(event: &Event, backend: &str, session_id: &str) -> Option<Reference> {
        let Some(Body::ContinuationCreated(created)) = &event.body else { return None };
        let reference: Reference = serde_json::from_str(&created.reference).ok()?;

        // Any producer can write a continuation, and these ids go into paths and arguments.
        let is_plain = |id: &String| {
            id.starts_with(|first: char| first.is_ascii_alphanumeric())
                && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let are_plain = reference.native_session_id.iter().chain(&reference.native_message_id).all(is_plain);
        (are_plain && reference.backend == backend && reference.session_id == session_id).then_some(reference)
    }

    pub fn to_event(&self, run_id: &str) -> Event {
        // A native session may have the id of its first message, and the two must still be two events.
        let id = match &self.native_message_id {
            Some(message_id) => format!("{message_id}:intent"),
            None => self.native_session_id.clone().unwrap_or_default(),
        };
        let created = ContinuationCreated {
            continuation_id: id.clone(),
            kind: ContinuationKind::ThreadResume.into(),
            resumable: self.native_session_id.is_some(),
            reference: serde_json::json!(self).to_string(),
        };
        let source = Source { framework: self.backend.clone(), ..Source::default() };
        let event = Event::new(format!("{id}:continuation"), run_id, Body::ContinuationCreated(created));
        Event { source: Some(source.into()), ..event }
    }
}

/// The native session that the agent's earlier runs were in, unless there has been a clear or a rewind since.
///
/// It reads the log backwards a run at a time, so it seldom reads more than the last turn.
pub async fn earlier_session(job: &Job, backend: &str) -> Result<Option<String>> {
    let (client, session_id) = (job.client(), &job.claimed().session_id);
    let request =
        ListRunsRequest { session_id: session_id.clone(), newest_first: true, ..Default::default() };
    let (mut runs, mut end_seq) = (client.list_runs(request), job.run().first_seq);

    while let Some(run) = runs.try_next().await? {
        if run.first_seq >= end_seq {
            continue;
        }
        let (session_id, after_seq) = (session_id.clone(), run.first_seq);
        let request = ListEventsRequest { session_id, after_seq, page_size: 1_000, ..Default::default() };
        let mut events = client.list_events(request).try_take_while(|event| ready(Ok(event.seq < end_seq)));

        let mut verdict = None;
        while let Some(event) = events.try_next().await? {
            let reference = Reference::of(&event, backend, &job.claimed().session_id);
            match reference.and_then(|reference| reference.native_session_id) {
                Some(native_id) if run.agent == job.run().agent => verdict = Some(Some(native_id)),
                _ if matches!(event.body, Some(Body::ContextCleared(_) | Body::Rewound(_))) => {
                    verdict = Some(None)
                }
                _ => {}
            }
        }
        drop(events);
        match verdict {
            Some(native_id) => return Ok(native_id),
            None => end_seq = run.first_seq,
        }
    }
    Ok(None)
}
