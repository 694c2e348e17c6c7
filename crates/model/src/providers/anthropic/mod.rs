//! Anthropic's Messages.

mod body;
mod decoder;
mod history;

pub use self::history::history;
use super::Provider;

pub(super) static PROVIDER: Provider = Provider {
    name: "anthropic",
    telemetry_name: "anthropic",
    key_variable: "ANTHROPIC_API_KEY",
    default_base_url: "https://api.anthropic.com",
    // Anthropic's own clients take a base URL without the version, and most others one with it.
    path: |base_path| format!("{}/v1/messages", base_path.trim_end_matches("/v1")),
    key_header: ("x-api-key", ""),
    headers: &[("anthropic-version", "2023-06-01")],
    history_summary: "Model history: the `system` and `messages` of a Messages request",
    history_promises: &[
        "system",
        "messages.role",
        "messages.content.type",
        "messages.content.text",
        "messages.content.thinking",
        "messages.content.signature",
        "messages.content.id",
        "messages.content.name",
        "messages.content.input",
        "messages.content.tool_use_id",
        "messages.content.content",
    ],
    history: |conversation| serde_json::to_string(&history(conversation)),
    fields: body::fields,
    decoder: || Box::<decoder::Blocks>::default(),
};
