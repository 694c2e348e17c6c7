//! Foreign token counts as disjoint increments.

use turnlog_proto::v1::Usage;

/// Splits counts whose input includes the cache, and whose output includes the reasoning.
pub fn disjoint(inclusive: Usage) -> Usage {
    let cached = inclusive.cache_read_tokens.saturating_add(inclusive.cache_write_tokens);
    Usage {
        input_tokens: inclusive.input_tokens.saturating_sub(cached),
        output_tokens: inclusive.output_tokens.saturating_sub(inclusive.reasoning_tokens),
        ..inclusive
    }
}
