//! What must be read from the store before a command can be decided.

use std::collections::BTreeSet;

use turnlog_proto::internal::Command;
use turnlog_proto::internal::command::Kind;
use turnlog_proto::v1::ItemRef;
use turnlog_proto::v1::event::Body;

use crate::keyed::{self, Purpose};
use crate::limits;

/// The runs and the session's own events that some commands name.
///
/// [`crate::decide`] takes whatever its state lacks for unknown, so the caller first restores those of
/// these that exist.
#[derive(Debug, Default)]
pub struct Needs {
    /// The runs.
    pub run_ids: BTreeSet<String>,
    /// The ids of events that belong to no run.
    pub event_ids: BTreeSet<String>,
}

impl Needs {
    /// The run that `command` names, if it names just one.
    pub fn only_run(command: &Command) -> Option<String> {
        let mut needs = Needs::default();
        needs.add(command);
        needs.run_ids.pop_first().filter(|_| needs.run_ids.is_empty())
    }

    /// Adds what `command` names.
    pub fn add(&mut self, command: &Command) {
        match &command.kind {
            Some(Kind::Append(append)) => {
                for event in append.request.iter().flat_map(|request| &request.events) {
                    match event.run_id.as_str() {
                        "" => add_id(&mut self.event_ids, &event.event_id),
                        run_id => add_id(&mut self.run_ids, run_id),
                    }
                    match &event.body {
                        Some(Body::Rewound(rewound)) => self.add_rewound(&rewound.run_id, &rewound.items),
                        Some(Body::FeedbackGiven(feedback)) => add_id(&mut self.run_ids, &feedback.run_id),
                        _ => {}
                    }
                }
            }
            Some(Kind::EndInput(end)) => {
                end.run_ids.iter().for_each(|run_id| add_id(&mut self.run_ids, run_id))
            }
            Some(Kind::KeepAlive(request)) => add_id(&mut self.run_ids, &request.run_id),
            Some(Kind::AcquireLease(request) | Kind::ClaimRun(request)) => {
                add_id(&mut self.run_ids, &request.run_id)
            }
            Some(Kind::RenewLease(request)) => add_id(&mut self.run_ids, &request.run_id),
            Some(Kind::ReleaseLease(request)) => add_id(&mut self.run_ids, &request.run_id),
            Some(Kind::Cancel(request)) => add_id(&mut self.run_ids, &request.run_id),
            Some(Kind::Answer(request)) => add_id(&mut self.run_ids, &request.run_id),
            Some(Kind::CheckDeadline(check)) => add_id(&mut self.run_ids, &check.run_id),
            Some(Kind::SendInput(send)) => {
                let key = send.input.as_ref().map_or("", |input| &input.input_id);
                add_id(&mut self.event_ids, &keyed::event_id(Purpose::Input, key));
                add_id(&mut self.event_ids, &keyed::event_id(Purpose::Agent, key));
                add_id(&mut self.run_ids, &keyed::run_id(key));
                add_id(&mut self.run_ids, &send.replace_run_id);
            }
            Some(Kind::ClearContext(request)) => {
                add_id(&mut self.event_ids, &keyed::event_id(Purpose::Clear, &request.idempotency_key))
            }
            Some(Kind::Rewind(request)) => {
                add_id(&mut self.event_ids, &keyed::event_id(Purpose::Rewind, &request.idempotency_key));
                self.add_rewound(&request.run_id, &request.items);
            }
            Some(Kind::ClaimCall(request)) => add_id(&mut self.run_ids, &request.run_id),
            Some(Kind::TakeSteering(request)) => add_id(&mut self.run_ids, &request.run_id),
            Some(Kind::Fork(_)) | None => {}
        }
    }

    fn add_rewound(&mut self, run_id: &str, items: &[ItemRef]) {
        add_id(&mut self.run_ids, run_id);
        items.iter().take(limits::ITEM_REFS.max).for_each(|item| add_id(&mut self.run_ids, &item.run_id));
    }
}

/// A malformed id was never stored, and a zero byte in one would fail the query.
fn add_id(ids: &mut BTreeSet<String>, id: &str) {
    if !ids.contains(id) && crate::check_id("id", id).is_ok() {
        ids.insert(id.to_owned());
    }
}
