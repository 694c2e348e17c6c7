//! The unary append.

use tonic::Status;
use tracing::Span;
use turnlog_core::{Fault, SessionKey, limits};
use turnlog_host::telemetry;
use turnlog_proto::v1::{AppendRequest, AppendResponse, Event};

use crate::{Ingest, redaction};

impl Ingest {
    /// A failed event fails the call by default, since a caller who ignores receipts must not lose it in silence.
    pub(crate) async fn append_once(
        &self,
        key: &SessionKey,
        mut request: AppendRequest,
    ) -> Result<AppendResponse, Status> {
        check_batch(&request)?;
        redaction::of_append(&self.host, key, &mut request.events).await?;
        let wants_receipts = request.receipts_on_failure;
        let mut event_ids: Vec<String> = request.events.iter().map(quotable_id).collect();
        let is_deltas = request.events.iter().all(Event::is_delta);

        let response = self.journal.append(key, request, "").await?;
        let failure = response.receipts.iter().enumerate().find(|(_, receipt)| receipt.is_failure());
        if is_deltas && failure.is_none() {
            // A producer may make a call for each token.
            telemetry::discard(&Span::current());
        }
        let Some((index, receipt)) = failure.filter(|_| !wants_receipts) else { return Ok(response) };

        let event_id = event_ids.swap_remove(index);
        let fault = Fault::from_wire(
            &receipt.reason,
            &format!("events[{index}] ({event_id:?}): {}", receipt.message),
        );
        let metadata = [
            ("index", index.to_string()),
            ("event_id", event_id),
            ("status", receipt.status().as_str_name().to_owned()),
            ("head_seq", response.head_seq.to_string()),
        ];
        Err(fault.into_status_with(metadata.map(|(name, value)| (name.to_owned(), value))))
    }
}

pub(crate) fn check_batch(request: &AppendRequest) -> Result<(), Fault> {
    limits::BATCH_EVENTS.check("the number of events", request.events.len())
}

/// An event's id, which may be what is wrong with it, at a length that fits in a status.
pub(crate) fn quotable_id(event: &Event) -> String {
    event.event_id[..event.event_id.floor_char_boundary(limits::ID_BYTES.max)].to_owned()
}
