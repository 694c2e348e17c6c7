//! What each `token_count` row adds. Its running total may be repeated, stale, started over, or a parent's.

use hashlink::LruCache;
use serde::Deserialize;
use turnlog_proto::v1;

use super::Usage;

/// How many responses back a total is known to be stale.
const RECENT_TOTALS: usize = 4_096;

#[derive(Deserialize)]
pub struct TokenInfo {
    total_token_usage: Usage,
    last_token_usage: Option<Usage>,
}

pub struct Totals {
    seen: LruCache<String, ()>,
    last: v1::Usage,
}

impl Default for Totals {
    fn default() -> Totals {
        Totals { seen: LruCache::new(RECENT_TOTALS), last: v1::Usage::default() }
    }
}

impl Totals {
    /// The usage of the response that a row is about, and a name for it, unless it has been counted.
    pub fn count(&mut self, info: &TokenInfo) -> Option<(String, v1::Usage)> {
        let Usage { input_tokens, cached_input_tokens, output_tokens, .. } = info.total_token_usage;
        let name = format!("{input_tokens} {cached_input_tokens} {output_tokens}");
        if self.seen.insert(name.clone(), ()).is_some() {
            return None;
        }

        let total = info.total_token_usage.disjoint();
        let has_started_over = total.total_tokens() < self.last.total_tokens();
        let gain = if has_started_over { total } else { total.since(self.last) };
        self.last = total;

        let usage = info.last_token_usage.as_ref().map_or(gain, Usage::disjoint);
        (usage.total_tokens() > 0).then_some((name, usage))
    }
}
