//! Which turns a page of a chat's history has.

use turnlog_access::Reader;
use turnlog_core::{Fault, Reason};
use turnlog_host::PageTokens;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, GetSessionRequest, Run};
use turnlog_store::{SeqPage, StoredSession, page_size};

use crate::Projector;

/// The runs that started within some seqs, and the stretch of log that holds them.
pub(super) struct Turns {
    /// The stretch begins after this seq.
    pub after_seq: u64,
    /// Its last seq.
    pub through_seq: u64,
    /// Fetches the turns before these. It is empty if there are none.
    pub next_page_token: String,
    start_seqs: std::ops::Range<u64>,
}

impl Turns {
    pub fn all(stored: &StoredSession) -> Turns {
        Turns {
            after_seq: 0,
            through_seq: stored.head_seq,
            next_page_token: String::new(),
            start_seqs: 0..u64::MAX,
        }
    }

    /// Takes away the body of an event that would begin something of another page.
    pub fn apply(&self, event: &mut Event) {
        let is_elsewhere = match event.body {
            Some(Body::RunStarted(_) | Body::Rewound(_)) => !self.start_seqs.contains(&event.seq),
            Some(Body::InputQueued(_)) => self.start_seqs.end < u64::MAX,
            _ => false,
        };
        event.body.take_if(|_| is_elsewhere);
    }
}

impl Projector {
    /// The newest turns that have not been taken back, from before those of the page whose token this is.
    pub(super) async fn page_of_turns(
        &self,
        reader: &Reader,
        stored: &StoredSession,
        size: u32,
        token: &str,
    ) -> Result<Turns, Fault> {
        let question = GetSessionRequest { session_id: reader.key.id().to_owned(), at_seq: 0 };
        let tokens = PageTokens::<u64>::new("turns", &question);
        let (end_seq, max_rows) = (tokens.read(token)?.unwrap_or(u64::MAX), page_size(size));

        // One more tells whether there is a further page.
        let mut page = SeqPage {
            beyond_seq: Some(end_seq.min(stored.head_seq + 1)),
            descending: true,
            max_rows: max_rows + 1,
        };
        let mut runs = Vec::new();
        while runs.len() <= max_rows {
            let records = self.host.store.list_runs(stored.session, page).await?.rows;
            let mut listed: Vec<_> = records.into_iter().filter_map(|record| record.run).collect();
            let Some(last) = listed.last() else { break };
            page.beyond_seq = Some(last.first_seq);

            self.mark_rewound(reader, stored, &mut listed).await?;
            runs.extend(listed.into_iter().filter(|run| run.rewind_seq == 0));
        }

        let first_seq = runs.get(max_rows).and(runs.get(max_rows - 1)).map(|run| run.first_seq);
        let is_over = |run: &&Run| run.status().is_terminal();
        let last_seqs = runs
            .iter()
            .take(max_rows)
            .map(|run| Some(run).filter(is_over).map_or(u64::MAX, |run| run.last_seq));
        let queued_seqs = stored.header.queue.iter().map(|queued| queued.seq).filter(|_| end_seq == u64::MAX);

        Ok(Turns {
            after_seq: queued_seqs.fold(first_seq.unwrap_or(0), u64::min).saturating_sub(1),
            through_seq: last_seqs.fold(end_seq, u64::max).min(stored.head_seq),
            next_page_token: tokens.after(first_seq),
            start_seqs: first_seq.unwrap_or(0)..end_seq,
        })
    }
}

pub(super) fn not_paged(format_name: &str) -> Fault {
    Reason::InvalidRequest
        .because(format!("{format_name} comes whole; only ai-sdk-messages and ag-ui-messages are paged"))
}
