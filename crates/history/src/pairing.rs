//! Which call a result answers. An id alone does not tell, since some models give every call the same one.

use std::collections::BTreeMap;

use turnlog_proto::v1::{Decision, InteractionKind, Message};

/// Where a call is: the response that made it, and its position there. Later responses have higher numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallPosition {
    /// The response.
    pub response: usize,
    /// The call within it.
    pub position: usize,
}

/// The calls that have no whole result yet, and the results of type `R` that came before their call.
pub struct Waiting<'a, R> {
    /// By run and call id. A list stays once it is empty, to tell that the run has used the id.
    calls: BTreeMap<(&'a str, &'a str), Vec<CallPosition>>,
    /// The run that last used each call id.
    last_callers: BTreeMap<&'a str, &'a str>,
    early_results: BTreeMap<(&'a str, &'a str), R>,
    /// The call that last got a whole result, by run and call id.
    answered: BTreeMap<(&'a str, &'a str), CallPosition>,
}

impl<R> Default for Waiting<'_, R> {
    fn default() -> Self {
        Waiting {
            calls: BTreeMap::new(),
            last_callers: BTreeMap::new(),
            early_results: BTreeMap::new(),
            answered: BTreeMap::new(),
        }
    }
}

impl<'a, R> Waiting<'a, R> {
    /// Whether any call has had this id.
    pub fn knows(&self, call_id: &str) -> bool {
        self.last_callers.contains_key(call_id)
    }

    /// Adds a call, and gives the result that came before it. The call stays pending, so a later result overrides that one.
    pub fn add_call(&mut self, run_id: &'a str, call_id: &'a str, place: CallPosition) -> Option<R> {
        self.calls.entry((run_id, call_id)).or_default().push(place);
        self.last_callers.insert(call_id, run_id);
        self.early_results.remove(&(run_id, call_id))
    }

    /// Keeps a result that found no call for one that is yet to come, unless it is a repeat.
    pub fn add_early_result(&mut self, run_id: &'a str, call_id: &'a str, result: R) {
        if !self.calls.contains_key(&(run_id, call_id)) {
            self.early_results.insert((run_id, call_id), result);
        }
    }

    /// The first call with this id in the latest response that has one waiting. Only a run that has not used
    /// the id itself can answer another run's call.
    pub fn find(&mut self, run_id: &'a str, call_id: &'a str, stops_waiting: bool) -> Option<CallPosition> {
        let caller = self.caller(run_id, call_id)?;
        let places = self.calls.get_mut(&(caller, call_id))?;

        let latest = places.last()?.response;
        let first = places.partition_point(|place| place.response < latest);
        let place = *places.get(first)?;

        if stops_waiting {
            // Older calls with this id stop waiting too, so that a second result is paired with this call and not with them.
            places.drain(..=first);
            self.answered.insert((caller, call_id), place);
        }
        Some(place)
    }

    /// The call that a further result with this id is for, when none waits.
    pub fn find_answered(&self, run_id: &'a str, call_id: &'a str) -> Option<CallPosition> {
        self.answered.get(&(self.caller(run_id, call_id)?, call_id)).copied()
    }

    /// Whether this run has made a call with this id so far.
    pub fn has_called(&self, run_id: &'a str, call_id: &'a str) -> bool {
        self.calls.contains_key(&(run_id, call_id))
    }

    fn caller(&self, run_id: &'a str, call_id: &'a str) -> Option<&'a str> {
        if self.has_called(run_id, call_id) { Some(run_id) } else { self.last_callers.get(call_id).copied() }
    }
}

/// The call that a message asks permission for, and the decision, once there is one.
pub fn verdict(message: &Message) -> Option<(&str, Decision)> {
    let request = message.request.as_ref()?;
    let decision = message.resolution.as_ref()?.decision();
    (request.kind() == InteractionKind::Approval && !request.call_id.is_empty())
        .then_some((request.call_id.as_str(), decision))
}
