//! Following a session in a live format, as far as the caller may see it. Every route that streams one does so here.

use turnlog_core::Fault;
use turnlog_history::held_bytes;
use turnlog_journal::{Artifacts, Follower, Journal};
use turnlog_proto::v1::Event;
use turnlog_quotas::Reservation;
use turnlog_views::live::{Feed, Frame};
use turnlog_views::{Format, Parsing};

use crate::session_access::StreamAccess;
use crate::{BrowserFilter, Reader};

/// One caller's live stream.
pub struct Viewer {
    /// What turns its events into frames.
    pub feed: Feed,
    /// Where they come from.
    pub follower: Follower,
    journal: Journal,
    access: StreamAccess,
    filter: BrowserFilter,
    parsing: Option<Parsing>,
    /// For what the feed holds, and for the frames that were last given.
    memory: Reservation,
}

impl Viewer {
    /// Starts to follow from after `after_seq`, with a feed of `format`.
    pub async fn open(
        journal: &Journal,
        reader: &Reader,
        format: &Format,
        feed: Feed,
        after_seq: u64,
    ) -> Result<Viewer, Fault> {
        let Reader { key, caller } = reader;
        Ok(Viewer {
            filter: reader.filter(format)?,
            follower: journal.follow(&caller.work, key, after_seq).await?,
            access: caller.stream_access(journal.store(), key),
            memory: caller.work.charge(0),
            journal: journal.clone(),
            parsing: feed.parses_json().then(Parsing::default),
            feed,
        })
    }

    /// The next event, less what the caller may not see, or `None` once the session has ended.
    pub async fn next_event(&mut self) -> Result<Option<Event>, Fault> {
        self.memory.set(self.feed.size_bytes());
        let Some(mut event) = self.follower.next().await? else { return Ok(None) };

        self.access.check(&event).await?;
        self.filter.apply(&mut event);
        Ok(Some(event))
    }

    /// The frames that an event makes.
    pub async fn frames(&mut self, mut event: Event) -> Result<Vec<Frame>, Fault> {
        if !self.feed.wants(&event) {
            return Ok(self.feed.push(&event));
        }
        self.memory.resize_within_limit("the stream", self.feed.size_bytes() + held_bytes(&event)).await?;
        let _payloads = self.journal.resolve(self.memory.work(), &mut event, Artifacts::Referenced).await?;
        if let Some(parsing) = &mut self.parsing {
            let size_bytes = self.feed.size_bytes() + held_bytes(&event) + parsing.peak_bytes(&event);
            self.memory.resize_within_limit("a stream in this format", size_bytes).await?;
        }

        let frames = self.feed.push(&event);
        self.memory.set(self.feed.size_bytes() + frames.iter().map(|frame| frame.data.len()).sum::<usize>());
        Ok(frames)
    }
}
