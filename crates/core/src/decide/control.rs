//! A user's commands. They need no lease, and a mistake in one never fails a run.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    Actor, AnswerRequest, AnswerResponse, CancelRequest, CancelResponse, ClaimCallRequest, ContextCleared,
    Decision, Event, InteractionKind, InteractionResolved, RewindRequest, Rewound, RunCanceled, ToolStarting,
};

use super::Draft;
use super::append::Terms;
use crate::keyed::Purpose;
use crate::state::Interaction;
use crate::{Fault, Reason, check_id, keyed, limits, shape};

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
        check_id("idempotency_key", &request.idempotency_key)?;
        let known = self.interaction(&request.run_id, &request.scope_id, &request.interaction_id)?;
        let kind = known.map(|known| known.kind).unwrap_or_default();
        check_decision(kind, request.decision())?;
        if known.is_some_and(|known| known.is_staff_only)
            && !request.actor.as_ref().is_some_and(Actor::is_staff)
        {
            return Err(Reason::InsufficientRights.because("only staff may answer this, with a key"));
        }

        let resolved = InteractionResolved {
            interaction_id: request.interaction_id,
            kind: kind.into(),
            decision: request.decision,
            data: request.data,
            actor: request.actor.map(Box::new),
            client_messages: request.client_messages,
        };
        let event = Event::new(request.idempotency_key, request.run_id, Body::InteractionResolved(resolved));
        Ok(AnswerResponse { seq: self.admit_from_user(Event { scope_id: request.scope_id, ..event })? })
    }

    pub(super) fn claim_call(&mut self, request: ClaimCallRequest) -> Result<u64, Fault> {
        check_id("idempotency_key", &request.idempotency_key)?;
        check_id("interaction_id", &request.interaction_id)?;
        let known = self.interaction(&request.run_id, &request.scope_id, &request.interaction_id)?;
        let call_id = known.map(|known| &known.call_id).filter(|call_id| !call_id.is_empty());

        let claim = ToolStarting {
            call_id: call_id.unwrap_or(&request.interaction_id).clone(),
            timeout_ms: request.timeout_ms,
            interaction_id: request.interaction_id,
        };
        let event = Event::new(
            keyed::event_id(Purpose::Claim, &request.idempotency_key),
            request.run_id,
            Body::ToolStarting(claim),
        );
        self.admit_from_user(Event { scope_id: request.scope_id, ..event })
    }

    pub(super) fn clear_context(&mut self, key: &str) -> Result<u64, Fault> {
        self.cut_history(Purpose::Clear, key, Body::ContextCleared(ContextCleared {}))
    }

    pub(super) fn rewind(&mut self, request: RewindRequest) -> Result<u64, Fault> {
        let rewound = Rewound { run_id: request.run_id, items: request.items, ..Rewound::default() };
        shape::check_rewind(&rewound)?;
        self.cut_history(Purpose::Rewind, &request.idempotency_key, Body::Rewound(rewound))
    }

    /// A run that went on after this would be answering a question that its model no longer sees.
    fn cut_history(&mut self, purpose: Purpose, key: &str, body: Body) -> Result<u64, Fault> {
        check_id("idempotency_key", key)?;
        let event_id = keyed::event_id(purpose, key);

        if !self.state.seen.contains(&event_id) {
            self.check_idle()?;
        }
        self.admit_from_user(Event::new(event_id, "", body))
    }

    pub(super) fn check_idle(&self) -> Result<(), Fault> {
        let busy =
            |run_id| Reason::SessionBusy.because(format!("run {run_id:?} is running; wait, or cancel it"));
        self.state.running_run_ids().pop().map_or(Ok(()), |run_id| Err(busy(run_id)))
    }

    fn interaction(&self, run_id: &str, scope_id: &str, id: &str) -> Result<Option<&Interaction>, Fault> {
        Ok(self.run(run_id)?.scopes.get(scope_id).and_then(|scope| scope.interactions.get(id)))
    }

    fn admit_from_user(&mut self, event: Event) -> Result<u64, Fault> {
        let receipt = self.admit(event, &mut Terms { refuse_violations: true, ..Terms::default() })?;
        if receipt.is_failure() {
            return Err(Fault::from_wire(&receipt.reason, &receipt.message));
        }
        Ok(receipt.seq)
    }
}

/// What is missing or unknown is left for the event's own checks to name.
fn check_decision(kind: InteractionKind, decision: Decision) -> Result<(), Fault> {
    let assent = match kind {
        InteractionKind::Unspecified => return Ok(()),
        InteractionKind::Approval => Decision::Approved,
        InteractionKind::Question | InteractionKind::ClientTool => Decision::Answered,
    };

    if [assent, Decision::Rejected, Decision::Canceled, Decision::Unspecified].contains(&decision) {
        return Ok(());
    }
    Err(Reason::IncompatibleInteractionKind.because(format!(
        "{} takes {}, DECISION_REJECTED or DECISION_CANCELED, not {}",
        kind.as_str_name(),
        assent.as_str_name(),
        decision.as_str_name()
    )))
}
