//! Which events are changes of a tenant's feed.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Change, Event};

use crate::{Fault, Reason};

/// The change that a session's first commit makes.
pub const CREATED: &str = "session.created";
/// The one change that has no event.
pub const DELETED: &str = "session.deleted";

/// Every type of change.
pub const TYPES: [&str; 13] = [
    CREATED,
    "session.updated",
    DELETED,
    "run.started",
    "run.completed",
    "run.failed",
    "run.canceled",
    "run.interrupted",
    "run.rewound",
    "interaction.requested",
    "interaction.resolved",
    "feedback.given",
    "budget.reached",
];

/// Refuses a type that no change has, since a filter with it would stay silent.
pub fn check_types(types: &[String]) -> Result<(), Fault> {
    let Some(unknown) = types.iter().find(|name| !TYPES.contains(&name.as_str())) else { return Ok(()) };
    Err(Reason::InvalidRequest
        .because(format!("the types are {}; there is no {unknown:?}", TYPES.join(", "))))
}

/// The changes that a commit's events make, with their types, runs and seqs. `creates` says that it is the session's first.
pub fn of(events: &[Event], creates: bool) -> Vec<Change> {
    let change = |name: &str, run_id: &str, seq| Change {
        r#type: name.to_owned(),
        run_id: run_id.to_owned(),
        seq,
        ..Change::default()
    };
    let mut changes =
        Vec::from_iter(events.first().filter(|_| creates).map(|first| change(CREATED, "", first.seq)));

    for event in events {
        let (names, run_id): (&[&str], &str) = match &event.body {
            Some(Body::SessionUpdated(_) | Body::SessionEnded(_)) => (&["session.updated"], ""),
            Some(Body::RunStarted(_)) => (&["run.started"], &event.run_id),
            Some(Body::RunCompleted(end)) if end.budget_reached => {
                (&["budget.reached", "run.completed"], &event.run_id)
            }
            Some(Body::RunCompleted(_)) => (&["run.completed"], &event.run_id),
            Some(Body::RunFailed(_)) => (&["run.failed"], &event.run_id),
            Some(Body::RunCanceled(_)) => (&["run.canceled"], &event.run_id),
            Some(Body::RunInterrupted(_)) => (&["run.interrupted"], &event.run_id),
            Some(Body::Rewound(rewound)) => (&["run.rewound"], &rewound.run_id),
            Some(Body::InteractionRequested(_)) => (&["interaction.requested"], &event.run_id),
            Some(Body::InteractionResolved(_)) => (&["interaction.resolved"], &event.run_id),
            Some(Body::FeedbackGiven(feedback)) => (&["feedback.given"], &feedback.run_id),
            _ => continue,
        };
        changes.extend(names.iter().map(|name| change(name, run_id, event.seq)));
    }
    changes
}
