//! Estimates the tokens of a request without a tokenizer: a rough count, scaled by what the server last reported.

use serde::{Deserialize, Serialize};
use turnlog_proto::v1::Usage;

const ASCII_BYTES_PER_TOKEN: u64 = 4;
/// About what a large image costs. Its size in bytes says nothing, since providers scale it.
const IMAGE_TOKENS: u64 = 1_600;
/// What comes before the bytes of an image: in a data URL, and in Anthropic's `source`.
const IMAGE_MARKS: [&str; 2] = [";base64,", r#""data":""#];
const MIN_IMAGE_BYTES: usize = 4_096;

/// A report further than this factor from the rough count is a server's mistake, or a truncated prompt.
const MAX_SCALE: f64 = 4.0;

/// A count for a request body, or any text, that knows nothing of the model.
pub fn rough_tokens(text: &str) -> u64 {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let starts =
        IMAGE_MARKS.iter().flat_map(|mark| text.match_indices(mark)).map(|(at, mark)| at + mark.len());
    let sizes =
        starts.map(|start| text.as_bytes()[start..].iter().take_while(|byte| is_base64(byte)).count());
    let images: Vec<_> = sizes.filter(|bytes| *bytes >= MIN_IMAGE_BYTES).collect();

    let ascii_bytes = text.bytes().filter(u8::is_ascii).count();
    let other_characters = text.chars().count() - ascii_bytes;
    let written_bytes = ascii_bytes.saturating_sub(images.iter().sum());

    (written_bytes as u64).div_ceil(ASCII_BYTES_PER_TOKEN)
        + other_characters as u64
        + images.len() as u64 * IMAGE_TOKENS
}

/// How one model's count compared with the rough one. The default takes the rough count as it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    measured_rough_tokens: u64,
    scale: f64,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { measured_rough_tokens: 0, scale: 1.0 }
    }
}

impl Calibration {
    /// Learns from the rough count of a request's body, and the usage that was reported for that request.
    pub fn new(rough_tokens: u64, usage: &Usage) -> Self {
        let reported = usage.prompt_tokens() as f64;
        if rough_tokens == 0 || reported == 0.0 {
            return Self::default();
        }

        let scale = (reported / rough_tokens as f64).clamp(1.0 / MAX_SCALE, MAX_SCALE);
        Self { measured_rough_tokens: rough_tokens, scale }
    }

    /// The prompt tokens to expect of a body with this rough count.
    pub fn tokens(&self, rough_tokens: u64) -> u64 {
        // What was added since has not been measured, so it gets no discount.
        let measured = rough_tokens.min(self.measured_rough_tokens);
        let added = rough_tokens - measured;
        (measured as f64 * self.scale + added as f64 * self.scale.max(1.0)).round() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_counts_the_same_whatever_its_size() {
        let bytes = "QUJD".repeat(200_000);
        for body in
            [format!(r#"{{"url":"data:image/png;base64,{bytes}"}}"#), format!(r#"{{"data":"{bytes}"}}"#)]
        {
            assert!((1_600..1_620).contains(&rough_tokens(&body)));
        }
        assert_eq!(rough_tokens(&bytes), 200_000);
        assert_eq!(rough_tokens("abcd日本語"), 4);
    }

    #[test]
    fn the_estimate_follows_reported_usage_cached_tokens_included() {
        let usage = |input_tokens| Usage {
            input_tokens,
            cache_read_tokens: 400,
            output_tokens: 9,
            ..Usage::default()
        };
        let dense = Calibration::new(1_000, &usage(1_100));
        let sparse = Calibration::new(1_000, &usage(100));

        assert_eq!([500, 1_000, 2_000].map(|rough| dense.tokens(rough)), [750, 1_500, 3_000]);
        assert_eq!([500, 1_000, 2_000].map(|rough| sparse.tokens(rough)), [250, 500, 1_500]);
    }

    #[test]
    fn a_report_of_nothing_or_of_nonsense_does_little_harm() {
        assert_eq!(Calibration::new(1_000, &Usage::default()).tokens(1_000), 1_000);
        assert_eq!(
            Calibration::new(10, &Usage { input_tokens: u64::MAX, ..Usage::default() }).tokens(10),
            40
        );
    }
}
