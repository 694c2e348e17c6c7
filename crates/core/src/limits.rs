//! The limits on what a session can hold. Each has a name, which its refusal gives.

use crate::{Fault, Reason};

const KIB: usize = 1_024;
const MIB: usize = 1_024 * KIB;

/// An upper bound on a size or a count.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The name in refusals and in the docs.
    pub name: &'static str,
    /// The largest value allowed.
    pub max: usize,
}

impl Limit {
    /// Refuses an `actual` past the limit. `what` names the thing measured.
    pub fn check(self, what: &str, actual: usize) -> Result<(), Fault> {
        if actual <= self.max {
            return Ok(());
        }
        Err(Reason::LimitExceeded.because(format!("{what} is {actual}, and {} is {}", self.name, self.max)))
    }
}

/// Any id, and other short names.
pub const ID_BYTES: Limit = Limit { name: "max_id_bytes", max: 256 };
/// A session's title, a label's value, or the reason that a user gives for a cancel.
pub const CAPTION_BYTES: Limit = Limit { name: "max_caption_bytes", max: 4 * KIB };
/// The labels of a session.
pub const LABELS: Limit = Limit { name: "max_labels", max: 64 };
/// The payload of a part as one event gives it, or a blob.
pub const PART_BYTES: Limit = Limit { name: "max_part_bytes", max: 32 * MIB };
/// An event, once its large payloads have moved into blobs.
pub const EVENT_BYTES: Limit = Limit { name: "max_event_bytes", max: MIB };
/// The open items of a session, with all that has been appended to them. Readers hold these in memory.
pub const OPEN_BYTES: Limit = Limit { name: "max_open_bytes", max: 48 * MIB };
/// The unresolved interactions and running tools of a run.
pub const WAITS: Limit = Limit { name: "max_waits", max: 256 };
/// The parts of an item.
pub const PARTS: Limit = Limit { name: "max_parts", max: 4_096 };
/// A request, or a line of an import.
pub const REQUEST_BYTES: Limit = Limit { name: "max_request_bytes", max: 64 * MIB };
/// The events in one append.
pub const BATCH_EVENTS: Limit = Limit { name: "max_batch_events", max: 10_000 };
/// The events of a run, those that close something aside. A reducer keeps a hash of each.
pub const RUN_EVENTS: Limit = Limit { name: "max_run_events", max: 500_000 };
/// The runs of a session that are running at once.
pub const RUNNING_RUNS: Limit = Limit { name: "max_running_runs", max: 256 };
/// The inputs that wait in a session.
pub const QUEUED_INPUTS: Limit = Limit { name: "max_queued_inputs", max: 256 };
/// The single items that one rewind takes back, or that one compaction keeps.
pub const ITEM_REFS: Limit = Limit { name: "max_item_refs", max: 1_000 };
/// How often a run may be taken from a holder who has not released it.
pub const TAKEOVERS: Limit = Limit { name: "max_takeovers", max: 16 };
/// The sessions that one import writes to, or that one append stream must keep open.
pub const STREAM_SESSIONS: Limit = Limit { name: "max_stream_sessions", max: 10_000 };
/// An agent, or the options of a message.
pub const AGENT_BYTES: Limit = Limit { name: "max_agent_bytes", max: 512 * KIB };
/// A secret's value.
pub const SECRET_BYTES: Limit = Limit { name: "max_secret_bytes", max: 64 * KIB };
/// The secrets of a tenant.
pub const SECRETS: Limit = Limit { name: "max_secrets", max: 1_000 };
/// The keys of a tenant that have neither expired nor been revoked.
pub const KEYS: Limit = Limit { name: "max_keys", max: 1_000 };
/// A browser token, which must fit in a URL.
pub const TOKEN_BYTES: Limit = Limit { name: "max_token_bytes", max: 4 * KIB };
/// How long a browser token lasts.
pub const TOKEN_LIFETIME_MS: Limit = Limit { name: "max_token_lifetime_ms", max: 3_600_000 };
/// One note that an agent remembers.
pub const NOTE_BYTES: Limit = Limit { name: "max_note_bytes", max: 2 * KIB };
/// The notes of a workspace, of an end user with one agent, or of a session. Past it, the oldest go.
pub const NOTES: Limit = Limit { name: "max_notes", max: 100 };
/// The scores and comments on one run.
pub const FEEDBACK: Limit = Limit { name: "max_feedback", max: 32 };
/// The comment of one feedback, or a page's metadata for one message.
pub const COMMENT_BYTES: Limit = Limit { name: "max_comment_bytes", max: 16 * KIB };
/// The end users that a session has had before its present one.
pub const FORMER_END_USERS: Limit = Limit { name: "max_former_end_users", max: 64 };
/// The sub-agents that an agent has, with theirs.
pub const SUB_AGENTS: Limit = Limit { name: "max_sub_agents", max: 32 };
/// The levels of sub-agents below an agent.
pub const SUB_AGENT_DEPTH: Limit = Limit { name: "max_sub_agent_depth", max: 4 };
/// The calls to sub-agents in one run, at all levels.
pub const SUB_AGENT_CALLS: Limit = Limit { name: "max_sub_agent_calls", max: 64 };
/// The calls that an agent may let run at once.
pub const PARALLEL_CALLS: Limit = Limit { name: "max_parallel_calls", max: 32 };
/// A run's answer as JSON.
pub const ANSWER_BYTES: Limit = Limit { name: "max_answer_bytes", max: 256 * KIB };
/// A tenant's webhooks.
pub const WEBHOOKS: Limit = Limit { name: "max_webhooks", max: 16 };
/// A tenant's identity provider, encoded.
pub const IDENTITY_PROVIDER_BYTES: Limit = Limit { name: "max_identity_provider_bytes", max: 16 * KIB };
/// A webhook's address.
pub const WEBHOOK_URL_BYTES: Limit = Limit { name: "max_webhook_url_bytes", max: 2 * KIB };
/// The input of a response, once its files and large payloads have moved into blobs.
pub const INPUT_BYTES: Limit = Limit { name: "max_input_bytes", max: 8 * MIB };
/// The items in one request to OpenAI's API.
pub const INPUT_ITEMS: Limit = Limit { name: "max_input_items", max: 4_096 };
/// The transcripts that a session keeps.
pub const TRANSCRIPTS: Limit = Limit { name: "max_transcripts", max: 4_096 };
/// The query of a search.
pub const QUERY_BYTES: Limit = Limit { name: "max_query_bytes", max: KIB };

/// All limits.
pub const ALL: &[Limit] = &[
    ID_BYTES,
    CAPTION_BYTES,
    LABELS,
    PART_BYTES,
    EVENT_BYTES,
    OPEN_BYTES,
    WAITS,
    PARTS,
    REQUEST_BYTES,
    BATCH_EVENTS,
    RUN_EVENTS,
    RUNNING_RUNS,
    QUEUED_INPUTS,
    ITEM_REFS,
    TAKEOVERS,
    STREAM_SESSIONS,
    AGENT_BYTES,
    SECRET_BYTES,
    SECRETS,
    KEYS,
    TOKEN_BYTES,
    TOKEN_LIFETIME_MS,
    NOTE_BYTES,
    NOTES,
    FEEDBACK,
    COMMENT_BYTES,
    FORMER_END_USERS,
    SUB_AGENTS,
    SUB_AGENT_DEPTH,
    SUB_AGENT_CALLS,
    PARALLEL_CALLS,
    ANSWER_BYTES,
    WEBHOOKS,
    IDENTITY_PROVIDER_BYTES,
    WEBHOOK_URL_BYTES,
    INPUT_BYTES,
    INPUT_ITEMS,
    TRANSCRIPTS,
    QUERY_BYTES,
];
