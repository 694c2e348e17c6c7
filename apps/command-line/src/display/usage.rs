//! Tokens and their cost.

use turnlog_client::v1::Usage;

use super::text::{counted, joined};

/// The tokens in all, and the cost if it is known.
pub fn summarize_usage(usage: Usage) -> String {
    joined(", ", [counted(usage.total_tokens(), "token"), cost(usage)])
}

/// Like [`summarize_usage`], with the tokens of each bucket.
pub fn describe_usage(usage: Usage) -> String {
    let buckets = [
        (usage.input_tokens, "input"),
        (usage.cache_read_tokens, "cache read"),
        (usage.cache_write_tokens, "cache write"),
        (usage.output_tokens, "output"),
        (usage.reasoning_tokens, "reasoning"),
    ];
    let buckets =
        buckets.iter().filter(|(count, _)| *count > 0).map(|(count, name)| format!("{count} {name}"));

    let tokens = match usage.total_tokens() {
        0 => String::new(),
        total => format!("{} ({})", counted(total, "token"), joined(", ", buckets)),
    };
    joined(", ", [tokens, cost(usage)])
}

fn cost(usage: Usage) -> String {
    let remark = if usage.cost_estimated { " (estimated)" } else { "" };
    usage.cost_usd.filter(|cost| *cost > 0.0).map(|cost| format!("${cost:.4}{remark}")).unwrap_or_default()
}
