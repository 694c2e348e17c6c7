//! OpenAI's Chat Completions, as OpenAI, vLLM, llama.cpp, Ollama, OpenRouter and others speak it.

mod body;
mod calls;
mod decoder;
mod history;

pub use self::history::messages;
use super::{Provider, openai};

pub(super) static PROVIDER: Provider = Provider {
    name: "openai-chat",
    telemetry_name: "openai",
    key_variable: "OPENAI_API_KEY",
    default_base_url: openai::BASE_URL,
    path: |base_path| openai::path(base_path, "chat/completions"),
    key_header: openai::KEY_HEADER,
    headers: &[],
    history_summary: "Model history: the `messages` of a Chat Completions request",
    history_promises: &[
        "role",
        "content",
        "tool_calls.id",
        "tool_calls.function.name",
        "tool_calls.function.arguments",
        "tool_call_id",
    ],
    history: |conversation| serde_json::to_string(&messages(conversation)),
    fields: body::fields,
    decoder: || Box::<decoder::Chunks>::default(),
};
