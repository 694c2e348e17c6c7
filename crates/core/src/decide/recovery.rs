//! Failing a run from the outside, so that it leaves nothing open.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Error, Event, ItemFailed, RunFailed};

use super::Draft;
use crate::Fault;

impl Draft<'_> {
    /// Fails each open item, and then the run. Gives the seq of the run's failure.
    pub(super) fn fail_run(
        &mut self,
        run_id: &str,
        error: Error,
        offending: Option<Event>,
    ) -> Result<u64, Fault> {
        let open_items: Vec<(String, String)> = self
            .run(run_id)?
            .open_items()
            .map(|(scope_id, item_id)| (scope_id.into(), item_id.into()))
            .collect();

        if let Some(offending) = &offending {
            self.reserved_id.clone_from(&offending.event_id);
        }

        for (scope_id, item_id) in open_items {
            let failed = ItemFailed { item_id, error: Some(error.clone()), ..ItemFailed::default() };
            self.emit(run_id, &scope_id, Body::ItemFailed(failed))?;
        }

        let failed = RunFailed { error: Some(error), offending_event: offending.map(Box::new) };
        self.emit(run_id, "", Body::RunFailed(failed.into()))
    }
}
