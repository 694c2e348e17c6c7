//! Appending a batch of any size.

use prost::Message;
use turnlog_core::{Fault, SessionKey};
use turnlog_proto::internal::Append;
use turnlog_proto::v1::{AppendRequest, AppendResponse, Event, Receipt};

use crate::sender::encode;
use crate::{Command, Journal};

/// A larger batch goes as several commands, so that no one of them holds up a commit for long.
const COMMAND_BYTES: usize = 2 * 1_024 * 1_024;

impl Journal {
    /// Appends events in order, up to the first that fails, and gives a receipt for each.
    ///
    /// `dialect` names what an import read them from, and is otherwise empty. A quota refuses all of them or
    /// none, as an error. An import waits for the tenant's rates instead.
    pub async fn append(
        &self,
        key: &SessionKey,
        request: AppendRequest,
        dialect: &str,
    ) -> Result<AppendResponse, Fault> {
        let reservation = self.quotas.admit_events(key, &request.events, !dialect.is_empty()).await?;
        let appended = self.append_admitted(key, request, dialect).await;
        reservation.release(&self.store).await;
        appended
    }

    pub(crate) async fn append_admitted(
        &self,
        key: &SessionKey,
        mut request: AppendRequest,
        dialect: &str,
    ) -> Result<AppendResponse, Fault> {
        let event_count = request.events.len();
        let (batches, refusal) = self.prepare(key, std::mem::take(&mut request.events)).await?;
        let mut response = AppendResponse::default();

        for events in batches {
            let append = Append {
                request: Some(AppendRequest { events, ..request.clone() }),
                dialect: dialect.into(),
            };
            let command = encode(append.into_kind());
            let done = self.send_encoded::<Append>(key, command).await?;

            // The next batch expects the log as this one left it.
            let last_seq = done.receipts.last().map_or(0, |receipt| receipt.seq);
            request.expected_seq = request.expected_seq.map(|expected_seq| expected_seq.max(last_seq));

            let has_failed = done.receipts.iter().any(Receipt::is_failure);
            response.head_seq = done.head_seq;
            if response.receipts.is_empty() {
                response.receipts = done.receipts;
            } else {
                response.receipts.extend(done.receipts);
            }
            if has_failed {
                response.receipts.resize(event_count, Receipt::not_attempted());
                return Ok(response);
            }
        }

        response.receipts.extend(refusal.map(Receipt::from));
        response.receipts.resize(event_count, Receipt::not_attempted());
        Ok(response)
    }

    /// Like [`Journal::append`], for a caller to whom a failed event is an error.
    pub async fn append_all(
        &self,
        key: &SessionKey,
        request: AppendRequest,
    ) -> Result<AppendResponse, Fault> {
        self.append(key, request, "").await.and_then(unless_failed)
    }

    /// Makes events fit for the bus, up to the first that cannot be, and splits them into one or more batches.
    async fn prepare(
        &self,
        key: &SessionKey,
        mut events: Vec<Event>,
    ) -> Result<(Vec<Vec<Event>>, Option<Fault>), Fault> {
        let mut starts = Vec::new();
        let mut batch_bytes = 0;
        let mut refusal = None;

        for index in 0..events.len() {
            if let Err(fault) = self.move_to_blobs(key.tenant(), &mut events[index]).await? {
                events.truncate(index);
                refusal = Some(fault);
                break;
            }
            if batch_bytes >= COMMAND_BYTES {
                starts.push(index);
                batch_bytes = 0;
            }
            batch_bytes += events[index].encoded_len();
        }

        let mut batches: Vec<Vec<Event>> =
            starts.into_iter().rev().map(|start| events.split_off(start)).collect();
        batches.push(events);
        batches.reverse();
        Ok((batches, refusal))
    }
}

/// The response, unless one of its receipts is a failure.
pub fn unless_failed(response: AppendResponse) -> Result<AppendResponse, Fault> {
    match response.receipts.iter().find(|receipt| receipt.is_failure()) {
        Some(failure) => Err(Fault::from_wire(&failure.reason, &failure.message)),
        None => Ok(response),
    }
}
