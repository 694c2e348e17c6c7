//! Loading a model's context from its newest checkpoint, and leaving checkpoints for the next load.

use turnlog_core::Fault;
use turnlog_model::context::{Checkpoint, Context, Scope};
use turnlog_proto::v1::Event;
use turnlog_quotas::{Reservation, Work};
use turnlog_store::SessionRef;

use crate::{Artifacts, Journal};

/// A context, with the memory for it. Its files are references.
pub struct LoadedContext {
    /// The fold.
    pub context: Context,
    /// It is resized by whoever applies more events.
    pub memory: Reservation,
}

impl LoadedContext {
    /// A context that has had no event.
    pub fn empty(work: &Work) -> LoadedContext {
        LoadedContext::resume(work, Checkpoint::default())
    }

    fn resume(work: &Work, checkpoint: Checkpoint) -> LoadedContext {
        // The rest of what one piece of work may hold is for the event that is being read.
        let context = Context::resume(checkpoint).limited_to(work.limit_bytes() / 4 * 3);
        LoadedContext { context, memory: work.charge(0) }
    }
}

impl Journal {
    /// The context after the event at `through_seq`.
    pub async fn context(
        &self,
        work: &Work,
        session: SessionRef,
        through_seq: u64,
    ) -> Result<LoadedContext, Fault> {
        let stored = self.store.context_checkpoint(session, through_seq, Checkpoint::VERSION).await?;
        let start: Checkpoint =
            stored.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let mut loaded = LoadedContext::resume(work, start);

        // Starting again from each new checkpoint keeps memory to what the last summary has left.
        while let Some(checkpoint) = self.fold_to_checkpoint(&mut loaded, session, through_seq).await? {
            loaded = LoadedContext::resume(work, checkpoint);
        }
        if !loaded.context.is_stale() {
            return Ok(loaded);
        }

        let stale_seq = loaded.context.origin_seq();
        drop(loaded);
        let mut whole = self.whole_context(work, session, through_seq).await?;
        self.keep_checkpoint(session, &mut whole.context, stale_seq).await;
        Ok(whole)
    }

    /// Like [`Journal::context`], from the start of the log.
    pub async fn whole_context(
        &self,
        work: &Work,
        session: SessionRef,
        through_seq: u64,
    ) -> Result<LoadedContext, Fault> {
        let mut loaded = LoadedContext::empty(work);
        let mut replay = self.replay(work, session, 0, through_seq);

        while let Some(event) = replay.next().await? {
            self.fold(&mut loaded, event).await?;
        }
        Ok(loaded)
    }

    /// The context of a hosted sub-agent after the event at `through_seq`.
    pub async fn scope_context(
        &self,
        work: &Work,
        session: SessionRef,
        scope: &Scope,
        through_seq: u64,
    ) -> Result<LoadedContext, Fault> {
        let run = self.store.find_runs(session, &[&scope.run_id]).await?.pop().and_then(|record| record.run);
        let mut replay = self.replay(work, session, run.map_or(0, |run| run.first_seq), through_seq);
        let mut loaded = LoadedContext::empty(work);

        while let Some(event) = replay.next().await? {
            if let Some(seen) = scope.view(&event) {
                self.fold(&mut loaded, seen.into_owned()).await?;
            }
        }
        Ok(loaded)
    }

    /// Stores a checkpoint of the context, if a summary or a clear has made one worth having.
    pub async fn save_checkpoint(&self, session: SessionRef, context: &mut Context) -> Option<Checkpoint> {
        self.keep_checkpoint(session, context, context.origin_seq()).await
    }

    /// A checkpoint that starts at `known_seq` would gain nothing.
    async fn keep_checkpoint(
        &self,
        session: SessionRef,
        context: &mut Context,
        known_seq: u64,
    ) -> Option<Checkpoint> {
        let fresh_bytes = context.fresh_bytes();
        let checkpoint =
            context.take_checkpoint().filter(|checkpoint| checkpoint.after_seq() != known_seq)?;

        // Checkpoints count toward no quota, so they must stay small beside the log.
        let json = serde_json::to_vec(&checkpoint).ok().filter(|json| json.len() <= fresh_bytes / 4)?;
        // It is only a cache, so a full disk is no reason to fail.
        self.store.save_context_checkpoint(session, checkpoint.seq, Checkpoint::VERSION, &json).await.ok();
        Some(checkpoint)
    }

    /// Folds events through `through_seq`, unless it comes upon a checkpoint first.
    async fn fold_to_checkpoint(
        &self,
        loaded: &mut LoadedContext,
        session: SessionRef,
        through_seq: u64,
    ) -> Result<Option<Checkpoint>, Fault> {
        let mut replay = self.replay(loaded.memory.work(), session, loaded.context.head_seq(), through_seq);

        while let Some(event) = replay.next().await? {
            self.fold(loaded, event).await?;

            // Trying takes as long as the context is large, so it waits until half of that is new.
            let context = &mut loaded.context;
            let is_due =
                context.head_seq() == through_seq || 2 * context.fresh_bytes() >= context.size_bytes();
            if is_due && let Some(checkpoint) = self.save_checkpoint(session, context).await {
                return Ok(Some(checkpoint));
            }
        }
        Ok(None)
    }

    async fn fold(&self, loaded: &mut LoadedContext, mut event: Event) -> Result<(), Fault> {
        let _payloads = self.resolve(loaded.memory.work(), &mut event, Artifacts::Referenced).await?;
        loaded.context.apply(&event);
        loaded.memory.resize(loaded.context.size_bytes()).await
    }
}
