//! A log as a hosted sub-agent sees it: a session of its own, with one run.
//!
//! So all that holds for an agent's requests, from retries to summaries, holds for a sub-agent's.

use std::borrow::Cow;

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Assignment, Event, RunCompleted, RunStarted};

/// A sub-agent's id is its caller's, this, and the id of the item that holds the call.
const SEPARATOR: char = '/';

/// Where an agent works in a session.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The run.
    pub run_id: String,
    /// The scope's id, which for the agent that the message went to is empty.
    pub id: String,
}

impl Scope {
    /// Whether it is that of the agent that the message went to.
    pub fn is_root(&self) -> bool {
        self.id.is_empty()
    }

    /// The scope of the sub-agent that the call in this item starts.
    pub fn child(&self, item_id: &str) -> Scope {
        let id = if self.is_root() { item_id.to_owned() } else { format!("{}{SEPARATOR}{item_id}", self.id) };
        Scope { run_id: self.run_id.clone(), id }
    }

    /// Whether `id` is its own, or that of a sub-agent below it.
    pub fn holds(&self, id: &str) -> bool {
        self.is_root()
            || id.strip_prefix(&self.id).is_some_and(|rest| rest.is_empty() || rest.starts_with(SEPARATOR))
    }

    /// Whether its agent knows of an event.
    pub fn sees(&self, event: &Event) -> bool {
        self.is_root() || (event.run_id == self.run_id && self.holds(&event.scope_id))
    }

    /// The event as it would be if this scope were the root, unless its agent does not know of it.
    pub fn view<'a>(&self, event: &'a Event) -> Option<Cow<'a, Event>> {
        if self.is_root() {
            return Some(Cow::Borrowed(event));
        }
        let mut seen = self.sees(event).then(|| event.clone())?;
        let is_own = seen.scope_id == self.id;

        match seen.body.as_mut()? {
            body @ Body::ScopeStarted(_) if is_own => {
                let assignment = Some(Assignment { hosted: true, ..Assignment::default() }.into());
                *body = Body::RunStarted(RunStarted { assignment, ..RunStarted::default() });
            }
            body @ Body::ScopeEnded(_) if is_own => *body = Body::RunCompleted(RunCompleted::default()),
            Body::ScopeStarted(started) if started.parent_scope_id == self.id => {
                started.parent_scope_id.clear()
            }
            _ => {}
        }
        if is_own {
            seen.scope_id.clear();
        }
        Some(Cow::Owned(seen))
    }
}
