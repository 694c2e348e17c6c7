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

/// Ollama's smallest default.
pub(super) const MIN_CUT_WINDOW_TOKENS: u64 = 2_048;
/// A server that reports less has more likely left its cache out of the count than cut the prompt.
const MIN_CUT_REPORT_TOKENS: u64 = 1_000;
/// No language packs more into a token.
const MAX_CHARACTERS_PER_TOKEN: u64 = 8;
/// A request that has grown by this much must have a higher count.
const SURE_GROWTH_TOKENS: u64 = 256;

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

/// The fewest prompt tokens that a server can report of a request which it has read whole.
#[derive(Clone, Copy, Debug)]
pub struct Expectation {
    least_tokens: u64,
}

impl Expectation {
    /// `plain_body` is the request without its files and reasoning, which servers count each in its own way. `earlier`
    /// is of a request that this one only adds to, if there is one.
    pub fn new(plain_body: &str, earlier: Option<Calibration>) -> Expectation {
        let rough_tokens = rough_tokens(plain_body);
        let has_grown =
            |earlier: &Calibration| rough_tokens >= earlier.measured_rough_tokens + SURE_GROWTH_TOKENS;
        let by_growth =
            earlier.filter(has_grown).map_or(0, |earlier| earlier.tokens(earlier.measured_rough_tokens) + 1);
        let by_length = plain_body.chars().count() as u64 / MAX_CHARACTERS_PER_TOKEN;

        let may_be_cut = rough_tokens > MIN_CUT_WINDOW_TOKENS;
        Expectation { least_tokens: if may_be_cut { by_length.max(by_growth.min(rough_tokens)) } else { 0 } }
    }

    /// The server's window, if its report shows that it cut the prompt to fit.
    pub fn window_if_cut(&self, usage: &Usage) -> Option<u64> {
        let reported = usage.prompt_tokens();
        let is_cut = (MIN_CUT_REPORT_TOKENS..self.least_tokens).contains(&reported);
        is_cut.then(|| reported.next_power_of_two().max(MIN_CUT_WINDOW_TOKENS))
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
    fn a_cut_shows_in_a_count_that_is_far_too_low_or_has_stopped_growing() {
        let usage = |input_tokens| Usage { input_tokens, ..Usage::default() };
        let window =
            |body: &str, earlier, tokens| Expectation::new(body, earlier).window_if_cut(&usage(tokens));
        let (english, russian) = ("word ".repeat(8_000), "слово ".repeat(8_000));

        assert_eq!(
            [8_100, 4_000, 12].map(|tokens| window(&english, None, tokens)),
            [None, Some(4_096), None]
        );
        assert_eq!(window(&russian, None, 8_100), None);

        let earlier = Some(Calibration::new(9_000, &usage(8_000)));
        assert_eq!([8_700, 7_900].map(|tokens| window(&english, earlier, tokens)), [None, Some(8_192)]);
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
