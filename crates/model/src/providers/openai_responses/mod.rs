//! OpenAI's Responses. Nothing is stored at the provider: reasoning comes back encrypted, and lives in the log.

mod body;
mod decoder;
mod history;

pub(crate) use self::history::drop_reasoning_of_unfinished;
pub use self::history::input;
use super::{Provider, openai};

pub(super) static PROVIDER: Provider = Provider {
    name: "openai-responses",
    telemetry_name: "openai",
    key_variable: "OPENAI_API_KEY",
    default_base_url: openai::BASE_URL,
    path: |base_path| openai::path(base_path, "responses"),
    key_header: openai::KEY_HEADER,
    headers: &[],
    history_summary: "Model history: the `input` of a Responses request",
    history_promises: &[
        "type",
        "role",
        "content",
        "call_id",
        "name",
        "arguments",
        "output",
        "id",
        "summary",
        "encrypted_content",
    ],
    history: |conversation| serde_json::to_string(&input(conversation)),
    fields: body::fields,
    decoder: || Box::<decoder::Items>::default(),
};
