//! Reading a run's session into its [`Turn`]. The runner learns even of its own writes only in this way.

use std::time::Duration;

use tokio::time::{Instant, timeout};
use turnlog_core::{Fault, Reason};
use turnlog_journal::{Artifacts, Claim, Follower, Journal, LoadedContext};
use turnlog_model::Conversation;
use turnlog_model::context::Scope;
use turnlog_model::request::Edits;
use turnlog_proto::v1::Event;
use turnlog_quotas::{Reservation, Work};
use turnlog_store::{SessionRef, StoredSession};

use crate::turn::Turn;

/// The most bytes of files in one request. No provider takes more, and older files are then only named.
const MAX_FILE_BYTES: usize = 48 * 1_024 * 1_024;
const RETRY_DELAY: Duration = Duration::from_millis(250);

/// A session's log, as far as it has been read. Every wait here is safe to cancel.
pub struct Log {
    pub turn: Turn,
    pub session: SessionRef,
    /// The person in the conversation, if the session names one.
    pub end_user: String,
    journal: Journal,
    /// For the turn's context.
    memory: Reservation,
    follower: Follower,
    /// The next event, until its payloads have been resolved.
    unread: Option<Event>,
    /// The database's time, and when it was that.
    clock: (i64, Instant),
}

impl Log {
    /// Reads the context before the run, and all of the run. The claim came first, so no earlier holder can add to it.
    pub async fn read(journal: &Journal, work: &Work, claim: &Claim) -> Result<Log, Fault> {
        let stored = journal.session(&claim.key).await?;
        let before_seq = before_seq(claim);

        let before = journal.context(work, stored.session, before_seq).await?;
        let log = Log::read_after(journal, claim, &stored, before).await?;
        if !log.turn.context.is_stale() {
            return Ok(log);
        }

        drop(log);
        let before = journal.whole_context(work, stored.session, before_seq).await?;
        Log::read_after(journal, claim, &stored, before).await
    }

    /// Reads the run as one of its sub-agents knows it.
    pub async fn read_scope(
        journal: &Journal,
        work: &Work,
        claim: &Claim,
        scope: Scope,
    ) -> Result<Log, Fault> {
        let stored = journal.session(&claim.key).await?;
        let LoadedContext { context, memory } = LoadedContext::empty(work);

        let turn = Turn { read_seq: before_seq(claim), ..Turn::new(scope, context) };
        Log::read_on(journal, claim, &stored, turn, memory).await
    }

    async fn read_after(
        journal: &Journal,
        claim: &Claim,
        stored: &StoredSession,
        before: LoadedContext,
    ) -> Result<Log, Fault> {
        let scope = Scope { run_id: claim.run_id().to_owned(), id: String::new() };
        Log::read_on(journal, claim, stored, Turn::new(scope, before.context), before.memory).await
    }

    async fn read_on(
        journal: &Journal,
        claim: &Claim,
        stored: &StoredSession,
        turn: Turn,
        memory: Reservation,
    ) -> Result<Log, Fault> {
        let mut log = Log {
            follower: journal.follow(memory.work(), &claim.key, turn.read_seq).await?,
            turn,
            session: stored.session,
            end_user: stored.header.end_user.clone(),
            journal: journal.clone(),
            memory,
            unread: None,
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
        while self.turn.read_seq < seq.max(self.follower.head_seq()) {
            self.read_one().await?;
            self.memory.resize(self.turn.context.size_bytes()).await?;
        }
        if self.turn.scope.is_root() {
            self.journal.save_checkpoint(self.session, &mut self.turn.context).await;
        }
        Ok(())
    }

    /// Reads on until the run has ended, as it does when it is canceled. A step is under way meanwhile, whose result
    /// must not be lost for want of memory.
    pub async fn follow_to_end(&mut self) -> Result<(), Fault> {
        while !self.turn.has_ended {
            match self.read_one().await {
                Err(fault) if fault.reason == Reason::Unavailable => tokio::time::sleep(RETRY_DELAY).await,
                read => read?,
            }
            self.memory.set(self.turn.context.size_bytes());
        }
        Ok(())
    }

    pub async fn grows_within(&mut self, patience: Duration) -> Result<bool, Fault> {
        Ok(timeout(patience, self.read_one()).await.ok().transpose()?.is_some())
    }

    /// The conversation with the files that its next request may show, the edits that name the others, and the memory
    /// to make that request.
    pub async fn conversation(&self, shows_files: bool) -> Result<(Conversation, Edits, Reservation), Fault> {
        let context = &self.turn.context;
        let mut conversation = context.conversation()?;
        let edits = context.requests.last_step.as_ref().map(|last| last.recipe.edits).unwrap_or_default();

        let max_file_bytes = if shows_files { MAX_FILE_BYTES } else { 0 };
        let (edits, memory) = self
            .journal
            .prepare_request(self.memory.work(), &mut conversation, edits, max_file_bytes)
            .await?;
        Ok((conversation, edits, memory))
    }

    async fn read_one(&mut self) -> Result<(), Fault> {
        if self.unread.is_none() {
            self.unread = self.follower.next().await?;
        }

        // Payloads are resolved in a copy, since a cancel would leave the event half resolved.
        let mut event =
            self.unread.clone().ok_or_else(|| Reason::SessionEnded.because("the session has ended"))?;
        let _payloads = match self.turn.scope.sees(&event) {
            true => Some(self.journal.resolve(self.memory.work(), &mut event, Artifacts::Referenced).await?),
            false => None,
        };
        self.unread = None;
        self.turn.apply(&event);
        Ok(())
    }
}

/// The seq before the run's start.
fn before_seq(claim: &Claim) -> u64 {
    claim.claimed.run.as_ref().map_or(0, |run| run.first_seq.saturating_sub(1))
}
