//! What is publicly known of a model: its prices and its context window, from the data that `genai-prices` bundles.

use std::time::{Duration, UNIX_EPOCH};

use genai_prices::{Calculator, PriceCalculation, PriceRequest, UsageKey};
use turnlog_proto::v1::Usage;

/// Under this provider, a name such as `anthropic/claude-sonnet-4-5` is looked up under its prefix, and any other by
/// its own look.
const BY_NAME: &str = "litellm";
/// It lists many makers' models under such names, in spellings of its own.
const RESELLER: &str = "openrouter";

/// The usage with an estimated cost, by the prices at `time_us`, if it has no cost and the model is known.
///
/// A server's `url` decides whose prices those are, where it is a known provider's.
pub fn priced(model: &str, url: Option<&str>, usage: Usage, time_us: i64) -> Usage {
    priced_with_long_cache(model, url, usage, 0, time_us)
}

/// Like [`priced`], where `hour_tokens` of the cache's writes were for an hour, which costs more.
pub fn priced_with_long_cache(
    model: &str,
    url: Option<&str>,
    usage: Usage,
    hour_tokens: u64,
    time_us: i64,
) -> Usage {
    if usage.cost_usd.is_some() {
        return usage;
    }
    // Gateways list a model that they give away under its name with this ending.
    let is_free = model.ends_with("-free") || model.ends_with(":free");
    let price = calculate(model, url, usage, hour_tokens, time_us);
    let cost_usd = price.map(|price| if is_free { 0.0 } else { price.total_price });
    Usage { cost_usd, cost_estimated: cost_usd.is_some(), ..usage }
}

/// The model's id in the catalog, which its dated and other names share, and its context window in tokens.
pub fn describe(model: &str, url: Option<&str>) -> Option<(String, Option<u64>)> {
    let PriceCalculation { provider_id, model_id, .. } = calculate(model, url, Usage::default(), 0, 0)?;

    // A reseller may list a model only by naming its maker as a fallback.
    let (own, others): (Vec<_>, Vec<_>) =
        Calculator::bundled().providers().partition(|provider| provider.id() == provider_id);
    let mut models = own.into_iter().chain(others).flat_map(|provider| provider.models());
    let window_tokens = models.find(|model| model.id() == model_id).and_then(|model| model.context_window());
    Some((model_id, window_tokens))
}

fn calculate(
    model: &str,
    url: Option<&str>,
    usage: Usage,
    hour_tokens: u64,
    time_us: i64,
) -> Option<PriceCalculation> {
    if model.is_empty() {
        return None;
    }

    // There, input includes the cache, and output the reasoning.
    let counts = genai_prices::Usage::from([
        (UsageKey::INPUT_TOKENS, usage.prompt_tokens() as f64),
        (UsageKey::CACHE_READ_TOKENS, usage.cache_read_tokens as f64),
        (UsageKey::CACHE_WRITE_TOKENS, usage.cache_write_tokens as f64),
        (UsageKey::CACHE_WRITE_1H_TOKENS, hour_tokens.min(usage.cache_write_tokens) as f64),
        (UsageKey::OUTPUT_TOKENS, usage.generated_tokens() as f64),
    ]);
    let time = UNIX_EPOCH + Duration::from_micros(time_us.try_into().unwrap_or(0));
    let request = || PriceRequest::new(model, &counts).with_timestamp(time);

    let lookups = [
        url.map(|url| request().with_provider_api_url(url)),
        Some(request().with_provider_id(BY_NAME)),
        model.contains('/').then(|| request().with_provider_id(RESELLER)),
    ];
    lookups.into_iter().flatten().find_map(|request| genai_prices::calculate(&request).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY_US: i64 = 86_400_000_000;
    const JANUARY_2025_US: i64 = 20_089 * DAY_US;
    const JANUARY_2026_US: i64 = 20_454 * DAY_US;

    fn cents(model: &str, usage: Usage, time_us: i64) -> Option<f64> {
        priced(model, None, usage, time_us).cost_usd.map(|cost| (cost * 1e6).round() / 1e4)
    }

    #[test]
    fn each_bucket_has_its_own_price_under_any_of_a_models_names() {
        let usage = Usage {
            input_tokens: 10_000,
            cache_read_tokens: 20_000,
            cache_write_tokens: 40_000,
            output_tokens: 1_000,
            reasoning_tokens: 3_000,
            ..Usage::default()
        };
        for model in ["claude-sonnet-4-5", "claude-sonnet-4-5-20250929", "anthropic/claude-sonnet-4.5"] {
            assert_eq!(cents(model, usage, JANUARY_2026_US), Some(3.0 + 0.6 + 15.0 + 6.0), "{model}");
        }
    }

    #[test]
    fn a_report_has_the_price_of_its_day() {
        let usage = Usage { input_tokens: 100_000, ..Usage::default() };
        assert_eq!(
            [JANUARY_2025_US, JANUARY_2026_US].map(|day| cents("o3", usage, day)),
            [Some(100.0), Some(20.0)]
        );
    }

    #[test]
    fn a_stated_cost_and_an_unknown_model_are_left_alone() {
        let unpriced = Usage { input_tokens: 5, ..Usage::default() };
        let free = Usage { cost_usd: Some(0.0), ..unpriced };

        assert_eq!(priced("o3", None, free, 0), free);
        assert_eq!(priced("our-own-model", None, unpriced, 0), unpriced);
        assert_eq!(priced("deepseek-v4-flash-free", None, unpriced, 0).cost_usd(), 0.0);
        assert!(
            priced("o3", None, Usage { output_tokens: u64::MAX, ..unpriced }, i64::MAX)
                .cost_usd()
                .is_finite()
        );
    }

    #[test]
    fn a_window_is_found_by_the_models_name_on_any_server() {
        for url in [None, Some("http://127.0.0.1:8080/v1"), Some("https://api.anthropic.com/v1")] {
            let described = describe("claude-haiku-4-5-20251001", url);
            assert_eq!(described, Some(("claude-haiku-4-5".to_owned(), Some(200_000))));
        }
        assert_eq!(describe("our-own-model", None), None);
    }
}
