//! Claude Code's rows. Standard output spells their fields in snake case, and transcripts in camel case.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use turnlog_core::Fault;
use turnlog_proto::v1;

use crate::{content, record};

/// What any row may have.
#[derive(Deserialize)]
pub struct Head {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub uuid: Option<String>,
    /// Null, if the field is there, says that the row has no parent.
    #[serde(default, rename = "parentUuid", deserialize_with = "stated")]
    pub parent_uuid: Option<Option<String>>,
    /// The last row before a compaction, whose own row has no parent.
    #[serde(rename = "logicalParentUuid")]
    pub logical_parent_uuid: Option<String>,
    pub session_id: Option<String>,
    #[serde(rename = "sessionId")]
    pub transcript_id: Option<String>,
    pub timestamp: Option<String>,
    pub written_at: Option<String>,
    /// On standard output, the call that began the sub-agent that this row is from.
    pub parent_tool_use_id: Option<String>,
    #[serde(default, rename = "isSidechain")]
    pub is_sidechain: bool,
    #[serde(rename = "agentId")]
    pub agent_id: Option<String>,
}

fn stated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

impl Head {
    /// The name under which the row is counted when it is skipped.
    pub fn label(&self) -> String {
        self.subtype.as_ref().map_or(self.kind.clone(), |subtype| format!("{}/{subtype}", self.kind))
    }
}

/// Like [`Head::label`], for a row whose other fields may hold anything.
pub fn label_of(row: &str) -> Option<String> {
    let pieces = ["type", "subtype"].into_iter().map_while(|name| record::string(record::field(row, name)?));
    pieces.reduce(|kind, subtype| format!("{kind}/{subtype}"))
}

/// A `user` or `assistant` row.
#[derive(Deserialize)]
pub struct Row<'a> {
    #[serde(borrow)]
    pub message: Message<'a>,
    #[serde(default, alias = "isAbortedMidStream")]
    pub aborted: bool,
    #[serde(default, alias = "isApiErrorMessage")]
    pub is_api_error_message: bool,
    #[serde(alias = "apiErrorType")]
    pub api_error_type: Option<String>,
    #[serde(default, rename = "isMeta")]
    pub is_meta: bool,
    #[serde(default, rename = "isSynthetic")]
    pub is_synthetic: bool,
    #[serde(default, rename = "isCompactSummary")]
    pub is_compact_summary: bool,
    pub origin: Option<Origin>,
    /// The rows of one prompt share it.
    #[serde(rename = "promptId")]
    pub prompt_id: Option<String>,
    #[serde(rename = "requestId")]
    pub request_id: Option<String>,
    pub subagent_type: Option<String>,
    /// Each tool has its own shape here.
    #[serde(alias = "toolUseResult")]
    pub tool_use_result: Option<&'a RawValue>,
}

impl Row<'_> {
    /// Whether its result only says that a sub-agent was launched in the background.
    pub fn has_launched(&self) -> bool {
        let flag = self.tool_use_result.and_then(|result| record::field(result.get(), "isAsync"));
        flag.is_some_and(|flag| flag.get() == "true")
    }
}

#[derive(Deserialize)]
pub struct Origin {
    pub kind: String,
}

#[derive(Deserialize)]
pub struct Message<'a> {
    pub id: Option<String>,
    pub model: Option<String>,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
    pub stop_reason: Option<String>,
    pub usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(alias = "thinking", alias = "partial_json")]
    pub text: Option<String>,
    #[serde(alias = "data")]
    pub signature: Option<String>,
    #[serde(alias = "tool_use_id")]
    pub id: Option<String>,
    #[serde(alias = "title")]
    pub name: Option<String>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    pub content: Option<&'a RawValue>,
    pub source: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}

impl Block<'_> {
    /// A block of an unknown type may have any shape. It is then read as empty, and kept as data.
    pub fn read(json: &RawValue) -> Result<Block<'_>, Fault> {
        let known = ["text", "thinking", "redacted_thinking", "tool_use", "tool_result"];
        let unknown = || record::kind_beyond(json.get(), &known).map(|_| Block::default());
        record::parse(json.get()).or_else(|fault| unknown().ok_or(fault))
    }
}

#[derive(Deserialize)]
pub struct FileSource {
    #[serde(rename = "type")]
    pub kind: String,
    pub media_type: Option<String>,
    #[serde(alias = "url")]
    pub data: Option<String>,
}

/// Input leaves out the cache, and output includes the thinking.
#[derive(Deserialize)]
pub struct Usage {
    #[serde(alias = "inputTokens")]
    input_tokens: Option<u64>,
    #[serde(alias = "cacheReadInputTokens")]
    cache_read_input_tokens: Option<u64>,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: Option<u64>,
    #[serde(alias = "outputTokens")]
    output_tokens: Option<u64>,
    #[serde(alias = "thinkingTokens")]
    thinking_tokens: Option<u64>,
    output_tokens_details: Option<Box<Usage>>,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
    cache_creation: Option<CacheCreation>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u64>,
}

impl Usage {
    /// How many of the cache's writes were for an hour.
    pub fn hour_cache_tokens(&self) -> u64 {
        self.cache_creation.as_ref().and_then(|cache| cache.ephemeral_1h_input_tokens).unwrap_or(0)
    }

    pub fn disjoint(&self) -> v1::Usage {
        let details = self.output_tokens_details.as_deref().unwrap_or(self);
        let reasoning_tokens = details.thinking_tokens.unwrap_or_default();
        v1::Usage {
            input_tokens: self.input_tokens.unwrap_or_default(),
            cache_read_tokens: self.cache_read_input_tokens.unwrap_or_default(),
            cache_write_tokens: self.cache_creation_input_tokens.unwrap_or_default(),
            output_tokens: self.output_tokens.unwrap_or_default().saturating_sub(reasoning_tokens),
            reasoning_tokens,
            cost_usd: self.cost_usd,
            cost_estimated: false,
        }
    }
}

/// A `system` row of the subtype `compact_boundary`.
#[derive(Deserialize)]
pub struct Boundary {
    #[serde(default, alias = "compactMetadata")]
    pub compact_metadata: CompactMetadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CompactMetadata {
    pub trigger: String,
    #[serde(rename = "preservedSegment")]
    pub preserved_segment: Option<Segment>,
}

/// The first and the last of the earlier rows that a compaction keeps. They are not written again.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Segment {
    pub head_uuid: String,
    pub tail_uuid: String,
}

pub fn api_error(error_type: Option<&str>, message: &str) -> v1::Error {
    content::error(error_type.unwrap_or("api_error"), message)
}
