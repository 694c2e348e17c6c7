//! Making a session from the beginning of another's log.

use turnlog_proto::internal::{Reply, reply};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    ForkOrigin, ForkRequest, ForkResponse, InputWithdrawn, Rewound, RunCanceled, SessionUpdated,
};

use super::{Decision, Draft, Moment};
use crate::{Fault, Reason, SessionState};

/// Decides the first events of a fork's own. `state` is the fold of the events that it copies, and `dialect`
/// is its parent's. The state must hold every run that has not ended.
///
/// `turn_seq` is the start of the run that the fork is made just after, if it is.
pub fn decide_fork(
    state: &mut SessionState,
    dialect: &str,
    request: ForkRequest,
    turn_seq: Option<u64>,
    moment: Moment,
) -> Result<Decision, Fault> {
    let origin = ForkOrigin { session_id: request.session_id.clone(), seq: state.head_seq };
    state.header.forked_from = Some(origin.clone());
    state.header.fork_key.clone_from(&request.idempotency_key);
    state.header.dialect = dialect.to_owned();

    let mut draft = Draft {
        state,
        moment,
        trace_parent: String::new(),
        reserved_id: String::new(),
        decision: Decision::default(),
    };
    draft.emit(
        "",
        "",
        Body::SessionUpdated(SessionUpdated { forked_from: Some(origin), ..Default::default() }),
    )?;
    let next_run_id = draft.state.run_begun_after(turn_seq);
    draft.close_inherited_work()?;
    if let Some(run_id) = next_run_id {
        draft.emit("", "", Body::Rewound(Rewound { run_id, ..Rewound::default() }))?;
    }

    let reply = Reply { kind: Some(reply::Kind::Forked(draft.recall_fork(request)?)) };
    Ok(Decision { reply, ..draft.decision })
}

impl SessionState {
    /// The first of the open runs that started after `seq`. Some agents begin a run as soon as its prompt is queued.
    fn run_begun_after(&self, seq: Option<u64>) -> Option<String> {
        let runs = self.runs.values().map(|run| &run.summary);
        let later =
            runs.filter(|run| seq.is_some_and(|seq| run.first_seq > seq) && !run.status().is_terminal());
        later.min_by_key(|run| run.first_seq).map(|run| run.run_id.clone())
    }
}

impl Draft<'_> {
    /// Answers a fork whose name is taken, which is no fault if this same fork took it.
    pub(super) fn recall_fork(&self, request: ForkRequest) -> Result<ForkResponse, Fault> {
        let header = &self.state.header;

        // A fork at a session's ending stops one event short of it.
        let is_same = |origin: &ForkOrigin| {
            origin.session_id == request.session_id
                && [0, origin.seq, origin.seq + 1].contains(&request.at_seq)
        };
        if header.fork_key == request.idempotency_key && header.forked_from.as_ref().is_some_and(is_same) {
            return Ok(ForkResponse {
                session_id: request.new_session_id,
                forked_from: header.forked_from.clone(),
            });
        }
        Err(Reason::AlreadyExists.because(format!("there is already a session {:?}", request.new_session_id)))
    }

    /// What was under way belongs to the parent's producers, and must not be done a second time.
    fn close_inherited_work(&mut self) -> Result<(), Fault> {
        for input in self.state.header.queue.clone() {
            self.emit("", "", Body::InputWithdrawn(InputWithdrawn { input_id: input.input_id }))?;
        }

        let open = self.state.runs.iter().filter(|(_, run)| !run.summary.status().is_terminal());
        for run_id in open.map(|(run_id, _)| run_id.clone()).collect::<Vec<_>>() {
            let canceled = RunCanceled { reason: "the session was forked".to_owned(), discard: false };
            self.emit(&run_id, "", Body::RunCanceled(canceled))?;
        }
        Ok(())
    }
}
