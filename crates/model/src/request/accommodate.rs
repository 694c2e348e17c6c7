//! What each quirk of a server changes in a request.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use turnlog_proto::v1::ProviderData;
use xxhash_rust::xxh3::xxh3_64;

use super::body::Options;
use crate::conversation::{Conversation, EntryBody, Output};
use crate::quirks::{Quirk, Quirks};

const SHORT_ID_LENGTH: usize = 9;

/// What the agent's own `model_options` say stays.
pub(super) fn options(quirks: &Quirks, mut options: Options, has_tools: bool) -> Options {
    options
        .output_schema
        .take_if(|_| quirks.has(Quirk::NoOutputSchema) || (has_tools && quirks.has(Quirk::SchemaBarsTools)));
    if let Some(most_tokens) = quirks.output_limit() {
        options.max_output_tokens =
            Some(options.max_output_tokens.map_or(most_tokens, |asked| asked.min(most_tokens)));
    }

    let extra = &mut options.extra;
    if quirks.has(Quirk::MaxTokens) {
        extra.entry("max_completion_tokens".to_owned()).or_insert(Value::Null);
        extra.entry("max_tokens".to_owned()).or_insert(options.max_output_tokens.into());
    }
    if quirks.has(Quirk::CacheControl) {
        extra.entry("cache_control".to_owned()).or_insert(json!({"type": "ephemeral"}));
    }
    options
}

pub(super) fn conversation(quirks: &Quirks, conversation: &mut Conversation) {
    if quirks.has(Quirk::TextOnly) {
        conversation.elide_images();
    }
    if quirks.has(Quirk::TextOnly) || quirks.has(Quirk::NoDocuments) {
        conversation.elide_documents();
    }

    let mut used_ids = BTreeSet::new();
    for entry in &mut conversation.entries {
        let EntryBody::Assistant(outputs) = &mut entry.body else { continue };
        if quirks.has(Quirk::ShortCallIds) {
            outputs
                .iter_mut()
                .filter_map(Output::call_mut)
                .for_each(|call| shorten(&mut call.id, &mut used_ids));
        }
        if quirks.has(Quirk::ReasoningKey) {
            // Any reasoning that the response has is joined to this.
            let json = json!({"reasoning_content": ""}).to_string();
            let provider_data = ProviderData { provider: "openai-chat".to_owned(), json };
            outputs.insert(0, Output::Reasoning { text: String::new(), provider_data });
        }
    }
}

/// An id depends only on the calls before it, so it stays the same as the conversation grows.
fn shorten(id: &mut String, used_ids: &mut BTreeSet<String>) {
    let is_short =
        |id: &str| id.len() == SHORT_ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    while !is_short(id) || !used_ids.insert(id.clone()) {
        *id = format!("{:016x}", xxh3_64(format!("{}:{id}", used_ids.len()).as_bytes()));
        id.truncate(SHORT_ID_LENGTH);
    }
}
