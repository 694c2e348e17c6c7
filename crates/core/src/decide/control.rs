//! A user's commands. They need no lease, and a mistake in one never fails a run.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    AnswerRequest, AnswerResponse, CancelRequest, CancelResponse, Event, InteractionResolved, RunCanceled,
};

use super::Draft;
use super::append::Terms;
use crate::{Fault, check_id, limits};

impl Draft<'_> {
    pub(super) fn cancel(&mut self, request: &CancelRequest) -> Result<CancelResponse, Fault> {
        limits::CAPTION_BYTES.check("the length of reason", request.reason.len())?;

        if !self.run(&request.run_id)?.summary.status().is_terminal() {
            let canceled = RunCanceled { reason: request.reason.clone(), discard: request.discard };
            self.emit(&request.run_id, "", Body::RunCanceled(canceled))?;
        }
        Ok(CancelResponse { runs: vec![self.run(&request.run_id)?.describe()] })
    }

    pub(super) fn answer(&mut self, request: AnswerRequest) -> Result<AnswerResponse, Fault> {
        check_id("key", &request.key)?;
        let scope = self.run(&request.run_id)?.scopes.get(&request.scope_id);
        let kind =
            scope.and_then(|scope| scope.interactions.get(&request.interaction_id)).map(|known| known.kind);

        let resolved = InteractionResolved {
            interaction_id: request.interaction_id,
            kind: kind.unwrap_or_default().into(),
            decision: request.decision,
            data: request.data,
        };
        let event = Event::new(request.key, request.run_id, Body::InteractionResolved(resolved));

        let mut terms = Terms { refuse_violations: true, ..Terms::default() };
        let receipt = self.admit(Event { scope_id: request.scope_id, ..event }, &mut terms)?;
        if receipt.is_failure() {
            return Err(Fault::from_wire(&receipt.reason, &receipt.message));
        }
        Ok(AnswerResponse { seq: receipt.seq })
    }
}
