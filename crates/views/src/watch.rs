//! What a reader asks of a live stream, and where it stands in that.

/// What a reader asks of a live stream.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// Only this run, up to its end.
    pub run_id: Option<String>,
    /// What the reader already has.
    pub cursor: Cursor,
    /// The reader's parser outlived the last connection, as under `EventSource`, so nothing is reopened.
    pub continues: bool,
    /// The reader knows the `reset-step` chunk, which came with version 7 of the AI SDK.
    pub knows_reset_step: bool,
    /// The reader has the user's messages under ids of its own, and would show them twice.
    pub omits_prompts: bool,
}

/// The last frame that a reader has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// The event that made the frame.
    pub seq: u64,
    /// When that event was committed, which tells it from one that takes its seq after a database failover.
    pub commit_time_us: Option<i64>,
    /// The frame's place among that event's frames, from 0.
    pub(crate) frame: usize,
    /// A view that is given the events after this seq makes the same frames again. Carrying it here spares
    /// a long session from being replayed whole, and needs no look-up.
    pub replay_after: u64,
}
