//! The messages that a history holds, and the record of what changed among them.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use turnlog_proto::Timestamp;
use turnlog_proto::v1::{Event, Message, MessageKind, MessageStatus, Rewound, Role};

use crate::{is_discardable, mark_rewound};

/// What changed in a history. A store applies the lists in this order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    /// The messages that are new or different, in order.
    pub upserted: Vec<Message>,
    /// The seqs of messages that are gone. Some may never have been reported.
    pub removed: Vec<u64>,
    /// The runs that lose every message for which [`is_discardable`] holds.
    pub discarded_runs: Vec<String>,
    /// The rewinds, each with its seq. One marks the earlier messages that it takes, unless they are marked.
    pub rewinds: Vec<(u64, Rewound)>,
}

/// An event, and the time that it gives to the messages that it begins or ends.
#[derive(Clone, Copy)]
pub(crate) struct Moment<'a> {
    pub event: &'a Event,
    pub time: Option<Timestamp>,
    /// The seq at which the event's run started, or its own.
    pub run_seq: u64,
    /// The seq of the rewind that took that run back, or zero.
    pub rewind_seq: u64,
}

impl Moment<'_> {
    /// A message that begins at this event. Its role is `System` unless the caller sets another.
    pub fn message(self, kind: MessageKind, status: MessageStatus) -> Message {
        Message {
            seq: self.event.seq,
            last_seq: self.event.seq,
            run_id: self.event.run_id.clone(),
            scope_id: self.event.scope_id.clone(),
            run_seq: self.run_seq,
            rewind_seq: self.rewind_seq,
            kind: kind.into(),
            role: Role::System.into(),
            status: status.into(),
            start_time: self.time,
            end_time: self.time.filter(|_| has_end_time(status)),
            ..Message::default()
        }
    }
}

/// Whether it is a user's message that only holds a place for words which are not known yet. Nobody is shown it.
pub fn is_placeholder(message: &Message) -> bool {
    message.parts.is_empty() && message.role() == Role::User && message.kind() == MessageKind::Message
}

fn has_end_time(status: MessageStatus) -> bool {
    matches!(status, MessageStatus::Completed | MessageStatus::Failed)
}

/// Messages by seq. Every way to change one records that it changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entries {
    messages: BTreeMap<u64, Message>,
    changed: BTreeSet<u64>,
    removed: Vec<u64>,
    discarded_runs: Vec<String>,
    rewinds: Vec<(u64, Rewound)>,
}

impl Entries {
    pub fn holding(messages: Vec<Message>) -> Entries {
        let messages = messages.into_iter().map(|message| (message.seq, message)).collect();
        Entries { messages, ..Entries::default() }
    }

    pub fn get(&self, seq: u64) -> Option<&Message> {
        self.messages.get(&seq)
    }

    pub fn since(&self, seq: u64) -> impl Iterator<Item = &Message> {
        self.messages.range(seq..).map(|(_, message)| message).filter(|message| !is_placeholder(message))
    }

    pub fn insert(&mut self, message: Message) -> u64 {
        let seq = message.seq;
        self.changed.insert(seq);
        self.messages.insert(seq, message);
        seq
    }

    pub fn edit(&mut self, seq: u64, moment: Moment<'_>) -> Option<&mut Message> {
        let message = self.messages.get_mut(&seq)?;
        self.changed.insert(seq);
        message.last_seq = moment.event.seq;
        Some(message)
    }

    pub fn mark(&mut self, seq: u64, status: MessageStatus, moment: Moment<'_>) -> Option<&mut Message> {
        let message = self.edit(seq, moment)?;
        message.set_status(status);
        message.end_time = moment.time.filter(|_| has_end_time(status));
        Some(message)
    }

    pub fn remove(&mut self, seq: u64) {
        self.forget(seq);
        self.removed.push(seq);
    }

    /// Tells the store to drop a message that has become a placeholder again.
    pub fn withdraw(&mut self, seq: u64) {
        self.removed.push(seq);
    }

    /// Evicts a message from memory, without reporting it as removed.
    pub fn forget(&mut self, seq: u64) {
        self.messages.remove(&seq);
        self.changed.remove(&seq);
    }

    /// Drops the discardable messages of a run, and tells the store to drop those that only it still has.
    pub fn discard_run(&mut self, run_id: &str, first_seq: u64) {
        let is_hidden = |_: &u64, message: &mut Message| message.run_id == run_id && is_discardable(message);
        let hidden: Vec<u64> = self.messages.extract_if(first_seq.., is_hidden).map(|(seq, _)| seq).collect();

        hidden.into_iter().for_each(|seq| self.remove(seq));
        self.discarded_runs.push(run_id.to_owned());
    }

    /// Marks the messages that a rewind takes, and tells the store to mark those that only it still has.
    pub fn rewind(&mut self, seq: u64, rewound: &Rewound) {
        mark_rewound(&mut self.messages, seq, rewound);
        self.rewinds.push((seq, Rewound { error: None, ..rewound.clone() }));
    }

    pub fn take_changes(&mut self, unsettled: &BTreeSet<u64>) -> Changes {
        let take = |seq| match unsettled.contains(&seq) {
            true => self.messages.get(&seq).cloned(),
            false => self.messages.remove(&seq),
        };
        let upserted = mem::take(&mut self.changed).into_iter().filter_map(take);
        let upserted: Vec<Message> = upserted.filter(|message| !is_placeholder(message)).collect();
        self.messages.retain(|seq, _| unsettled.contains(seq));

        // What was withdrawn may have been filled since.
        self.removed.retain(|seq| upserted.binary_search_by_key(seq, |message| message.seq).is_err());

        Changes {
            upserted,
            removed: mem::take(&mut self.removed),
            discarded_runs: mem::take(&mut self.discarded_runs),
            rewinds: mem::take(&mut self.rewinds),
        }
    }
}
