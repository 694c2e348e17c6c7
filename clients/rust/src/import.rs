//! Sending a foreign agent's stream to the server, which turns it into sessions.

use std::io;

use async_stream::{stream, try_stream};
use futures::StreamExt;
use futures::channel::oneshot;
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Request, Status};
use uuid::Uuid;

use crate::transport::Completion;
use crate::v1::ImportRequest;
pub use crate::v1::import_response::News as ImportNews;
use crate::{Client, Error, Stream};

const CHUNK_BYTES: usize = 256 * 1_024;

/// How to import. By default the source is detected, and the input names its own sessions.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ImportOptions(ImportRequest);

impl ImportOptions {
    /// Names the source, such as `opencode`.
    pub fn source(self, source: impl Into<String>) -> ImportOptions {
        ImportOptions(ImportRequest { source: source.into(), ..self.0 })
    }

    /// Names the session to write to.
    pub fn session(self, session_id: impl Into<String>) -> ImportOptions {
        ImportOptions(ImportRequest { session_id: session_id.into(), ..self.0 })
    }

    /// Deletes each session that the input has, and makes it anew. Imports with these same options delete each once.
    pub fn replace(self, replace: bool) -> ImportOptions {
        ImportOptions(ImportRequest { replace, idempotency_key: Uuid::new_v4().to_string(), ..self.0 })
    }

    /// Stores events at the pace at which they were recorded.
    pub fn pace(self, pace: bool) -> ImportOptions {
        ImportOptions(ImportRequest { pace, ..self.0 })
    }
}

impl Client {
    /// Imports `input` as it arrives, and tells of each session and problem. The last item is the summary.
    ///
    /// An import that fails or is dropped keeps what it stored, and importing again adds only the rest.
    pub fn import(
        &self,
        input: impl AsyncRead + Send + 'static,
        options: ImportOptions,
    ) -> Stream<ImportNews> {
        let mut ingest = self.ingest();
        let (report, mut read_error) = oneshot::channel();
        let completion = Completion::default();

        // The connection polls the input, and would hold on to a silent one after the caller has gone.
        let abandoned = CancellationToken::new();
        let pieces = pieces(input, options, completion.clone(), report);
        let mut request = Request::new(pieces.take_until(abandoned.clone().cancelled_owned()));
        request.extensions_mut().insert(completion);

        let mut explain = move |status: Status| match read_error.try_recv() {
            Ok(Some(error)) => Error::new(Code::Aborted, format!("cannot read the input: {error}")),
            _ => Error::from(status),
        };

        Box::pin(try_stream! {
            let _abandon_on_drop = abandoned.drop_guard();
            let mut responses = ingest.import(request).await.map_err(&mut explain)?.into_inner();

            loop {
                let response = responses.message().await.transpose();
                let cut_short = || Err(Status::unavailable("the import ended before its summary"));
                let Some(news) = response.unwrap_or_else(cut_short).map_err(&mut explain)?.news else { continue };

                let is_last = matches!(news, ImportNews::Summary(_));
                yield news;
                if is_last {
                    break;
                }
            }
        })
    }
}

/// The options, and then the input. Only its true end marks `completion`.
fn pieces(
    input: impl AsyncRead + Send + 'static,
    options: ImportOptions,
    completion: Completion,
    report: oneshot::Sender<io::Error>,
) -> impl futures::Stream<Item = ImportRequest> + Send + 'static {
    stream! {
        yield options.0;

        for await chunk in ReaderStream::with_capacity(input, CHUNK_BYTES) {
            match chunk {
                Ok(data) => yield ImportRequest { data, ..Default::default() },
                Err(error) => {
                    // Nobody listens if the import has been dropped.
                    let _ = report.send(error);
                    return;
                }
            }
        }
        completion.mark();
    }
}
