//! The usage of a transcript's responses. Each row of one has a running total, and other rows may lie between them.

use hashlink::LruCache;
use turnlog_core::catalog;
use turnlog_proto::v1::Usage;

use super::wire::Row;
use crate::run::{UsageOrigin, Writer};

/// How many responses back a further row is known to be of the same one.
const RECENT_RESPONSES: usize = 4_096;

/// By session and message id.
pub struct Spending(LruCache<(String, String), Counted>);

struct Counted {
    identity: String,
    usage: Usage,
}

impl Spending {
    pub fn new() -> Spending {
        Spending(LruCache::new(RECENT_RESPONSES))
    }

    /// Reports what a row adds to its response's usage.
    pub fn count(&mut self, session_id: &str, row_id: &str, row: &Row, writer: &mut Writer) {
        let Some(native) = &row.message.usage else { return };
        let (total, time_ms) = (native.disjoint(), writer.sink.time_ms().unwrap_or(0));
        let message_id = row.message.id.as_deref().unwrap_or(row_id);

        let counted = self.0.entry((session_id.to_owned(), message_id.to_owned())).or_insert_with(|| {
            // A proxy may number its messages from 1, and gives no request id.
            let request = row.request_id.clone().unwrap_or_else(|| time_ms.to_string());
            Counted {
                identity: format!("{message_id} {request} {}", total.prompt_tokens()),
                usage: Usage::default(),
            }
        });
        let increment = total.since(counted.usage);
        counted.usage += increment;

        // The log has one bucket for all writes to the cache, so only here can the dearer ones be priced.
        let model = row.message.model.as_deref().unwrap_or_default();
        let increment = match native.hour_cache_tokens() {
            0 => increment,
            tokens => catalog::priced_with_long_cache(model, None, increment, tokens, time_ms * 1_000),
        };
        let response = UsageOrigin { request_id: message_id, identity: Some(&counted.identity), count: 0 };
        writer.report_usage(row_id, model, response, increment);
    }
}
