//! What each agent of a run has spent, so that a sub-agent keeps to its callers' limits.

use std::collections::BTreeMap;

use turnlog_model::context::Scope;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Usage};

#[derive(Default)]
pub struct Spending {
    /// By scope.
    usage: BTreeMap<String, Usage>,
    /// How many sub-agents the run has started, at all levels.
    pub sub_agent_count: usize,
}

impl Spending {
    /// What an agent has spent itself.
    pub fn of(&self, scope: &Scope) -> Usage {
        self.usage.get(&scope.id).copied().unwrap_or_default()
    }

    /// What the sub-agents below it have.
    pub fn below(&self, scope: &Scope) -> Usage {
        let mut total = Usage::default();
        self.usage
            .iter()
            .filter(|(id, _)| **id != scope.id && scope.holds(id))
            .for_each(|(_, usage)| total += *usage);
        total
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match &event.body {
            Some(Body::ScopeStarted(_)) => self.sub_agent_count += 1,
            Some(Body::UsageReported(report)) => {
                *self.usage.entry(event.scope_id.clone()).or_default() += report.usage.unwrap_or_default();
            }
            _ => {}
        }
    }
}
