//! The unary append.

use tonic::Status;
use tracing::Span;
use turnlog_core::{Fault, SessionKey, limits};
use turnlog_host::telemetry;
use turnlog_proto::v1::{AppendRequest, AppendResponse, Event};

use crate::Ingest;

impl Ingest {
    /// A failed event fails the call by default, since a caller who ignores receipts must not lose it in silence.
    pub(crate) async fn append_once(
        &self,
        key: &SessionKey,
        request: AppendRequest,
    ) -> Result<AppendResponse, Status> {
        check_batch(&request)?;
        let wants_receipts = request.receipts_on_failure;
        let event_ids = QuotableIds::of(&request.events);
        let is_deltas = request.events.iter().all(Event::is_delta);

        let response = self.append_redacted(key, request).await?;
        let failure = response.receipts.iter().enumerate().find(|(_, receipt)| receipt.is_failure());
        if is_deltas && failure.is_none() {
            // A producer may make a call for each token.
            telemetry::discard(&Span::current());
        }
        let Some((index, receipt)) = failure.filter(|_| !wants_receipts) else { return Ok(response) };

        let event_id = event_ids.get(index).to_owned();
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

/// The ids of a request's events, kept to name one that fails. That is rare, so they share one string.
pub(crate) struct QuotableIds {
    joined: String,
    ends: Vec<usize>,
}

impl QuotableIds {
    /// An id may be what is wrong with its event, so each is cut to a length that fits in a status.
    pub fn of(events: &[Event]) -> QuotableIds {
        let ids = events.iter().map(|event| &event.event_id);
        let ids = ids.map(|id| &id[..id.floor_char_boundary(limits::ID_BYTES.max)]);

        let mut joined = String::with_capacity(ids.clone().map(str::len).sum());
        let ends = ids.map(|id| {
            joined.push_str(id);
            joined.len()
        });
        QuotableIds { ends: ends.collect(), joined }
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.joined[start..self.ends[index]]
    }
}
