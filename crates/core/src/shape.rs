//! Whether an event is well formed, whatever the state. One that is not is refused, and harms no run.
//!
//! All that passes can be stored, read back and printed as JSON.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use turnlog_proto::Timestamp;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    Actor, ActorKind, Assignment, ClientMessage, ContinuationKind, Decision, Error, Event, Feedback,
    InteractionKind, ItemKind, ItemRef, Part, Phase, ProviderData, Rewound, Role, SessionUpdated, Source,
    TaskStatus,
};

use crate::enums::{check_enum, check_stated};
use crate::{Fault, Reason, agent, check_id, check_optional_id, json, limits};

/// The years 1 to 9999, which is all that RFC 3339 can write.
const SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// How deep failures may hold offending events that are failures. Decoders give up at a depth of their own.
const MAX_NESTING: usize = 8;

pub(crate) fn check(event: &Event) -> Result<(), Fault> {
    check_event(event, 0).map_err(|fault| match fault.reason {
        Reason::InvalidRequest => invalid(fault.message),
        _ => fault,
    })
}

fn check_event(event: &Event, depth: usize) -> Result<(), Fault> {
    check_id("event_id", &event.event_id)?;
    let body =
        event.body.as_ref().ok_or_else(|| invalid("the event has no body, or one from a newer release"))?;

    if !body.is_of_session() {
        check_id("run_id", &event.run_id)?;
        check_optional_id("scope_id", &event.scope_id)?;
    } else if !event.run_id.is_empty() || !event.scope_id.is_empty() {
        return Err(invalid("this body belongs to the session, so run_id and scope_id must be empty"));
    }

    [event.time, event.commit_time].into_iter().flatten().try_for_each(check_time)?;
    event.source.as_deref().map_or(Ok(()), check_source)?;
    limits::PARTS.check("the number of parts", event.parts().len())?;
    event.parts().iter().try_for_each(check_part)?;
    check_body(body, depth)
}

fn check_body(body: &Body, depth: usize) -> Result<(), Fault> {
    if let Some((item_id, _)) = body.item() {
        check_id("item_id", item_id)?;
    }

    match body {
        Body::ItemStarted(body) => {
            check_stated::<ItemKind>("kind", body.kind)?;
            check_enum::<Role>("role", body.role)?;
            check_enum::<Phase>("phase", body.phase)?;
            check_client_messages(&body.client_messages)?;
            check_provider_data(&body.provider_data)
        }
        Body::ItemUpdated(body) if body.change.is_none() => Err(invalid("an update needs append or replace")),
        Body::ItemUpdated(body) => check_enum::<ItemKind>("kind", body.kind),
        Body::ItemSnapshotReplaced(body) => check_enum::<ItemKind>("kind", body.kind),
        Body::ItemCompleted(body) => {
            check_enum::<ItemKind>("kind", body.kind)?;
            check_provider_data(&body.provider_data)
        }
        Body::ItemFailed(body) => check_enum::<ItemKind>("kind", body.kind).and(check_error(&body.error)),

        Body::RunStarted(body) => {
            check_optional_id("agent", &body.agent).and(check_assignment(&body.assignment))
        }
        Body::RunProgress(body) if body.progress.is_some_and(|progress| !progress.is_finite()) => {
            Err(invalid("progress must be a finite number"))
        }
        Body::ErrorNoted(body) => check_error(&body.error),
        Body::RunCompleted(body) => {
            check_enum::<TaskStatus>("task_status", body.task_status)?;
            limits::ANSWER_BYTES.check("the length of output", body.output.len())?;
            check_optional_json("output", &body.output)?;
            let mut ids = body
                .output_refs
                .iter()
                .flat_map(|output| [&output.scope_id, &output.item_id, &output.part_id]);
            ids.try_for_each(|id| check_optional_id("an id in output_refs", id))
        }
        Body::RunFailed(_) if depth == MAX_NESTING => Err(invalid("offending events are nested too deeply")),
        Body::RunFailed(body) => {
            check_error(&body.error)?;
            body.offending_event.as_deref().map_or(Ok(()), |offending| check_event(offending, depth + 1))
        }

        Body::ScopeStarted(body) => check_optional_id("parent_scope_id", &body.parent_scope_id),
        Body::ScopeEnded(body) => check_error(&body.error),

        Body::InteractionRequested(body) => {
            check_id("interaction_id", &body.interaction_id)?;
            check_optional_id("call_id", &body.call_id)?;
            check_stated::<InteractionKind>("kind", body.kind)?;
            check_optional_json("detail", &body.detail)?;
            check_optional_json("schema", &body.schema)
        }
        Body::InteractionResolved(body) => {
            check_id("interaction_id", &body.interaction_id)?;
            check_enum::<InteractionKind>("kind", body.kind)?;
            check_stated::<Decision>("decision", body.decision)?;
            check_actor(&body.actor).and(check_client_messages(&body.client_messages))?;
            check_optional_json("data", &body.data)
        }

        Body::ContinuationCreated(body) => {
            check_id("continuation_id", &body.continuation_id)?;
            check_stated::<ContinuationKind>("kind", body.kind)?;
            check_optional_json("reference", &body.reference)
        }
        Body::ContinuationResumed(body) => {
            check_id("continuation_id", &body.continuation_id)?;
            check_enum::<ContinuationKind>("kind", body.kind)
        }

        Body::ModelRequested(body) => {
            check_optional_id("model", &body.model)?;
            check_optional_json("settings", &body.settings)
        }
        Body::ToolStarting(body) => {
            check_id("call_id", &body.call_id).and(check_optional_id("interaction_id", &body.interaction_id))
        }
        Body::UsageReported(body) if body.session_total.is_some_and(|total| total.cost_usd.is_some()) => {
            Err(invalid("session_total takes tokens only, not a cost"))
        }
        Body::UsageReported(body) => match body.usage.and_then(|usage| usage.cost_usd) {
            Some(cost) if !(cost.is_finite() && cost >= 0.0) => Err(invalid("cost_usd must be zero or more")),
            _ => check_optional_id("model", &body.model)
                .and(check_optional_id("response_id", &body.response_id)),
        },

        Body::SessionUpdated(body) => check_description(body),
        Body::CompactionCompleted(body) => check_item_refs(&body.kept),
        Body::Rewound(body) => check_rewind(body),
        Body::FeedbackGiven(body) => check_feedback(body),
        Body::LinesKept(body) => check_optional_id("transcript", &body.transcript),
        Body::InputQueued(body) => {
            check_id("input_id", &body.input_id).and(check_client_messages(&body.client_messages))?;
            check_optional_id("agent", &body.agent).and(check_assignment(&body.assignment))
        }
        Body::InputWithdrawn(body) => check_id("input_id", &body.input_id),

        Body::RunProgress(_)
        | Body::RunInterrupted(_)
        | Body::RunCanceled(_)
        | Body::CompactionStarted(_)
        | Body::ContextCleared(_)
        | Body::SessionEnded(_) => Ok(()),
    }
}

pub(crate) fn check_rewind(rewound: &Rewound) -> Result<(), Fault> {
    if rewound.run_id.is_empty() && rewound.items.is_empty() {
        return Err(Reason::InvalidRequest.because("a rewind needs a run_id or items"));
    }
    check_optional_id("run_id", &rewound.run_id)?;
    check_error(&rewound.error)?;
    check_item_refs(&rewound.items)
}

fn check_item_refs(items: &[ItemRef]) -> Result<(), Fault> {
    limits::ITEM_REFS.check("the number of items", items.len())?;
    items.iter().try_for_each(|item| {
        check_id("an item's run_id", &item.run_id)?;
        check_optional_id("an item's scope_id", &item.scope_id)?;
        check_id("an item's item_id", &item.item_id)
    })
}

fn check_part(part: &Part) -> Result<(), Fault> {
    check_optional_id("part_id", &part.part_id)?;
    check_provider_data(&part.provider_data)?;

    match &part.content {
        None => Err(invalid(format!("part {:?} has no content", part.part_id))),
        Some(content) if part.payload_is_json() => json::check(part.payload()).map_err(|error| {
            invalid(format!("the {} of part {:?} is not JSON: {error}", content.name(), part.part_id))
        }),
        Some(_) => Ok(()),
    }
}

fn check_feedback(feedback: &Feedback) -> Result<(), Fault> {
    check_id("run_id", &feedback.run_id).and(check_id("name", &feedback.name))?;
    limits::COMMENT_BYTES.check("the length of comment", feedback.comment.len())?;
    if !feedback.value().is_finite() {
        return Err(invalid("value must be a finite number"));
    }
    check_actor(&feedback.actor)
}

fn check_actor(actor: &Option<Box<Actor>>) -> Result<(), Fault> {
    let Some(actor) = actor else { return Ok(()) };
    check_enum::<ActorKind>("actor.kind", actor.kind)?;
    check_optional_id("actor.id", &actor.id).and(check_optional_id("person", &actor.person))
}

fn check_client_messages(messages: &[ClientMessage]) -> Result<(), Fault> {
    limits::PARTS.check("the number of messages", messages.len())?;
    messages.iter().try_for_each(|message| {
        limits::COMMENT_BYTES.check("the length of a message's metadata", message.metadata.len())?;
        check_optional_json("a message's metadata", &message.metadata)
    })
}

pub(crate) fn check_description(update: &SessionUpdated) -> Result<(), Fault> {
    limits::CAPTION_BYTES
        .check("the length of title", update.title().len().max(update.suggested_title.len()))?;
    check_optional_id("end_user", update.end_user())?;
    check_optional_id("agent", update.agent())?;
    update
        .forked_from
        .iter()
        .try_for_each(|origin| check_id("forked_from.session_id", &origin.session_id))?;

    update.remove_labels.iter().try_for_each(|name| check_id("a label's name", name))?;
    if let Some(name) = update.remove_labels.iter().find(|name| update.set_labels.contains_key(*name)) {
        return Err(invalid(format!("the label {name:?} is both set and removed")));
    }
    update.labels.iter().map(|labels| &labels.values).chain([&update.set_labels]).try_for_each(check_labels)
}

fn check_labels(labels: &BTreeMap<String, String>) -> Result<(), Fault> {
    limits::LABELS.check("the number of labels", labels.len())?;
    labels.iter().try_for_each(|(name, value)| {
        check_id("a label's name", name)?;
        limits::CAPTION_BYTES.check("the length of a label's value", value.len())
    })
}

fn check_assignment(assignment: &Option<Box<Assignment>>) -> Result<(), Fault> {
    let Some(assignment) = assignment else { return Ok(()) };
    check_optional_json("response_record", &assignment.response_record)?;
    assignment.options.as_ref().map_or(Ok(()), agent::check_options)
}

fn check_source(source: &Source) -> Result<(), Fault> {
    check_optional_id("source.framework", &source.framework)?;
    check_optional_json("source.metadata", &source.metadata)
}

fn check_provider_data(data: &Option<ProviderData>) -> Result<(), Fault> {
    data.as_ref().map_or(Ok(()), |data| check_optional_json("provider_data.json", &data.json))
}

fn check_error(error: &Option<Error>) -> Result<(), Fault> {
    error.as_ref().map_or(Ok(()), |error| check_optional_json("error.detail", &error.detail))
}

fn check_time(time: Timestamp) -> Result<(), Fault> {
    if SECONDS.contains(&time.seconds) && (0..1_000_000_000).contains(&time.nanos) {
        return Ok(());
    }
    Err(invalid(format!("the time {} s, {} ns is not in the years 1 to 9999", time.seconds, time.nanos)))
}

fn check_optional_json(field: &str, text: &str) -> Result<(), Fault> {
    if text.is_empty() {
        return Ok(());
    }
    json::check(text).map_err(|error| invalid(format!("{field} is not JSON: {error}")))
}

fn invalid(message: impl Into<String>) -> Fault {
    Reason::InvalidEvent.because(message)
}
