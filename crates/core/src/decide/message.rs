//! Messages to agents: the queue, and the runs that it starts.
//!
//! Every message goes through the queue, if only for the length of one decision, so that a retry is known in
//! one way. Only a message that came through here is marked to start a run. The log has no such mark, so an
//! imported or forked copy of it starts nothing.

use prost::Message;
use turnlog_proto::internal::{Dispatch, SendInput};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    Assignment, BusyPolicy, Event, InputQueued, InputWithdrawn, ItemCompleted, ItemKind, ItemStarted,
    Rewound, Role, RunStarted, SendMessageResponse, SessionUpdated, TakeSteeringRequest,
};

use super::lease::check_fence;
use super::{Draft, NATIVE_DIALECT};
use crate::keyed::Purpose;
use crate::state::Recall;
use crate::{Fault, Reason, keyed, limits, rules, shape};

impl Draft<'_> {
    pub(super) fn send(&mut self, send: SendInput) -> Result<SendMessageResponse, Fault> {
        let policy = send.busy_policy();
        let mut input = send.input.unwrap_or_default();

        let event = keyed::input_event(input.clone());
        shape::check(&event)?;
        limits::EVENT_BYTES.check("the size of the message", event.encoded_len())?;
        if let Recall::Stored(seq) | Recall::Conflict(seq) = self.state.seen.recall(&event) {
            return self.recall_message(&input, seq);
        }
        send.expected_seq.map_or(Ok(()), |seq| self.check_head(seq))?;
        self.check_message(&event, &input, policy)?;
        check_given(&send.given, &keyed::run_id(&input.input_id), policy)?;
        // Nothing may be refused once the first event is recorded, and a new session has no run to replace.
        let replaces = !send.replace_run_id.is_empty();
        if replaces && self.state.head_seq == 0 {
            return Err(rules::not_started(&send.replace_run_id));
        }
        self.describe_session(&input.input_id, send.description)?;
        if replaces {
            self.make_way(&send.replace_run_id)?;
        }

        if policy == BusyPolicy::Steer {
            input.assignment.get_or_insert_default().steered_run_id = self.steerable_run_id(&input.agent);
        }
        let seq = self.enqueue(&input);

        if policy == BusyPolicy::Interrupt {
            for run_id in self.state.running_run_ids() {
                self.interrupt(&run_id)?;
            }
        }
        if matches!(policy, BusyPolicy::Interrupt | BusyPolicy::Reject) {
            self.start_input(input.clone(), send.given)?;
        }
        self.advance_queue()?;
        Ok(self.describe_message(&input, seq))
    }

    /// Starts the next message if no run is running. Every decision ends here, however its run came to stop.
    pub(super) fn advance_queue(&mut self) -> Result<(), Fault> {
        let is_free = |_: &&InputQueued| !self.state.header.ended && !self.state.is_busy();
        let next = self.state.startable_inputs().next().filter(is_free).cloned();
        next.map_or(Ok(()), |next| self.start_input(next, Vec::new()))
    }

    /// A steering message enters its run only when the worker is ready for it. Until then it is in the queue,
    /// where no ending of the run can lose it, and no answer that did not see it can come to follow it.
    pub(super) fn take_steering(&mut self, request: &TakeSteeringRequest) -> Result<u64, Fault> {
        let TakeSteeringRequest { run_id, input_id, .. } = request;
        let run = self.run(run_id)?;
        check_fence(run, request.lease_token)?;

        if !run.delivered_inputs.contains(input_id) {
            let steers =
                |input: &&InputQueued| input.input_id == *input_id && input.steered_run_id() == Some(run_id);
            let input = self.state.startable_inputs().find(steers).cloned().ok_or_else(|| {
                Reason::InputNotQueued
                    .because(format!("input {input_id:?} does not wait to steer {run_id:?}"))
            })?;
            self.deliver(run_id, input)?;
        }
        Ok(self.state.head_seq)
    }

    /// The agent and its version may have changed since the first try, so only what the user sent is compared.
    fn recall_message(&self, retry: &InputQueued, seq: u64) -> Result<SendMessageResponse, Fault> {
        let options =
            |input: &InputQueued| input.assignment.clone().and_then(|assignment| assignment.options);

        match self.state.inputs.get(&seq) {
            Some(original) if original.parts == retry.parts && options(original) == options(retry) => {
                Ok(SendMessageResponse { duplicate: true, ..self.describe_message(original, seq) })
            }
            _ => Err(Reason::ConflictingEventId
                .because(format!("the key {:?} was used at seq {seq}, for another message", retry.input_id))),
        }
    }

    /// Refuses now whatever would keep the message's run from starting later.
    fn check_message(&self, event: &Event, input: &InputQueued, policy: BusyPolicy) -> Result<(), Fault> {
        rules::check(self.state, event)?;
        rules::check_snapshot(&input.parts)?;

        let run_id = keyed::run_id(&input.input_id);
        if self.state.run(&run_id).is_some() {
            return Err(
                Reason::AlreadyExists.because(format!("the session has a run {run_id:?}; use another key"))
            );
        }
        if policy == BusyPolicy::Reject {
            self.check_idle()?;
        }
        Ok(())
    }

    /// A message that names an end user must not land in anybody else's session.
    fn describe_session(&mut self, key: &str, description: Option<SessionUpdated>) -> Result<(), Fault> {
        let Some(description) = description else { return Ok(()) };
        shape::check_description(&description)?;

        if self.state.head_seq == 0 {
            self.record(Event::new(
                keyed::event_id(Purpose::Describe, key),
                "",
                Body::SessionUpdated(description),
            ));
        } else if description.end_user.is_some_and(|end_user| end_user != self.state.header.end_user) {
            return Err(Reason::AlreadyExists.because("the session exists, and does not have that end user"));
        }
        Ok(())
    }

    /// Takes back a run, which may still wait its turn, and all that came after it.
    fn make_way(&mut self, run_id: &str) -> Result<(), Fault> {
        let place = self.state.header.queue.iter().position(|queued| queued.run_id == run_id);
        if place.is_none() {
            let first_seq = self.run(run_id)?.summary.first_seq;
            for running_id in self.state.running_run_ids() {
                if self.run(&running_id)?.summary.first_seq >= first_seq {
                    self.interrupt(&running_id)?;
                }
            }
            self.emit("", "", Body::Rewound(Rewound { run_id: run_id.to_owned(), ..Rewound::default() }))?;
        }

        for queued in self.state.header.queue.clone().into_iter().skip(place.unwrap_or(0)) {
            self.emit("", "", Body::InputWithdrawn(InputWithdrawn { input_id: queued.input_id }))?;
        }
        Ok(())
    }

    fn steerable_run_id(&self, agent: &str) -> String {
        let steerable = self.state.runs.values().find(|run| {
            run.is_running()
                && run.control.dispatch.is_some()
                && run.summary.agent == agent
                && !run.compact_only
        });
        steerable.map(|run| run.summary.run_id.clone()).unwrap_or_default()
    }

    fn enqueue(&mut self, input: &InputQueued) -> u64 {
        let event_id = keyed::event_id(Purpose::Agent, &input.input_id);
        if self.state.header.agent != input.agent
            && !is_compaction(input)
            && !self.state.seen.contains(&event_id)
        {
            let update = SessionUpdated { agent: Some(input.agent.clone()), ..SessionUpdated::default() };
            self.record(Event::new(event_id, "", Body::SessionUpdated(update)));
        }
        let seq = self.record(keyed::input_event(input.clone()));

        let header = &mut self.state.header;
        if let Some(queued) = header.queue.last_mut() {
            queued.run_id = keyed::run_id(&input.input_id);
            queued.trace_parent.clone_from(&self.trace_parent);
        }
        if header.dialect.is_empty() {
            NATIVE_DIALECT.clone_into(&mut header.dialect);
        }
        seq
    }

    fn start_input(&mut self, input: InputQueued, given: Vec<Event>) -> Result<(), Fault> {
        let assignment = input.assignment.clone().unwrap_or_default();
        let (run_id, hosted) = (keyed::run_id(&input.input_id), assignment.hosted);
        let queued = self.state.header.queue.iter().find(|queued| queued.input_id == input.input_id);
        // A run that waited for its turn is in its message's trace, and not in the one that ended the run before it.
        let trace_parent = queued.map(|queued| queued.trace_parent.clone()).unwrap_or_default();

        let started = RunStarted {
            agent: input.agent.clone(),
            idle_timeout_ms: assignment.idle_timeout_ms,
            input_id: input.input_id.clone(),
            assignment: Some(Box::new(Assignment {
                run_id: run_id.clone(),
                steered_run_id: String::new(),
                ..*assignment
            })),
        };
        self.emit(&run_id, "", Body::RunStarted(started))?;

        let control = &mut self.change_run(&run_id)?.control;
        (control.dispatch, control.trace_parent) = (Some(Dispatch { hosted }), trace_parent);

        for event in given {
            self.add_given(&run_id, event)?;
        }
        if input.parts.is_empty() { Ok(()) } else { self.deliver(&run_id, input) }
    }

    fn add_given(&mut self, run_id: &str, event: Event) -> Result<(), Fault> {
        let item_id =
            event.body.as_ref().and_then(Body::item).map(|(id, _)| id.to_owned()).unwrap_or_default();

        rules::check(self.state, &event)?;
        self.record(event);
        self.emit(run_id, "", Body::ItemCompleted(ItemCompleted { item_id, ..ItemCompleted::default() }))
            .map(drop)
    }

    fn deliver(&mut self, run_id: &str, input: InputQueued) -> Result<(), Fault> {
        let item = ItemStarted {
            kind: ItemKind::Message.into(),
            role: Role::User.into(),
            parts: input.parts,
            input_id: input.input_id,
            client_messages: input.client_messages,
            ..ItemStarted::default()
        };
        self.emit_item(run_id, "", item)
    }

    fn describe_message(&self, input: &InputQueued, seq: u64) -> SendMessageResponse {
        SendMessageResponse {
            input_id: input.input_id.clone(),
            run_id: keyed::run_id(&input.input_id),
            seq,
            queued: self.state.header.queue.iter().any(|queued| queued.seq == seq),
            steered_run_id: input.steered_run_id().unwrap_or_default().to_owned(),
            duplicate: false,
        }
    }
}

/// Given items do not wait in the queue, and none may be refused once its run has started.
fn check_given(given: &[Event], run_id: &str, policy: BusyPolicy) -> Result<(), Fault> {
    let starts_at_once = matches!(policy, BusyPolicy::Interrupt | BusyPolicy::Reject);
    if given.iter().any(|event| !starts_at_once || event.run_id != run_id) {
        return Err(Reason::Internal.because("given items need a run of their own that starts at once"));
    }
    given.iter().try_for_each(|event| shape::check(event).and(rules::check_snapshot(event.parts())))
}

fn is_compaction(input: &InputQueued) -> bool {
    input.assignment.as_ref().is_some_and(|assignment| assignment.compact_only)
}
