//! A fold that starts in the midst of a log gives what the fold of the whole log does.

use turnlog_history::History;
use turnlog_model::context::{Checkpoint, Context};
use turnlog_model::providers::PROVIDERS;
use turnlog_model::{Conversation, ModelHistory};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, SessionUpdated};
use turnlog_views::FORMATS;
use turnlog_views::live::{Cursor, Watch, formats_remembering};

use crate::clients::follow;
use crate::live::with_unique_random_ids;
use crate::support::{SESSION_ID, for_generated_logs};

fn histories(conversation: &Conversation) -> Vec<String> {
    PROVIDERS.iter().map(|provider| provider.history(conversation).unwrap()).collect()
}

/// A checkpoint of the context after these events, if they allow one.
fn checkpoint_after(events: &[Event]) -> Option<Checkpoint> {
    // Only a context that has had many bytes gives one. This event means nothing to a model.
    let title = Some("x".repeat(64 * 1_024));
    let ballast = Event {
        seq: 1,
        ..Event::new("", "", Body::SessionUpdated(SessionUpdated { title, ..Default::default() }))
    };

    let mut context = Context::default();
    std::iter::once(&ballast).chain(events).for_each(|event| context.apply(event));
    let json = serde_json::to_vec(&context.take_checkpoint()?).unwrap();
    Some(serde_json::from_slice(&json).unwrap())
}

#[test]
fn a_context_from_any_checkpoint_gives_the_same_requests_or_knows_that_it_is_stale() {
    let (mut same_count, mut stale_count) = (0, 0);

    for_generated_logs(150, |log| {
        let mut whole = ModelHistory::default();
        let mut after = |event| {
            whole.apply(event);
            histories(&whole.conversation())
        };
        let expected: Vec<_> = log.events.iter().map(&mut after).collect();

        let checkpoints =
            (1..=log.events.len()).step_by(5).filter_map(|length| checkpoint_after(&log.events[..length]));
        for checkpoint in checkpoints.filter(|checkpoint| checkpoint.after_seq() > 0) {
            let (seq, skipped) = (checkpoint.seq, checkpoint.after_seq() as usize);
            let mut context = Context::resume(checkpoint);

            for (event, expected) in log.events.iter().zip(&expected).skip(skipped) {
                context.apply(event);
                if event.seq < seq || (event.seq - seq) % 7 != 0 {
                    continue;
                }
                if context.is_stale() {
                    assert!(context.conversation().is_err(), "at {}, from {seq}", event.seq);
                    stale_count += 1;
                } else {
                    assert_eq!(
                        &histories(&context.conversation().unwrap()),
                        expected,
                        "at {}, from {seq}",
                        event.seq
                    );
                    same_count += 1;
                }
            }
        }
    });
    assert!(same_count > stale_count, "{same_count} contexts were whole, and {stale_count} stale");
}

#[test]
fn a_viewer_may_join_from_any_seq_at_which_no_run_was_open_and_nothing_was_remembered() {
    let mut count = 0;

    for_generated_logs(150, |log| {
        let events = with_unique_random_ids(&log.events);
        let mut history = History::new(SESSION_ID);
        let mut formats: Vec<_> =
            FORMATS.iter().filter(|format| format.may_skip_ended_runs()).map(|format| format.name).collect();

        for event in &events {
            history.apply(event);
            formats.retain(|name| formats_remembering(event).all(|remembering| remembering != *name));

            for name in formats.iter().filter(|_| event.ends_run() && history.is_settled()) {
                let joined = |replay_after| {
                    let mut cursor = Cursor::after(event.seq + 3);
                    cursor.replay_after = replay_after;
                    let frames = follow(name, &events, Watch { cursor, ..Watch::default() });
                    frames.into_iter().map(|frame| frame.data).collect::<Vec<_>>()
                };
                assert_eq!(joined(event.seq), joined(0), "{name} from {}", event.seq);
                count += 1;
            }
        }
    });
    assert!(count > 0);
}
