//! All that the next request depends on in a log, and checkpoints from which that can be had without the whole log.

mod estimate;
mod requests;

use serde::{Deserialize, Serialize};
use turnlog_history::held_bytes;
use turnlog_proto::v1::Event;
use turnlog_proto::v1::event::Body;

pub use self::estimate::{Calibration, rough_tokens};
pub use self::requests::{Refusal, Requests, Retry, Sent};
use crate::fold::Origin;
use crate::{Conversation, ModelHistory};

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
    pub const VERSION: i16 = 1;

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
    has_new_cut: bool,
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

    /// Folds in the session's next event.
    pub fn apply(&mut self, event: &Event) {
        self.history.apply(event);
        self.head_seq = event.seq;
        self.size_bytes += held_bytes(event);

        if event.seq > self.checkpoint_seq {
            self.requests.apply(event);
            self.has_new_cut |= is_cut(event);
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

    /// Whether a summary or a clear has come since the last checkpoint.
    pub fn has_new_cut(&self) -> bool {
        self.has_new_cut
    }

    /// What a model should know now, or `None` if that depends on events from before the checkpoint.
    pub fn conversation(&self) -> Option<Conversation> {
        let assembled = self.history.assemble();
        assembled.is_complete().then(|| assembled.into_conversation())
    }

    /// Whether it has all the events that the conversation depends on.
    pub fn is_complete(&self) -> bool {
        self.history.is_from_start() || self.history.assemble().is_complete()
    }

    /// A checkpoint of the present, if a summary or a clear allows one.
    pub fn take_checkpoint(&mut self) -> Option<Checkpoint> {
        self.has_new_cut = false;
        let origin = self.history.assemble().latest_origin()?;
        Some(Checkpoint { seq: self.head_seq, origin, requests: self.requests.clone() })
    }

    /// Lets go of a history that has grown too large. The context is then incomplete until it is cleared.
    pub fn drop_history(&mut self) {
        self.history = ModelHistory::after(Origin { after_seq: u64::MAX, instructions: Vec::new() });
        self.size_bytes = 0;
    }
}

/// Whether an event may let a model do without some of the events before it.
pub fn is_cut(event: &Event) -> bool {
    event.scope_id.is_empty()
        && matches!(event.body, Some(Body::CompactionCompleted(_) | Body::ContextCleared(_)))
}
