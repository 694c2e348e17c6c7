//! Reading a run's session into its [`Turn`]. The runner learns even of its own writes only in this way.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::{Instant, timeout};
use turnlog_core::{Fault, Reason};
use turnlog_journal::{Artifacts, Claim, Follower, Journal};
use turnlog_proto::v1::Event;
use turnlog_store::SessionRef;

use crate::turn::Turn;

/// A session's log, as far as it has been read. Every wait here is safe to cancel.
pub struct Log {
    pub turn: Turn,
    pub session: SessionRef,
    /// The person in the conversation, if the session names one.
    pub end_user: String,
    journal: Journal,
    follower: Follower,
    unread: VecDeque<Event>,
    /// The database's time, and when it was that.
    clock: (i64, Instant),
}

impl Log {
    /// Reads all that there is. The claim came first, so no earlier holder can add to it.
    pub async fn read(journal: &Journal, claim: &Claim) -> Result<Log, Fault> {
        let stored = journal.session(&claim.key).await?;
        let mut log = Log {
            turn: Turn::new(claim.run_id(), Default::default()),
            session: stored.session,
            end_user: stored.header.end_user,
            journal: journal.clone(),
            follower: journal.follow(&claim.key, 0).await?,
            unread: VecDeque::new(),
            clock: (journal.store().now_us().await?, Instant::now()),
        };
        log.catch_up(0).await?;
        Ok(log)
    }

    /// Now, by the clock of the log's times.
    pub fn now_us(&self) -> i64 {
        let (then_us, then) = self.clock;
        then_us + then.elapsed().as_micros() as i64
    }

    /// Reads through `seq`, and through the rest of the commits that are known of.
    pub async fn catch_up(&mut self, seq: u64) -> Result<(), Fault> {
        while self.turn.head_seq() < seq.max(self.follower.head_seq()) {
            self.read_one().await?;
        }
        Ok(())
    }

    /// Reads on until the run has ended, as it does when it is canceled.
    pub async fn follow_to_end(&mut self) -> Result<(), Fault> {
        while !self.turn.has_ended {
            self.read_one().await?;
        }
        Ok(())
    }

    pub async fn grows_within(&mut self, patience: Duration) -> Result<bool, Fault> {
        Ok(timeout(patience, self.read_one()).await.ok().transpose()?.is_some())
    }

    async fn read_one(&mut self) -> Result<(), Fault> {
        if self.unread.is_empty() {
            let events = self.follower.next().await?;
            self.unread = events.ok_or_else(|| Reason::SessionEnded.because("the session has ended"))?.into();
        }

        // It stays in the queue until it is whole. A copy is made whole, since a cancel would leave it half so.
        if let Some(mut event) = self.unread.front().cloned() {
            Box::pin(self.journal.resolve(self.session.tenant, &mut event, Artifacts::Inline)).await?;
            self.unread.pop_front();
            self.turn.apply(&event);
        }
        Ok(())
    }
}
