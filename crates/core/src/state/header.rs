//! What each event does to a session's header.

use std::collections::BTreeSet;

use turnlog_proto::internal::{QueuedInput, SessionHeader};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, SessionUpdated, Usage, UsageReported};
use xxhash_rust::xxh3::xxh3_64;

pub(super) fn fold_header(header: &mut SessionHeader, event: &Event) {
    header.late_event_count += u64::from(header.ended);

    match &event.body {
        Some(Body::FeedbackGiven(_)) => header.has_feedback = true,
        Some(Body::SessionEnded(_)) => header.ended = true,
        Some(Body::Rewound(_)) => header.rewind_seq = event.seq,
        Some(Body::UsageReported(UsageReported { session_total: Some(_), usage: Some(gain), .. })) => {
            let tokens = Usage { cost_usd: None, cost_estimated: false, ..*gain };
            *header.reported_total.get_or_insert_default() += tokens;
        }
        Some(Body::SessionUpdated(update)) => {
            header.label_hashes = label_hashes(header, update).into_iter().collect();
            header.former_end_users.extend(former_end_user(header, update));
            update.end_user.iter().for_each(|end_user| header.end_user.clone_from(end_user));
            update.agent.iter().for_each(|agent| header.agent.clone_from(agent));
        }
        Some(Body::InputQueued(queued)) => {
            let input_id = queued.input_id.clone();
            header.queue.push(QueuedInput { input_id, seq: event.seq, ..QueuedInput::default() });
        }
        Some(Body::RunStarted(started)) => {
            if header.agent.is_empty() {
                header.agent.clone_from(&started.agent);
            }
            dequeue(header, &started.input_id);
        }
        Some(Body::InputWithdrawn(withdrawn)) => dequeue(header, &withdrawn.input_id),
        Some(Body::ItemStarted(started)) => dequeue(header, &started.input_id),
        _ => {}
    }
}

fn dequeue(header: &mut SessionHeader, input_id: &str) {
    header.queue.retain(|input| input.input_id != input_id);
}

/// The hashes of the names that the labels have after an update. Each commit writes the header, so it holds no more.
pub(crate) fn label_hashes(header: &SessionHeader, update: &SessionUpdated) -> BTreeSet<u32> {
    let hash = |name: &String| xxh3_64(name.as_bytes()) as u32;
    let mut hashes: BTreeSet<u32> = match &update.labels {
        Some(labels) => labels.values.keys().map(hash).collect(),
        None => header.label_hashes.iter().copied().collect(),
    };

    hashes.extend(update.set_labels.keys().map(hash));
    &hashes - &update.remove_labels.iter().map(hash).collect()
}

/// The end user that an update takes the session from, unless one has before.
pub(crate) fn former_end_user(header: &SessionHeader, update: &SessionUpdated) -> Option<String> {
    let end_user = &header.end_user;
    let is_replaced = !end_user.is_empty() && update.end_user.as_ref().is_some_and(|next| next != end_user);
    (is_replaced && !header.former_end_users.contains(end_user)).then(|| end_user.clone())
}
