//! A session as it stood at a seq. The read models know only the present, so this replays the log from a checkpoint.
//!
//! No run was open at a checkpoint, so the messages before it are still as the read models have them, but for
//! later rewinds.

use turnlog_access::Reader;
use turnlog_core::Fault;
use turnlog_history::{Changes, History};
use turnlog_journal::Artifacts;
use turnlog_proto::internal::HistoryCheckpoint;
use turnlog_proto::v1::Session;
use turnlog_store::{SeqPage, SessionRef};

use super::messages::{MessagePage, Standpoint};
use super::window::Window;
use crate::Projector;
use crate::fetch::fetch;
use crate::projected::{Steps, VERSION, beginning};

/// A stretch of a log that begins at a checkpoint.
struct Past {
    session: SessionRef,
    start: HistoryCheckpoint,
    through_seq: u64,
}

impl Projector {
    /// The newest checkpoint of this version that was kept by `seq`.
    pub(crate) async fn kept_checkpoint(
        &self,
        session: SessionRef,
        seq: u64,
    ) -> Result<Option<HistoryCheckpoint>, Fault> {
        Ok(self.host.store.history_checkpoint(session, seq).await?.filter(|kept| kept.version == VERSION))
    }

    pub(crate) async fn past_session(&self, reader: &Reader, at_seq: u64) -> Result<Session, Fault> {
        self.replay_history(reader, self.past(reader, at_seq).await?, drop).await
    }

    pub(super) async fn past_messages(
        &self,
        reader: &Reader,
        standpoint: Standpoint,
        page: SeqPage,
    ) -> Result<MessagePage, Fault> {
        let past = self.past(reader, standpoint.at_seq).await?;
        let (mut window, mut memory) =
            (Window::new(page, standpoint.includes_rewound), reader.caller.work.charge(0));

        let (session, kept_seq) = (past.session, past.start.kept_seq);
        if window.seqs.start <= kept_seq && kept_seq > 0 {
            let beyond_seq =
                if page.descending { Some(window.seqs.end.min(kept_seq + 1)) } else { page.beyond_seq };
            let settled = SeqPage { beyond_seq, max_rows: page.max_rows + 1, ..page };
            let hidden_through_seq = standpoint.hidden_through(kept_seq);
            let list =
                |max_bytes| self.host.store.list_messages(session, settled, hidden_through_seq, max_bytes);
            let (settled, _) = fetch(&mut memory, list).await?;
            window.begin_with(settled, kept_seq);
        }

        let head_seq = self.replay_history(reader, past, |changes| window.apply(changes)).await?.head_seq;
        memory.set(window.size_bytes);
        Ok(window.into_page(head_seq, memory))
    }

    async fn past(&self, Reader { key, .. }: &Reader, at_seq: u64) -> Result<Past, Fault> {
        let stored = self.journal.session(key).await?;
        let through_seq = stored.seq_at(at_seq)?;
        let start =
            self.kept_checkpoint(stored.session, through_seq).await?.unwrap_or_else(|| beginning(key.id()));
        Ok(Past { session: stored.session, start, through_seq })
    }

    async fn replay_history(
        &self,
        reader: &Reader,
        past: Past,
        mut take: impl FnMut(Changes),
    ) -> Result<Session, Fault> {
        let work = &reader.caller.work;
        let mut replay = self.journal.replay(work, past.session, past.start.kept_seq, past.through_seq);
        let mut history = History::resume(past.start);
        let mut steps = Steps::new(work.charge(0), &history);

        while let Some(mut event) = replay.next().await? {
            let _payloads = self.journal.resolve(work, &mut event, Artifacts::Referenced).await?;
            steps.add(&event).await?;
            history.apply(&event);

            if steps.is_due() || event.seq == past.through_seq {
                take(history.take_changes());
                steps.begin_next(&history);
            }
        }
        Ok(history.session())
    }
}
