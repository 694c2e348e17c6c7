//! Live streams from any cursor.

use turnlog_core::Reason;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Role};
use turnlog_views::live::{Cursor, Feed, Watch};
use turnlog_views::{FORMATS, format};

use crate::clients::{FRONT_ENDS, Shown, after, client, follow, live, parsed, read};
use crate::support::{Log, SESSION_ID, for_generated_logs, parts, sample, values};

/// The log with its open runs canceled, so that none still waits for the stage.
pub fn ended(log: &Log) -> Vec<Event> {
    let mut log = log.clone();
    let starts = log.events.iter().filter(|event| matches!(event.body, Some(Body::RunStarted(_))));

    for run_id in starts.map(|event| event.run_id.clone()).collect::<Vec<_>>() {
        let cancel = log.scope("").event(Body::RunCanceled(Default::default()));
        if !log.events.iter().any(|event| event.run_id == run_id && event.ends_run()) {
            log.events.push(Event { run_id, seq: log.events.len() as u64 + 1, ..cancel });
        }
    }
    log.events
}

/// The generator repeats an id that looks random, which a resumed stream takes to be unique to its run.
pub fn with_unique_random_ids(events: &[Event]) -> Vec<Event> {
    let marked = |event: &Event| {
        let json =
            serde_json::to_string(event).unwrap().replace("call_0123", &format!("{}_0123", event.run_id));
        serde_json::from_str(&json).unwrap()
    };
    events.iter().map(marked).collect()
}

#[test]
fn any_log_streams_to_a_front_end_as_history_has_it() {
    for_generated_logs(100, |log| {
        let events = ended(log);
        let watch = Watch { knows_reset_step: true, ..Watch::default() };
        assert_eq!(read("ai-sdk", &parsed(&follow("ai-sdk", &events, watch))), Shown::of_history(&events));

        for name in FRONT_ENDS {
            assert_eq!(read(name, &live(name, &events)), Shown::of_history(&events), "{name}");
        }
    });
}

#[test]
fn an_export_cut_anywhere_has_the_text_and_endings_of_history() {
    for_generated_logs(4, |log| {
        for events in (0..=log.events.len()).map(|length| &log.events[..length]) {
            let expected = Shown::of_history(events);
            for name in FRONT_ENDS {
                let shown = read(name, &values(&crate::support::export(name, events)));
                assert_eq!((&shown.texts, &shown.endings), (&expected.texts, &expected.endings), "{name}");
            }
        }
    });
}

#[test]
fn a_front_end_that_resumes_at_any_frame_ends_as_one_that_never_dropped() {
    for_generated_logs(3, |log| {
        let events = with_unique_random_ids(&ended(log));
        for name in FRONT_ENDS {
            let frames = follow(name, &events, Watch::default());
            let (whole, expected) = (parsed(&frames), Shown::of_history(&events));

            for (cut, frame) in frames.iter().enumerate() {
                let rest = parsed(&follow(name, &events, after(name, frame)));
                let mut resumed = client(name);
                whole[..=cut].iter().for_each(|frame| resumed.read(frame));
                resumed.connect();
                rest.iter().for_each(|frame| resumed.read(frame));
                assert_eq!(resumed.shown(), expected, "{name} after frame {cut}");

                // One that joins here, with nothing, must find nothing to refuse.
                read(name, &rest);
            }
        }
    });
}

#[test]
fn a_reader_that_continues_gets_exactly_the_frames_that_it_lacks() {
    let check = |log: &Log| {
        let events = with_unique_random_ids(&log.events);
        for name in FORMATS.iter().filter(|format| format.live).map(|format| format.name) {
            let frames = follow(name, &events, Watch::default());
            for (cut, frame) in frames.iter().enumerate().step_by(11) {
                let rest = follow(name, &events, Watch { continues: true, ..after(name, frame) });
                assert_eq!(rest, frames[cut + 1..], "{name} after frame {cut}");
            }
        }
    };
    check(&sample());
    for_generated_logs(3, check);
}

#[test]
fn a_resume_replays_from_the_earliest_run_that_was_open() {
    let mut log = Log::asking("One?");
    log.say("One.").complete_run();
    let quiet_seq = log.head_seq();
    log.ask("Two?").stream("Tw");
    let slow = log.run_id.clone();
    log.ask("Three?").say("Three.").complete_run();
    log.run_id = slow;
    log.cancel();

    for name in ["ag-ui", "ai-sdk", "ksadk-v1", "ksadk-studio", "ksadk-actions"] {
        let last = follow(name, &log.events, Watch::default()).pop().unwrap();
        assert_eq!(
            Feed::new(format(name).unwrap(), SESSION_ID, after(name, &last)).replay_after(),
            quiet_seq
        );
    }
}

#[test]
fn a_stream_of_one_run_leaves_out_the_others_and_is_over_at_its_end() {
    let mut log = Log::asking("Slow?");
    log.stream("Sl").ask("Quick?").message(Role::Assistant, "Qu").stream("i").append(parts::text("ck"));
    log.close().complete_run();
    let watch = Watch { run_id: Some(log.run_id.clone()), ..Watch::default() };

    for name in FRONT_ENDS {
        let mut feed = Feed::new(format(name).unwrap(), SESSION_ID, watch.clone());
        let mut frames = Vec::new();
        for event in &log.events {
            assert!(!feed.is_over());
            frames.extend(feed.push(event));
        }

        assert!(feed.is_over());
        assert_eq!(read(name, &parsed(&frames)).texts, ["Qu", "ick"]);
    }
}

#[test]
fn an_id_is_refused_unless_a_stream_of_that_format_gave_it() {
    let id = follow("ag-ui", &sample().events, Watch::default()).remove(0).id.unwrap();

    for id in [&id, "", "7", "1.ai-sdk.2.0", "1.ai-sdk.2.0.2", "1.ai-sdk.-2.0.0", "2.ai-sdk.2.0.0"] {
        assert_eq!(Cursor::from_id(format("ai-sdk").unwrap(), id).unwrap_err().reason, Reason::InvalidCursor);
    }
}
