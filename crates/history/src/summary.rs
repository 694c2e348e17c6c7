//! What each event does to a session's description and to its queue.

use turnlog_core::cut;
use turnlog_proto::Timestamp;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, InputQueued, QueuedMessage, Session, SessionStatus, SessionUpdated};

const PREVIEW_BYTES: usize = 1_024;

pub(crate) fn apply(session: &mut Session, event: &Event) {
    session.head_seq = event.seq;
    if !event.is_delta() && is_activity(event) {
        date(session, event);
    }
    if let Some(source) = event.source.as_ref().filter(|_| session.framework.is_empty()) {
        session.framework.clone_from(&source.framework);
    }

    match &event.body {
        Some(Body::SessionUpdated(update)) => describe(session, update),
        Some(Body::SessionEnded(_)) => session.set_status(SessionStatus::Ended),
        Some(Body::UsageReported(report)) => {
            *session.usage.get_or_insert_default() += report.usage.unwrap_or_default();
        }
        Some(Body::InputQueued(input)) => session.queue.push(queued(event.seq, input)),
        Some(Body::InputWithdrawn(withdrawn)) => dequeue(session, &withdrawn.input_id),
        Some(Body::RunStarted(started)) => dequeue(session, &started.input_id),
        Some(Body::ItemStarted(started)) => dequeue(session, &started.input_id),
        _ => {}
    }
}

/// Whether an event moves the session's dates. Feedback does not, nor do Turnlog's notes that an import's input ended or resumed.
fn is_activity(event: &Event) -> bool {
    match &event.body {
        Some(Body::FeedbackGiven(_)) => false,
        Some(Body::RunInterrupted(interrupted)) => !interrupted.input_ended,
        Some(Body::RunProgress(_)) => !event.event_id.starts_with("turnlog:"),
        _ => true,
    }
}

/// A producer's clock can put a session in the past, as an import does, and never in the future.
fn date(session: &mut Session, event: &Event) {
    let known = |times: [Option<Timestamp>; 2]| times.into_iter().flatten();
    let time = known([event.time, event.commit_time]).min_by_key(|time| to_micros(*time));

    if session.forked_from.is_none() && session.run_count == 0 {
        session.create_time = known([session.create_time, time]).min_by_key(|time| to_micros(*time));
    }
    // A transcript may begin with a title that has no time.
    let latest = session.update_time.filter(|_| session.run_count > 0);
    session.update_time = known([latest, time]).max_by_key(|time| to_micros(*time));
}

fn queued(seq: u64, input: &InputQueued) -> QueuedMessage {
    let words = input.parts.iter().filter_map(|part| match part.content.as_ref()? {
        Content::Text(text) => Some(cut(text, PREVIEW_BYTES)),
        Content::Artifact(file) if !file.name.is_empty() => Some(cut(&file.name, PREVIEW_BYTES)),
        _ => Some("[attachment]".to_owned()),
    });
    QueuedMessage {
        input_id: input.input_id.clone(),
        seq,
        preview: cut(&words.collect::<Vec<_>>().join(" "), PREVIEW_BYTES),
        steered_run_id: input.steered_run_id().unwrap_or_default().to_owned(),
    }
}

fn dequeue(session: &mut Session, input_id: &str) {
    session.queue.retain(|queued| queued.input_id != input_id);
}

fn describe(session: &mut Session, update: &SessionUpdated) {
    let fields = [(&mut session.end_user, &update.end_user), (&mut session.agent, &update.agent)];
    for (field, value) in fields {
        if let Some(value) = value {
            field.clone_from(value);
        }
    }
    if let Some(labels) = &update.labels {
        session.labels.clone_from(&labels.values);
    }
    session.labels.extend(update.set_labels.clone());
    update.remove_labels.iter().for_each(|name| drop(session.labels.remove(name)));

    if update.forked_from.is_some() {
        session.forked_from.clone_from(&update.forked_from);
        (session.create_time, session.usage) = (session.update_time, None);
    }
}
