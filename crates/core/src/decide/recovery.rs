//! Ending a run from the outside, so that it leaves nothing open.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{
    Decision, Error, Event, InteractionKind, InteractionResolved, ItemFailed, ItemKind, ItemStarted, Part,
    PendingInteraction, RunCanceled, RunFailed, ToolResult,
};

use super::Draft;
use crate::Fault;
use crate::state::Pending;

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

    /// Makes way for a user's new message, which is also their answer to whatever the run asked.
    pub(super) fn interrupt(&mut self, run_id: &str) -> Result<(), Fault> {
        for Pending { interaction: pending, .. } in self.run(run_id)?.waits.interactions() {
            let (decision, why) = match pending.kind() {
                InteractionKind::Approval if !pending.staff_only => {
                    (Decision::Rejected, "the user denied it, and sent a new message")
                }
                _ => (Decision::Canceled, "the user sent a new message instead"),
            };
            self.close_interaction(run_id, pending, decision, why)?;
        }

        let canceled = RunCanceled { reason: "a new message interrupted it".to_owned(), discard: false };
        self.emit(run_id, "", Body::RunCanceled(canceled)).map(drop)
    }

    /// Resolves what a run still waits for when it has run out of time.
    pub(super) fn expire_interactions(&mut self, run_id: &str) -> Result<(), Fault> {
        for Pending { timer, interaction: pending, .. } in self.run(run_id)?.waits.interactions() {
            let is_overdue = timer.deadline_us() <= self.moment.now_us;
            let decision = if is_overdue { Decision::Expired } else { Decision::Canceled };
            self.close_interaction(run_id, pending, decision, "no answer came in time")?;
        }
        Ok(())
    }

    fn close_interaction(
        &mut self,
        run_id: &str,
        pending: PendingInteraction,
        decision: Decision,
        why: &str,
    ) -> Result<(), Fault> {
        let PendingInteraction { scope_id, interaction_id, kind, call_id, claimed, .. } = pending;
        let resolved =
            InteractionResolved { interaction_id, kind, decision: decision.into(), ..Default::default() };
        self.emit(run_id, &scope_id, Body::InteractionResolved(resolved))?;

        // No worker will be back to tell the model that the call never ran. Of a claimed one, nobody knows.
        if call_id.is_empty() || claimed || self.run(run_id)?.control.dispatch.is_none() {
            return Ok(());
        }
        let result = ToolResult {
            call_id,
            output: Some(Output::Text(format!("Not executed: {why}."))),
            is_error: true,
        };
        let parts = vec![Part::new("", Content::ToolResult(result))];
        self.emit_item(
            run_id,
            &scope_id,
            ItemStarted { kind: ItemKind::ToolResult.into(), parts, ..ItemStarted::default() },
        )
    }
}
