//! What differs between servers that speak the same protocol.
//!
//! A request starts with the quirks that its server is [known](Quirks::known) to have. A refusal in known words is a
//! [`Lesson`], which holds for the rest of the session. A recipe stores the quirks that it had, so changing these tables
//! changes no request that was made.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::phrases::says_any;
use crate::request::Options;

/// One way in which a server departs from OpenAI's or Anthropic's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quirk {
    /// Chat Completions' limit on output goes by its older name, `max_tokens`.
    MaxTokens,
    /// It takes no images, so they are only named.
    TextOnly,
    /// A call's id must be 9 letters or digits.
    ShortCallIds,
    /// Each of the assistant's messages must have `reasoning_content`, if only an empty one.
    ReasoningKey,
    /// It caches a prompt only when `cache_control` asks it to.
    CacheControl,
    /// It may cut a prompt that is too long, and say nothing.
    CutsPrompts,
    /// It takes no PDF, so those are only named.
    NoDocuments,
    /// It takes no schema for the answer, which is then only in the prompt.
    NoOutputSchema,
    /// It holds the whole response to such a schema, so that the model could call no tool.
    SchemaBarsTools,
    /// It refuses a limit on output above this.
    OutputLimit(u64),
}

/// Whether a server, by its host and its model, is known to have a quirk.
type Sign = fn(host: &str, model: &str) -> bool;

const KNOWN: &[(Quirk, Sign)] = &[
    // Ollama ignores the newer name, so no refusal would tell.
    (Quirk::MaxTokens, |host, _| !is_openai(host)),
    (Quirk::CutsPrompts, |host, _| !is_openai(host)),
    // vLLM and llama.cpp make a grammar of it.
    (Quirk::SchemaBarsTools, |host, _| !is_openai(host)),
    (Quirk::ShortCallIds, |host, _| is_within(host, "mistral.ai")),
    (Quirk::ReasoningKey, |host, _| is_within(host, "deepseek.com")),
    // This is how OpenRouter and other gateways name Claude.
    (Quirk::CacheControl, |_, model| model.trim_start_matches('~').starts_with("anthropic/")),
];

/// Whether a server has a quirk, by its words in lower case. The first match wins.
const REFUSALS: &[(Quirk, bool, &[&str])] = &[
    (Quirk::MaxTokens, false, &["max_tokens*use 'max_completion_tokens'"]),
    (
        Quirk::MaxTokens,
        true,
        &["extra_forbidden*max_completion_tokens", "unrecognized request argument*max_completion_tokens"],
    ),
    (
        Quirk::TextOnly,
        true,
        &[
            "unknown variant `image_url`",
            "not support image",
            "image input is not supported",
            "no endpoints found that support image input",
            "image_url is only supported by certain models",
            "is not a multimodal model",
        ],
    ),
    (
        Quirk::NoDocuments,
        true,
        &[
            "unknown variant `file`",
            "unknown part type: file",
            "unsupported content[].type",
            "not support*pdf",
            "not support file",
        ],
    ),
    (Quirk::NoOutputSchema, true, &["response_format", "text.format", "output_config.format", "json_schema"]),
    (Quirk::ShortCallIds, true, &["tool call id*with a length of 9"]),
    (Quirk::ReasoningKey, true, &["reasoning_content*must be passed back", "missing*reasoning_content"]),
    (Quirk::CacheControl, false, &["cache_control"]),
];

/// What comes before the number, and what after it, where a server names its limit on output.
const OUTPUT_LIMIT_MARKS: [(&str, &str); 2] = [
    (" > ", ", which is the maximum allowed number of output tokens"),
    ("supports at most ", " completion tokens"),
];

/// Anthropic's API wants a limit on output, and the catalog has none. These are by how a model's id there begins. The
/// first match wins.
const CLAUDE_OUTPUT_TOKENS: &[(&[&str], u64)] = &[
    (&["claude-3-7", "claude-sonnet-4", "claude-haiku", "claude-opus-4-5"], 64_000),
    (&["claude-3-5"], 8_192),
    (&["claude-2", "claude-3", "claude-v1"], 4_096),
    (&["claude-opus-4-0", "claude-opus-4-1"], 32_000),
    (&["claude-"], 128_000),
];
/// For any other model that is asked to reason.
const REASONING_OUTPUT_TOKENS: u64 = 32_000;
/// What is left for the answer beyond a budget for thinking.
const ANSWER_TOKENS: u64 = 8_192;

/// The limit on output to ask for when an agent states none, if the server would not go by the model's own.
pub fn default_output_tokens(provider: &str, catalog_id: &str, options: &Options) -> Option<u64> {
    let is_listed = |(starts, _): &&(&[&str], u64)| starts.iter().any(|start| catalog_id.starts_with(start));
    let of_model = CLAUDE_OUTPUT_TOKENS.iter().find(is_listed).map(|(_, tokens)| *tokens);
    let for_reasoning = || {
        let budgeted_tokens = options.thinking_budget().unwrap_or(0).saturating_add(ANSWER_TOKENS);
        options.ask_for_reasoning().then(|| REASONING_OUTPUT_TOKENS.max(budgeted_tokens))
    };
    of_model.or_else(for_reasoning).filter(|_| provider == "anthropic")
}

fn is_openai(host: &str) -> bool {
    is_within(host, "openai.com") || is_within(host, "azure.com")
}

fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// What a refusal has told of its server. It is the `detail` of that error in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lesson {
    /// The quirk.
    pub quirk: Quirk,
    /// Whether the server has it.
    pub applies: bool,
}

impl Lesson {
    pub(crate) fn in_refusal(lower_case_body: &str) -> Option<Lesson> {
        let output_limit = OUTPUT_LIMIT_MARKS.iter().find_map(|(before, after)| {
            lower_case_body.split_once(after)?.0.rsplit_once(before)?.1.parse().ok()
        });
        if let Some(tokens) = output_limit {
            return Some(Lesson { quirk: Quirk::OutputLimit(tokens), applies: true });
        }

        let (quirk, applies, _) = REFUSALS.iter().find(|(.., phrases)| says_any(lower_case_body, phrases))?;
        Some(Lesson { quirk: *quirk, applies: *applies })
    }
}

/// The quirks that a request allows for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quirks(BTreeSet<Quirk>);

impl Quirks {
    /// Those of a server, before it has refused anything. All that are known ahead concern Chat Completions.
    pub fn known(provider: &str, host: &str, model: &str) -> Quirks {
        let known = KNOWN.iter().filter(|(_, has)| provider == "openai-chat" && has(host, model));
        Quirks(known.map(|(quirk, _)| *quirk).collect())
    }

    /// Whether this is among them.
    pub fn has(&self, quirk: Quirk) -> bool {
        self.0.contains(&quirk)
    }

    /// The lowest limit on output that the server has named.
    pub fn output_limit(&self) -> Option<u64> {
        self.0
            .iter()
            .find_map(|quirk| if let Quirk::OutputLimit(tokens) = quirk { Some(*tokens) } else { None })
    }

    /// Adds or removes the quirk that a lesson names.
    pub fn learn(&mut self, Lesson { quirk, applies }: Lesson) {
        if applies {
            self.0.insert(quirk);
        } else {
            self.0.remove(&quirk);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Quirk::*;
    use super::*;

    #[test]
    fn a_server_is_known_by_its_domain_or_its_model() {
        for (host, model, quirks) in [
            ("api.openai.com", "gpt-5", vec![]),
            ("acme.openai.azure.com", "gpt-5", vec![]),
            ("notopenai.com", "gpt-5", vec![MaxTokens, CutsPrompts, SchemaBarsTools]),
            ("api.mistral.ai", "mistral-large", vec![MaxTokens, ShortCallIds, CutsPrompts, SchemaBarsTools]),
            (
                "api.deepseek.com",
                "deepseek-chat",
                vec![MaxTokens, ReasoningKey, CutsPrompts, SchemaBarsTools],
            ),
            (
                "openrouter.ai",
                "anthropic/claude-sonnet-4.5",
                vec![MaxTokens, CacheControl, CutsPrompts, SchemaBarsTools],
            ),
        ] {
            assert_eq!(Vec::from_iter(Quirks::known("openai-chat", host, model).0), quirks, "{host}");
            assert_eq!(Quirks::known("openai-responses", host, model), Quirks::default());
        }
    }
}
