//! Importing a foreign stream, the same way for gRPC and for HTTP.
//!
//! What has arrived is read and stored before more is taken, so memory does not grow with the input, and a
//! slow producer's events show as they come.

mod outdated;
mod pace;
mod replace;
mod report;
mod target;

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use futures::{FutureExt, Stream, StreamExt, stream};
use hashlink::LinkedHashMap;
use serde::Deserialize;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;
use tracing::Instrument;
use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, SessionKey, check_optional_id, limits};
use turnlog_host::server::Upload;
use turnlog_journal::Journal;
use turnlog_proto::v1::Event;
use turnlog_proto::v1::import_response::News;
use turnlog_quotas::Reservation;
use turnlog_sources::{Output, Reader};

use self::pace::Pace;
use self::replace::Replacement;
use self::report::{Report, Tally};
use self::target::Target;
use crate::{Ingest, ensure_key};

/// Input is read in slices of this size, and what it made is stored once there is [`BATCH_BYTES`] of it.
const SLICE_BYTES: usize = 64 * 1_024;
/// A batch is copied several times on its way to Postgres, here and in the reducer, and the allocator holds on to
/// large buffers after they are freed. So each process peaks at some tens of batches.
const BATCH_BYTES: usize = 128 * 1_024;
const BATCH_COPIES: usize = 16;
const SESSIONS_AT_ONCE: usize = 32;
const QUEUED_NEWS: usize = 64;

/// The query of `POST /v1/import`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Options {
    pub source: String,
    pub session: String,
    pub pace: bool,
    pub replace: bool,
    pub idempotency_key: String,
    #[serde(skip)]
    pub continuation: Option<Continuation>,
}

/// Marks an input as all that one session has had, whatever its lines name, and counts the lines at its start whose events
/// are known to be stored. The input counts them as it goes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Continuation(Arc<AtomicU64>);

impl Continuation {
    pub fn pass_over(&self, line_count: u64) {
        self.0.fetch_add(line_count, Ordering::Relaxed);
    }

    fn knows(&self, output: &Output) -> bool {
        let (Output::Event { line, .. } | Output::Answer { line, .. } | Output::Problem { line, .. }) =
            output;
        (1..=self.0.load(Ordering::Relaxed)).contains(line)
    }
}

struct Import {
    journal: Journal,
    /// For the record that is being read, and for the events that wait to be stored.
    memory: Reservation,
    /// The id that the caller gave for the session, if any.
    session: String,
    reader: Reader,
    pace: Option<Pace>,
    replacement: Option<Replacement>,
    continuation: Option<Continuation>,
    /// By the id that the input has for each.
    targets: LinkedHashMap<Arc<str>, Target>,
    /// The caller has been told that the input names no session.
    has_told_of_no_name: bool,
    report: Report,
}

impl Ingest {
    /// Starts an import. It runs apart from its call, so that it can tidy up after a caller who has gone.
    pub(crate) async fn start_import<Input: Stream<Item = Result<Bytes, Status>> + Send + 'static>(
        &self,
        caller: Caller,
        mut options: Options,
        input: Input,
    ) -> Result<impl Stream<Item = Result<News, Status>> + use<Input>, Fault> {
        check_optional_id("session", &options.session)?;
        ensure_key(&mut options.idempotency_key);
        let work = caller.work.clone();
        let slot = self.journal.quotas().open_stream(work.tenant()).await?;
        let (news, stream) = mpsc::channel(QUEUED_NEWS);

        let import = Import {
            journal: self.journal.clone(),
            memory: work.charge(0),
            session: options.session,
            reader: Reader::new(Some(options.source.as_str()).filter(|source| !source.is_empty()))?,
            pace: options.pace.then(Pace::default),
            replacement: options
                .replace
                .then_some(Replacement { caller, idempotency_key: options.idempotency_key }),
            continuation: options.continuation,
            targets: LinkedHashMap::new(),
            has_told_of_no_name: false,
            report: Report::new(news),
        };

        let draining = self.host.draining.clone();
        let interrupted = async move { draining.cancelled().await };
        self.host.spawn(import.run(input, interrupted).in_current_span());
        Ok(slot.held_by(ReceiverStream::new(stream)))
    }
}

impl Import {
    async fn run(
        mut self,
        input: impl Stream<Item = Result<Bytes, Status>>,
        restart: impl Future<Output = ()>,
    ) {
        let caller_gone = self.report.caller_gone();
        let read = tokio::select! {
            read = self.read(input) => read,
            () = restart => Err(Reason::Unavailable.because("the server is restarting; import again").into()),
            () = caller_gone => Err(Reason::Unavailable.because("the caller has gone").into()),
        };

        let ended = self.end_input().await;
        self.report.finish(self.reader, read.and(ended.map_err(Status::from))).await;
    }

    /// One session that cannot be written to, as when it has been deleted, leaves no other's runs open.
    async fn end_input(&mut self) -> Result<(), Fault> {
        let mut ended = Ok(());
        for target in self.targets.values_mut() {
            match target.end_input(&self.journal).await {
                Err(fault) if fault.reason == Reason::Unavailable => return Err(fault),
                outcome => ended = ended.and(outcome),
            }
        }
        ended
    }

    async fn read(&mut self, input: impl Stream<Item = Result<Bytes, Status>>) -> Result<(), Status> {
        // What came before a failure is stored all the same.
        let taken = self.take_input(input).await;
        self.store().await?;
        taken?;

        let last_bytes = Upload::COPIES * self.reader.pending_bytes() + self.reader.parsing_bytes(&[]);
        self.memory.resize(last_bytes).await?;
        let outputs = self.reader.finish()?;
        self.take(outputs).await?;
        Ok(self.store().await?)
    }

    async fn take_input(&mut self, input: impl Stream<Item = Result<Bytes, Status>>) -> Result<(), Status> {
        let (mut input, mut unstored_bytes, mut record_bytes, mut parsed_bytes) = (pin!(input), 0, 0, 0);

        loop {
            // What has already arrived is stored together, and nothing waits for what has not.
            let chunk = match input.next().now_or_never() {
                Some(chunk) => chunk,
                None => {
                    self.store().await?;
                    (unstored_bytes, record_bytes, parsed_bytes) = (0, self.reader.pending_bytes(), 0);
                    self.memory.set(Upload::COPIES * record_bytes);
                    input.next().await
                }
            };
            let Some(chunk) = chunk else { return Ok(()) };

            for slice in chunk?.chunks(SLICE_BYTES) {
                record_bytes = record_bytes.max(self.reader.pending_bytes());
                parsed_bytes = parsed_bytes.max(self.reader.parsing_bytes(slice));
                self.memory
                    .resize(Upload::COPIES * record_bytes + parsed_bytes + BATCH_COPIES * BATCH_BYTES)
                    .await?;
                let outputs = self.reader.push(slice)?;
                self.take(outputs).await?;

                unstored_bytes += slice.len();
                if unstored_bytes >= BATCH_BYTES {
                    self.store().await?;
                    (unstored_bytes, record_bytes, parsed_bytes) = (0, 0, 0);
                }
            }
        }
    }

    async fn take(&mut self, outputs: Vec<Output>) -> Result<(), Fault> {
        for output in outputs {
            match output {
                _ if self.continuation.as_ref().is_some_and(|continuation| continuation.knows(&output)) => {}
                Output::Event { line, session_id, event } => {
                    if let Some(due) = self.pace.as_mut().and_then(|pace| pace.due(&event)) {
                        self.store().await?;
                        tokio::time::sleep_until(due).await;
                    }
                    self.queue(line, session_id, event).await?;
                }
                Output::Answer { line, session_id, event } => {
                    self.store().await?;
                    if let Some(target) = self.targets.get_mut(&session_id) {
                        target.queue_answer(&self.journal, line, event).await?;
                    }
                }
                Output::Problem { line, fault } => self.report.problem(line, "", fault).await,
            }
        }
        Ok(())
    }

    async fn queue(&mut self, line: u64, native_id: Arc<str>, event: Event) -> Result<(), Fault> {
        let native_id =
            if self.continuation.is_some() { Arc::from(self.session.as_str()) } else { native_id };
        if native_id.is_empty() && self.session.is_empty() {
            self.leave_out_unnamed(line).await;
            return Ok(());
        }
        // An input that has lost its beginning is taken to have begun in the first session that it names.
        if !self.targets.contains_key(&native_id)
            && let Some(unnamed) = self.targets.remove("")
        {
            self.targets.insert(Arc::clone(&native_id), unnamed);
        }

        if !self.targets.contains_key(&native_id) {
            limits::STREAM_SESSIONS.check("the number of sessions", self.targets.len() + 1)?;

            // Input with several sessions holds several conversations, which must not run into one.
            let session_id = match self.session.as_str() {
                "" => native_id.to_string(),
                given if self.targets.is_empty() => given.to_owned(),
                given => format!("{given}-{native_id}"),
            };
            match SessionKey::new(self.memory.work().tenant(), &session_id) {
                Ok(key) => drop(self.targets.insert(
                    Arc::clone(&native_id),
                    Target::new(key, &self.reader, self.replacement.clone()),
                )),
                Err(fault) => self.report.problem(line, "", fault).await,
            }
        }

        if let Some(target) = self.targets.get_mut(&native_id) {
            target.queue(line, event);
        }
        Ok(())
    }

    async fn leave_out_unnamed(&mut self, line: u64) {
        if !std::mem::replace(&mut self.has_told_of_no_name, true) {
            let message =
                "no line before this names the session, so its events were left out; give it a --session";
            self.report.problem(line, "", Reason::InvalidRequest.because(message)).await;
        }
        self.report.add(Tally { dropped: 1, ..Tally::default() }).await;
    }

    async fn store(&mut self) -> Result<(), Fault> {
        let (journal, dialect) = (&self.journal, self.reader.dialect().unwrap_or_default());
        let storing: Vec<_> = self
            .targets
            .values_mut()
            .filter(|target| target.has_queued())
            .map(|target| target.store(journal, dialect))
            .collect();

        let mut tallies = stream::iter(storing).buffered(SESSIONS_AT_ONCE);
        while let Some(tally) = tallies.next().await {
            self.report.add(tally?).await;
        }
        Ok(())
    }
}
