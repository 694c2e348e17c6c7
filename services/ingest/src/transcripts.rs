//! Keeping a Claude Code transcript's lines as they come, and making events of them.
//!
//! The source needs a transcript from its beginning, so all lines are read again each time. Only the events of the
//! newest are sent to the reducer.

use std::pin::pin;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use tonic::Status;
use turnlog_access::Caller;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, Reason, SessionKey, check_optional_id, json, limits};
use turnlog_journal::unless_failed;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::import_response::News;
use turnlog_proto::v1::{
    AppendRequest, AppendTranscriptRequest, AppendTranscriptResponse, Event, Labels, LinesKept, Part,
    SessionUpdated,
};
use turnlog_store::Name;

use crate::import::{Continuation, Options};
use crate::{Ingest, ensure_key};

const SOURCE: &str = "claude-code";
const DIALECT: &str = "claude-code-transcript";

impl Ingest {
    pub(crate) async fn keep_transcript(
        &self,
        caller: Caller,
        mut request: AppendTranscriptRequest,
    ) -> Result<AppendTranscriptResponse, Status> {
        let key = caller.session(&request.session_id)?;
        check_optional_id("transcript", &request.transcript)?;
        check_optional_id("idempotency_key", &request.idempotency_key)?;
        request.lines.iter().enumerate().try_for_each(check_line)?;
        ensure_key(&mut request.idempotency_key);

        let has_lines = !request.lines.is_empty();
        self.keep_lines(&key, request).await?;
        if has_lines { self.import_kept(caller, &key).await } else { Ok(AppendTranscriptResponse::default()) }
    }

    async fn keep_lines(&self, key: &SessionKey, request: AppendTranscriptRequest) -> Result<(), Fault> {
        let AppendTranscriptRequest { transcript, lines, clear, end_user, labels, idempotency_key, .. } =
            request;
        let kept = |suffix: &str, parts, clears| {
            let event_id = keyed::event_id(Purpose::Lines, &format!("{idempotency_key}{suffix}"));
            Event::new(
                event_id,
                "",
                Body::LinesKept(LinesKept { transcript: transcript.clone(), parts, clears }),
            )
        };

        let mut request = AppendRequest::default();
        match self.host.store.look_up(key).await? {
            Name::Taken(stored) => {
                let known = self.journal.transcripts(stored.session).await?.by_name;
                let count = known.len() + usize::from(!known.contains_key(&transcript) && !lines.is_empty());
                limits::TRANSCRIPTS.check("the number of the session's transcripts", count)?;
                request.events.extend(clear.then(|| kept("/clear", Vec::new(), true)));
            }
            _ if lines.is_empty() => return Ok(()),
            name => {
                // As any import does, this takes a deleted session's name.
                request.expected_seq = matches!(name, Name::Deleted { .. }).then_some(0);
                let (end_user, labels) =
                    (Some(end_user).filter(|name| !name.is_empty()), Some(Labels { values: labels }));
                let update =
                    Body::SessionUpdated(SessionUpdated { end_user, labels, ..SessionUpdated::default() });
                request.events.push(Event::new(
                    keyed::event_id(Purpose::Describe, &idempotency_key),
                    "",
                    update,
                ));
            }
        }

        let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        request.events.extend((!text.is_empty()).then(|| kept("", vec![Part::text("", text)], false)));
        self.journal.append(key, request, DIALECT).await.and_then(unless_failed).map(drop)
    }

    async fn import_kept(
        &self,
        caller: Caller,
        key: &SessionKey,
    ) -> Result<AppendTranscriptResponse, Status> {
        let (journal, work, session) =
            (self.journal.clone(), caller.work.clone(), self.journal.session(key).await?.session);
        let seqs = journal.transcripts(session).await?.seqs;

        // Lines that no event follows may be those of a call that failed half-way, and so may the ones before them.
        let known_count = seqs.windows(2).rposition(|pair| pair[1] > pair[0] + 1).unwrap_or(0);
        let continuation = Continuation::default();
        let reached = continuation.clone();
        let input = stream::iter(seqs.into_iter().enumerate()).then(move |(index, seq)| {
            let (journal, work, reached) = (journal.clone(), work.clone(), reached.clone());
            async move {
                let (lines, _memory) = journal.kept_lines(&work, session, seq).await?;
                reached.pass_over(if index < known_count { lines.lines().count() as u64 } else { 0 });
                Ok(Bytes::from(lines))
            }
        });

        let options = Options {
            source: SOURCE.to_owned(),
            session: key.id().to_owned(),
            continuation: Some(continuation),
            ..Options::default()
        };
        let mut news = pin!(self.start_import(caller, options, input).await?);
        let mut response = AppendTranscriptResponse::default();
        loop {
            match news.try_next().await {
                Ok(Some(News::Summary(summary))) => response.problems = summary.problems,
                Ok(Some(_)) => {}
                Ok(None) => return Ok(response),
                // A transcript may begin with lines that are no part of a conversation.
                Err(status) if status.code() == Reason::UnknownSource.code() => return Ok(response),
                Err(status) => return Err(status),
            }
        }
    }
}

fn check_line((index, line): (usize, &String)) -> Result<(), Fault> {
    if line.contains(['\n', '\r']) {
        return Err(Reason::InvalidRequest.because(format!("lines[{index}] has a line break")));
    }
    json::check(&json::mend_surrogates(line))
        .map_err(|error| Reason::InvalidJson.because(format!("lines[{index}] is not JSON: {error}")))
}
