//! The unary append.

use std::sync::Arc;

use axum::http::Extensions;
use futures::future::BoxFuture;
use tonic::Status;
use tracing::Span;
use turnlog_access::Caller;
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

/// Answers the JSON bodies that hold nothing but deltas.
pub(crate) fn deltas_as_json(
    ingest: Ingest,
) -> impl Fn(&Extensions, &str) -> Option<BoxFuture<'static, Result<AppendResponse, Status>>> {
    let ingest = Arc::new(ingest);
    move |extensions, body| {
        let request = read_deltas(body)?;
        let (ingest, key) = (Arc::clone(&ingest), extensions.get::<Caller>()?.session(&request.session_id));
        Some(Box::pin(async move { ingest.append_once(&key?, request).await }))
    }
}

/// A request that sets a time is left out, since the two readers of JSON differ on odd ones.
fn read_deltas(json: &str) -> Option<AppendRequest> {
    let is_plain = |event: &Event| event.is_delta() && event.time.or(event.commit_time).is_none();
    serde_json::from_str::<AppendRequest>(json).ok().filter(|request| request.events.iter().all(is_plain))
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;
    use prost_reflect::{DescriptorPool, DynamicMessage};

    use super::*;

    const ODD_VALUES: [&str; 22] = [
        "null",
        "true",
        "0",
        "1",
        "-1",
        "1.0",
        "1.5",
        "1e3",
        "18446744073709551616",
        "[]",
        "{}",
        r#""""#,
        r#""7""#,
        r#""+7""#,
        r#"" 7""#,
        r#""1e3""#,
        r#""true""#,
        r#""a\u0000\ud83d\ude00""#,
        r#""QQ""#,
        r#""QR==""#,
        r#""_-8""#,
        r#""2026-12-31T23:59:60Z""#,
    ];

    /// An object with its usual fields, each of which may be left out, repeated, or given an odd value.
    fn object(
        usual: Vec<(&'static str, BoxedStrategy<String>)>,
        rare: &'static [&'static str],
    ) -> BoxedStrategy<String> {
        let odd = || select(&ODD_VALUES[..]).prop_map(str::to_owned);
        let fields: Vec<_> = usual
            .into_iter()
            .map(|(name, value)| {
                let field = prop_oneof![30 => value, 1 => odd()].prop_map(move |value| format!("{name:?}:{value}"));
                prop_oneof![30 => prop::collection::vec(field.clone(), 1), 1 => prop::collection::vec(field, 0..3)]
            })
            .collect();
        let extra = (select(rare), odd()).prop_map(|(name, value)| format!("{name:?}:{value}"));

        (fields, prop::option::weighted(0.2, extra), any::<bool>())
            .prop_map(|(fields, extra, is_first)| {
                let (mut fields, place) = (fields.concat(), usize::from(!is_first));
                fields.splice(place * fields.len()..place * fields.len(), extra);
                format!("{{{}}}", fields.join(","))
            })
            .boxed()
    }

    fn request() -> BoxedStrategy<String> {
        let text = || any::<String>().prop_map(|text| serde_json::Value::from(text).to_string()).boxed();
        let part = object(
            vec![("text", text())],
            &["partId", "part_id", "json", "reasoning", "toolCall", "overflow", "x"],
        );
        let update = object(
            vec![("itemId", text()), ("append", part)],
            &["item_id", "replace", "snapshot", "providerData"],
        );
        let event = object(
            vec![("eventId", text()), ("runId", text()), ("itemUpdated", update)],
            &["event_id", "scopeId", "seq", "time", "commitTime", "source", "runProgress", "item_updated"],
        );
        let events =
            prop::collection::vec(event, 0..3).prop_map(|events| format!("[{}]", events.join(","))).boxed();
        object(
            vec![("sessionId", text()), ("events", events)],
            &[
                "leaseToken",
                "lease_token",
                "expectedSeq",
                "recorded",
                "refuseViolations",
                "receiptsOnFailure",
            ],
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_the_shortcut_reads_is_what_the_long_way_would(json in request()) {
            static POOL: std::sync::LazyLock<DescriptorPool> =
                std::sync::LazyLock::new(|| DescriptorPool::decode(turnlog_proto::DESCRIPTORS).unwrap());

            if let Some(short) = read_deltas(&json) {
                let input = POOL.get_message_by_name("turnlog.v1.AppendRequest").unwrap();
                let long = DynamicMessage::deserialize(input, &mut serde_json::Deserializer::from_str(&json));
                prop_assert_eq!(long.map(|long| long.transcode_to().unwrap()).ok(), Some(short), "{}", json);
            }
        }
    }
}
