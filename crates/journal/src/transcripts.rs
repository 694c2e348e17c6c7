//! The lines that a session keeps of an agent's own transcripts.

use std::collections::BTreeMap;

use turnlog_core::{Fault, index};
use turnlog_proto::v1::Part;
use turnlog_quotas::{Reservation, Work};
use turnlog_store::SessionRef;

use crate::{Artifacts, Journal};

/// Where a session's kept lines are.
#[derive(Default)]
pub struct Transcripts {
    /// The seqs of each transcript's lines, since it was last cleared.
    pub by_name: BTreeMap<String, Vec<u64>>,
    /// The seqs of all lines, in order.
    pub seqs: Vec<u64>,
}

impl Journal {
    /// Finds a session's kept lines, with no replay.
    pub async fn transcripts(&self, session: SessionRef) -> Result<Transcripts, Fault> {
        let mut transcripts = Transcripts::default();

        for (entry, seq) in self.store.find_indexed(session, index::LINES).await? {
            match index::read_lines_entry(&entry) {
                Some((name, true)) => drop(transcripts.by_name.remove(name)),
                Some((name, false)) => {
                    transcripts.by_name.entry(name.to_owned()).or_default().push(seq);
                    transcripts.seqs.push(seq);
                }
                None => {}
            }
        }
        Ok(transcripts)
    }

    /// The lines that were kept at a seq, and the memory for them.
    pub async fn kept_lines(
        &self,
        work: &Work,
        session: SessionRef,
        seq: u64,
    ) -> Result<(String, Reservation), Fault> {
        let mut event = self.store.read_event(session, seq).await?;
        let memory = self.resolve(work, &mut event, Artifacts::Referenced).await?;
        Ok((event.parts().iter().map(Part::payload).collect(), memory))
    }
}
