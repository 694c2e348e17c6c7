//! A model's answer, in no provider's terms.

use serde_json::Value;
use turnlog_proto::v1::{ProviderData, Usage};

/// A step of an answer. Blocks count from 0 in the order in which they start, and several may be open at once.
///
/// A stream ends with `Finished`, by when each block has had its one `Ended`, or else with an error.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A block began.
    Started {
        /// The block.
        index: usize,
        /// What it is.
        kind: Kind,
    },
    /// A block grew.
    Delta {
        /// The block.
        index: usize,
        /// More of its text or arguments. It is never empty.
        text: String,
    },
    /// A block will not change again. Calls end only with the answer, which decides whether they are whole.
    Ended {
        /// The block.
        index: usize,
        /// All of it. This wins over the deltas, should a server's two accounts differ.
        block: Block,
    },
    /// The answer is over.
    Finished(Answer),
}

/// What a block is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Words for the user.
    Text,
    /// Reasoning. Its text may be empty, when it has only provider data.
    Reasoning,
    /// A call to a tool. Both fields are valid as ids in the log.
    Call {
        /// An id that no other call has.
        id: String,
        /// The tool, which need not exist.
        name: String,
    },
}

/// One item of an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// What it is.
    pub kind: Kind,
    /// The text, or a call's arguments as the model wrote them.
    pub text: String,
    /// The provider data of the item.
    pub item_data: Option<ProviderData>,
    /// The provider data of the item's one part.
    pub part_data: Option<ProviderData>,
    /// This is a call that the model may not have finished. It must not run.
    pub cut_off: bool,
}

/// Why an answer ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finish {
    /// The model was done. Whether it wants tools is told by the blocks, as servers report that unreliably.
    Stop,
    /// It ran into its token limit, or the end of the window.
    Length,
    /// The provider stopped it, or the model refused.
    Refused,
    /// The provider stopped it, and will stop every request that holds this turn. These are its details, or null.
    Barred(Value),
    /// A reason in the provider's own words.
    Other(String),
}

/// A whole answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The blocks, by index.
    pub blocks: Vec<Block>,
    /// The tokens spent, if the server said.
    pub usage: Option<Usage>,
    /// Why it ended.
    pub finish: Finish,
}
