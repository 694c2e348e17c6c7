//! What Turnlog fills in as it stores an event, because only it knows: a running total's increment, an estimated
//! cost, and the seqs that a rewind takes back.
//!
//! The log then holds the answer, so no reader works it out again, and none can come to another.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, InteractionResolved, Rewound, Usage, UsageReported};

use crate::rules::not_started;
use crate::{Fault, Reason, SessionState, catalog};

/// Fills in an event that has passed the rules. A rewind or feedback is refused if it names what the session lacks.
pub(crate) fn settle(state: &SessionState, event: &mut Event, now_us: i64) -> Result<(), Fault> {
    let time_us = event.time.map_or(now_us, turnlog_proto::time::to_micros);

    match &mut event.body {
        Some(Body::UsageReported(report)) => settle_usage(state, report, time_us),
        Some(Body::Rewound(rewound)) => settle_rewind(state, rewound)?,
        Some(Body::FeedbackGiven(feedback)) if state.run(&feedback.run_id).is_none() => {
            return Err(not_started(&feedback.run_id));
        }
        _ => {}
    }
    Ok(())
}

fn settle_usage(state: &SessionState, report: &mut UsageReported, time_us: i64) {
    if let Some(total) = report.session_total {
        report.usage = Some(total.since(state.header.reported_total.unwrap_or_default()));
    }
    if let Some(usage) = &mut report.usage {
        *usage = catalog::priced(&report.model, None, *usage, time_us);
    }
}

fn settle_rewind(state: &SessionState, rewound: &mut Rewound) -> Result<(), Fault> {
    let run = |run_id: &str| state.run(run_id).ok_or_else(|| not_started(run_id));

    rewound.from_seq = if rewound.run_id.is_empty() { 0 } else { run(&rewound.run_id)?.summary.first_seq };
    for named in &mut rewound.items {
        let missing = || {
            Reason::ItemNotStarted.because(format!("run {:?} has no item {:?}", named.run_id, named.item_id))
        };
        named.seq = run(&named.run_id)?.item(&named.scope_id, &named.item_id).ok_or_else(missing)?.seq;
    }
    Ok(())
}

/// What a retry must repeat of a body, if that is less than all of it.
pub(crate) fn unsettled(body: &Body) -> Option<Body> {
    match body {
        Body::UsageReported(report) => {
            let stated = |usage: Usage| Usage {
                cost_usd: usage.cost_usd.filter(|_| !usage.cost_estimated),
                cost_estimated: false,
                ..usage
            };
            let usage = report.usage.filter(|_| report.session_total.is_none()).map(stated);
            // A report is the same one whether or not it names its response, or counts its requests.
            let (response_id, request_count) = Default::default();
            Some(Body::UsageReported(UsageReported { usage, response_id, request_count, ..report.clone() }))
        }
        // A retry may come with another key.
        Body::InteractionResolved(resolved) if resolved.actor.is_some() => {
            Some(Body::InteractionResolved(InteractionResolved { actor: None, ..resolved.clone() }))
        }
        Body::Rewound(rewound) => {
            let mut stated = Rewound { from_seq: 0, ..rewound.clone() };
            stated.items.iter_mut().for_each(|item| item.seq = 0);
            Some(Body::Rewound(stated))
        }
        _ => None,
    }
}
