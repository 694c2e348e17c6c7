//! Bringing the server up to date with the spool.
//!
//! Senders take no lock. Each begins where the server is known to be and goes on in order, so all that two of
//! them can do is repeat each other, which the server deduplicates.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::time::Duration;

use anyhow::anyhow;
use serde_json::json;
use turnlog_client::v1::{AppendRequest, Event};
use turnlog_client::{Client, Code};
use turnlog_command_line::connection::Connection;
use turnlog_command_line::output;
use turnlog_sources::{Output, Reader};

use super::spool::{Recording, Spool, SpoolPosition};
use crate::recording::Layout;

const BATCH_ACTIONS: u64 = 500;
const BATCH_BYTES: usize = 1 << 20;
/// For a server that has just answered. A batch may hold a large screenshot.
const BATCH_PATIENCE: Duration = Duration::from_secs(30);
/// The cooldown after a timeout, during which brief attempts are skipped.
const REST_SECONDS: i64 = 15;

/// How hard to try. Nothing is ever retried, since the next command does that.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// An agent waits for this command, and will run more.
    Brief,
    /// This may be the last command.
    Full,
}

/// Why the server does not have everything.
#[derive(Debug, thiserror::Error)]
pub enum SendError {
    #[error("{0}; the recording is kept here, and `turnlog record status` sends it")]
    Away(String),
    /// It will do no better until somebody mends the cause, such as the key.
    #[error("{0:#}; the recording is kept here, and `turnlog record status` sends it")]
    Refused(anyhow::Error),
    /// This recording can never be sent, as when its session has been deleted.
    #[error("{0:#}; the recording is kept here, and `turnlog import --session NEW` takes its folder")]
    Lost(anyhow::Error),
}

impl From<anyhow::Error> for SendError {
    fn from(error: anyhow::Error) -> SendError {
        SendError::Refused(error)
    }
}

impl From<turnlog_client::Error> for SendError {
    fn from(error: turnlog_client::Error) -> SendError {
        match error.code() {
            Code::Unavailable => SendError::Away(error.to_string()),
            Code::NotFound | Code::FailedPrecondition | Code::AlreadyExists => SendError::Lost(error.into()),
            _ => SendError::Refused(error.into()),
        }
    }
}

/// Sends what waits of each recording, oldest first.
pub async fn all(spool: &Spool, connection: &Connection, effort: Effort) -> Result<(), SendError> {
    let state = spool.read()?;
    let is_resting = state.stalled_at.is_some_and(|then| (0..REST_SECONDS).contains(&(now_seconds() - then)));
    if state.recordings.is_empty() {
        return Ok(());
    } else if is_resting && effort == Effort::Brief {
        return Err(SendError::Away("the server did not answer a moment ago".to_owned()));
    }

    let client = connection.client().map_err(|error| SendError::Away(format!("{error:#}")))?;
    let mut outcome = Ok(());
    for recording in state.recordings {
        let reader = Reader::new(Some("recording")).map_err(anyhow::Error::from)?;
        let mut sender =
            Sender { spool, client: &client, layout: spool.layout(&recording), recording, reader };

        match sender.send(effort).await {
            Err(lost @ SendError::Lost(_)) => outcome = Err(lost),
            other => other?,
        }
        sender.forget_if_stopped()?;
    }
    outcome
}

/// Sends one recording, as it stood when the spool was read.
struct Sender<'a> {
    spool: &'a Spool,
    client: &'a Client,
    layout: Layout,
    recording: Recording,
    /// The source that an import of the folder would use, so that both give the same events.
    reader: Reader,
}

impl Sender<'_> {
    async fn send(&mut self, effort: Effort) -> Result<(), SendError> {
        self.greet(effort).await?;

        while self.recording.sent.count < self.recording.written.count {
            let (records, end) = self.next_batch().map_err(SendError::Lost)?;
            self.recording.head_seq = self.append(&records, BATCH_PATIENCE).await?;
            self.recording.sent = end;
            self.note_progress(|stored| stored.count < end.count)?;
        }

        if let Some(ended_at) = &self.recording.dates.ended_at {
            let end = format!("{}\n", json!({ "ended_at": ended_at }));
            self.append(end.as_bytes(), BATCH_PATIENCE).await?;
        }
        Ok(())
    }

    /// Sends the run's start, which is small, and so tells quickly whether the server is there.
    async fn greet(&mut self, effort: Effort) -> Result<(), SendError> {
        let Recording { session_id, dates, .. } = &self.recording;
        let start = format!("{}\n", json!({ "session_id": session_id, "started_at": dates.started_at }));
        let patience = Duration::from_secs(if effort == Effort::Brief { 1 } else { 3 });
        let head_seq = self.append(start.as_bytes(), patience).await?;

        // A shorter log than before is another server's, or one that was restored.
        if head_seq < self.recording.head_seq {
            (self.recording.sent, self.recording.head_seq) = (SpoolPosition::default(), head_seq);
            self.note_progress(|_| true)?;
        }
        Ok(())
    }

    /// The records of the next actions, and where they end.
    fn next_batch(&self) -> anyhow::Result<(Vec<u8>, SpoolPosition)> {
        let Recording { sent, written, .. } = self.recording;
        let path = self.layout.actions_path();
        let unreadable = |error| anyhow!("cannot read {}: {error}", path.display());

        let mut lines = BufReader::new(File::open(&path).map_err(unreadable)?);
        lines.seek(SeekFrom::Start(sent.offset_bytes)).map_err(unreadable)?;

        let (mut records, mut end) = (Vec::new(), sent);
        while end.count < written.count.min(sent.count + BATCH_ACTIONS) && records.len() < BATCH_BYTES {
            let mut line = Vec::new();
            end.offset_bytes += lines.read_until(b'\n', &mut line).map_err(unreadable)? as u64;
            end.count += 1;
            anyhow::ensure!(line.ends_with(b"\n"), "{} has lost its line {}", path.display(), end.count);

            let packed = self.layout.pack(end.count, &line)?;
            packed.problem.inspect(|problem| output::note(format!("{problem:#}")));
            records.extend(packed.record);
        }
        Ok((records, end))
    }

    /// Appends the events of `records`, and gives the length of the session's log.
    async fn append(&mut self, records: &[u8], patience: Duration) -> Result<u64, SendError> {
        let events = self.events(records)?;
        let session_id = self.recording.session_id.clone();
        let request = AppendRequest { session_id, events, recorded: true, ..AppendRequest::default() };

        let Ok(response) = tokio::time::timeout(patience, self.client.ingest().append(request)).await else {
            self.spool.change(|state| Ok(state.stalled_at.replace(now_seconds())))?;
            return Err(SendError::Away(format!("the server did not answer in {} s", patience.as_secs())));
        };
        Ok(response.map_err(turnlog_client::Error::from)?.into_inner().head_seq)
    }

    fn events(&mut self, records: &[u8]) -> anyhow::Result<Vec<Event>> {
        let mut events = Vec::new();
        for output in self.reader.push(records)? {
            match output {
                Output::Event { event, .. } => events.push(event),
                Output::Answer { .. } => {}
                Output::Problem { fault, .. } => {
                    output::note(format!("a damaged action was left out: {fault}"))
                }
            }
        }
        Ok(events)
    }

    /// Stores how far the server is, unless another sender has stored later progress meanwhile.
    fn note_progress(&self, is_news: impl Fn(SpoolPosition) -> bool) -> anyhow::Result<()> {
        self.spool.change(|state| {
            state.stalled_at = None;
            let stored =
                state.recordings.iter_mut().find(|stored| stored.session_id == self.recording.session_id);
            if let Some(stored) = stored.filter(|stored| is_news(stored.sent)) {
                (stored.sent, stored.head_seq) = (self.recording.sent, self.recording.head_seq);
            }
            Ok(())
        })
    }

    fn forget_if_stopped(&self) -> anyhow::Result<()> {
        if self.recording.is_active() {
            return Ok(());
        }
        self.spool.change(|state| {
            state.recordings.retain(|stored| stored.session_id != self.recording.session_id);
            Ok(())
        })
    }
}

fn now_seconds() -> i64 {
    jiff::Timestamp::now().as_second()
}
