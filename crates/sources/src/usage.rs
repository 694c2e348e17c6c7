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

/// What a running total has gained since it was `before`.
pub fn since(before: Usage, total: Usage) -> Usage {
    Usage {
        input_tokens: total.input_tokens.saturating_sub(before.input_tokens),
        cache_read_tokens: total.cache_read_tokens.saturating_sub(before.cache_read_tokens),
        cache_write_tokens: total.cache_write_tokens.saturating_sub(before.cache_write_tokens),
        output_tokens: total.output_tokens.saturating_sub(before.output_tokens),
        reasoning_tokens: total.reasoning_tokens.saturating_sub(before.reasoning_tokens),
        cost_usd: None,
    }
}
