//! All that the next request depends on in a log, and checkpoints from which that can be had without the whole log.

mod estimate;
mod refusal;
mod requests;
mod scope;

use serde::{Deserialize, Serialize};
use turnlog_core::{Fault, Reason};
use turnlog_history::held_bytes;
use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;

pub use self::estimate::{Calibration, Expectation, rough_tokens};
pub use self::refusal::{Cut, Refusal, Retry, Unexplained};
pub use self::requests::{Requests, Sent};
pub use self::scope::Scope;
use crate::fold::Origin;
use crate::{Conversation, ModelHistory};

/// Folding less than this again costs no more than reading a checkpoint.
const MIN_FRESH_BYTES: usize = 64 * 1_024;

/// Lets a context begin in the midst of a log. It is a cache: a replay of the whole log gives the same context.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The seq at which it was taken. It serves a context of that seq, or of a later one.
    pub seq: u64,
    origin: Origin,
    requests: Requests,
}

impl Checkpoint {
    /// A stored checkpoint of any other version is ignored.
    pub const VERSION: i16 = 2;

    /// The context wants the events after this seq.
    pub fn after_seq(&self) -> u64 {
        self.origin.after_seq
    }
}

/// A model's history, and what earlier requests have taught.
#[derive(Debug, Default)]
pub struct Context {
    /// The fold of the events since the checkpoint's origin.
    pub history: ModelHistory,
    /// The requests.
    pub requests: Requests,
    checkpoint_seq: u64,
    head_seq: u64,
    size_bytes: usize,
    fresh_bytes: usize,
    has_new_cut: bool,
    max_bytes: Option<usize>,
    /// Its history exceeded `max_bytes`, and was dropped.
    has_overflowed: bool,
}

impl Context {
    /// A context that is to be given the events after [`Checkpoint::after_seq`].
    pub fn resume(Checkpoint { seq, origin, requests }: Checkpoint) -> Context {
        let head_seq = origin.after_seq;
        Context {
            history: ModelHistory::after(origin),
            requests,
            checkpoint_seq: seq,
            head_seq,
            ..Context::default()
        }
    }

    /// The same context, which lets go of a history that grows past `max_bytes`. It then has no conversation until it is
    /// cleared.
    pub fn limited_to(self, max_bytes: usize) -> Context {
        Context { max_bytes: Some(max_bytes), ..self }
    }

    /// Folds in the session's next event.
    pub fn apply(&mut self, event: &Event) {
        self.history.apply(event);
        self.head_seq = event.seq;
        let added_bytes = held_bytes(event);
        self.size_bytes += added_bytes;

        if event.seq > self.checkpoint_seq {
            self.fresh_bytes += added_bytes;
            self.requests.apply(event);
            self.has_new_cut |= is_cut(event);

            // The origin has allowed for the rewinds before its checkpoint.
            if matches!(&event.body, Some(Body::Rewound(rewound)) if rewound.first_seq() <= self.origin_seq())
            {
                self.history.reach_back(event.seq);
            }
        }
        if self.max_bytes.is_some_and(|max_bytes| self.size_bytes > max_bytes) {
            self.history = ModelHistory::after(Origin { after_seq: u64::MAX, instructions: Vec::new() });
            (self.size_bytes, self.has_overflowed) = (0, true);
        }
    }

    /// The seq of the last event that it has been given.
    pub fn head_seq(&self) -> u64 {
        self.head_seq
    }

    /// About how much memory it holds.
    pub fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    /// How much of that has come since a checkpoint was last taken, or tried.
    pub fn fresh_bytes(&self) -> usize {
        self.fresh_bytes
    }

    /// It has only the events after this seq.
    pub fn origin_seq(&self) -> u64 {
        self.history.origin_seq()
    }

    /// What a model should know now. It fails as `unavailable` if the context [`Context::is_stale`].
    pub fn conversation(&self) -> Result<Conversation, Fault> {
        match self.history.assemble() {
            assembled if assembled.is_complete() => Ok(assembled.into_conversation()),
            _ if self.has_overflowed => Err(Reason::LimitExceeded.because(
                "the model's context is too large for TURNLOG_MEMORY_MIB; clear the context to go on",
            )),
            _ => Err(Reason::Unavailable.because("the context must be read again from the start of the log")),
        }
    }

    /// Whether events have reached back past its checkpoint, so that only the whole log tells the conversation.
    pub fn is_stale(&self) -> bool {
        !self.has_overflowed && self.origin_seq() > 0 && !self.history.assemble().is_complete()
    }

    /// A checkpoint of the present, if a summary or a clear allows one, and enough has come since the last.
    pub fn take_checkpoint(&mut self) -> Option<Checkpoint> {
        if !self.has_new_cut || self.fresh_bytes < MIN_FRESH_BYTES {
            return None;
        }
        (self.has_new_cut, self.fresh_bytes) = (false, 0);

        let origin = self.history.assemble().latest_origin()?;
        Some(Checkpoint { seq: self.head_seq, origin, requests: self.requests.clone() })
    }
}

/// Whether an event may let a model do without some of the events before it.
pub fn is_cut(event: &Event) -> bool {
    event.scope_id.is_empty()
        && matches!(event.body, Some(Body::CompactionCompleted(_) | Body::ContextCleared(_)))
}
