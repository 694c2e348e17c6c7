//! What holds for every log.

use std::collections::BTreeMap;

use prost::Message as _;
use turnlog_history::{Changes, History, is_discardable};
use turnlog_model::providers::{anthropic, openai_chat, openai_responses};
use turnlog_model::{Conversation, ModelHistory};
use turnlog_proto::internal::HistoryCheckpoint;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, Message, MessageKind, MessageStatus, Role, SessionStatus};
use turnlog_scripted_model::checkers;

use crate::support::{Log, OPAQUE, PROVIDERS, SESSION_ID, export, for_generated_logs, values};

fn assert_valid(provider: &str, request: &str) {
    assert_eq!(checkers::check(provider, &values(request)[0]), Ok(()), "{provider}: {request}");
}

fn requests(conversation: &Conversation) -> [(&'static str, String); 3] {
    [
        ("openai-chat", serde_json::to_string(&openai_chat::messages(conversation)).unwrap()),
        ("openai-responses", serde_json::to_string(&openai_responses::input(conversation)).unwrap()),
        ("anthropic", serde_json::to_string(&anthropic::history(conversation)).unwrap()),
    ]
}

#[test]
fn a_log_cut_anywhere_gives_each_provider_a_valid_request_with_nothing_foreign_in_it() {
    for_generated_logs(200, |log| {
        let mut history = ModelHistory::default();

        for event in &log.events {
            history.apply(event);
            for (provider, request) in requests(&history.conversation()) {
                assert_valid(provider, &request);

                let rest = request.replace(&format!("{OPAQUE}-{provider}"), "");
                for foreign in [OPAQUE, "INNER", "FAULT"] {
                    assert!(!rest.contains(foreign), "{foreign} at seq {}: {request}", event.seq);
                }
            }
        }
        for (provider, request) in requests(&history.conversation()) {
            assert_eq!(request + "\n", log.export(provider));
        }
    });
}

/// What the latest summary that keeps the last `keep` entries is to replace, and the seq that it covers.
fn latest_cut(conversation: &Conversation, keep: usize) -> Option<(Conversation, u64)> {
    let covers_seq = conversation.cuts(keep).pop()?;
    let mut older = conversation.clone();
    older.entries.retain(|entry| entry.last_seq <= covers_seq);
    Some((older, covers_seq))
}

#[test]
fn a_reshaped_conversation_is_still_valid() {
    for_generated_logs(200, |log| {
        let mut conversation = log.conversation();
        let older = latest_cut(&conversation, 2).map(|(older, _)| older);

        conversation.elide_results(40, 0);
        conversation.elide_files(50, 1);
        conversation.elide_reasoning(60);
        let mut as_text = conversation.clone();
        as_text.write_calls_as_text();
        assert_eq!(as_text.entries.iter().flat_map(|entry| entry.calls()).count(), 0);

        for reshaped in [conversation, as_text].into_iter().chain(older) {
            requests(&reshaped).iter().for_each(|(provider, request)| assert_valid(provider, request));
        }
    });
}

#[test]
fn a_compaction_at_a_cut_replaces_just_the_older_entries() {
    let mut cut_count = 0;
    for_generated_logs(200, |log| {
        let before = log.conversation();
        let is_over = matches!(log.events.last().unwrap().body, Some(Body::SessionEnded(_)));

        for keep in (0..4).filter(|_| !is_over) {
            let Some((older, covers_seq)) = latest_cut(&before, keep) else { continue };
            let mut log = log.clone();
            log.start_run().compact("the summary", covers_seq);
            let after = log.conversation();

            assert_eq!(after.summary.as_deref(), Some("the summary"));
            assert!(after.entries.len() >= keep);
            assert_eq!([older.entries, after.entries].concat(), before.entries);
            cut_count += 1;
        }
    });
    assert!(cut_count > 0);
}

/// The log up to the end of each run that completed with nothing summarized, cleared or retried in it.
fn whole_turns(log: &Log) -> impl Iterator<Item = &[Event]> {
    let loses_content = |event: &Event| {
        matches!(
            event.body,
            Some(Body::CompactionCompleted(_) | Body::ContextCleared(_) | Body::ItemFailed(_))
        )
    };
    let ends = log.events.iter().filter(|event| matches!(event.body, Some(Body::RunCompleted(_))));

    ends.filter_map(move |end| {
        let events = &log.events[..end.seq as usize];
        let mut during = events.iter().skip_while(|event| event.run_id != end.run_id);
        (!during.any(loses_content)).then_some(events)
    })
}

/// What the generator put in a message that is found nowhere else: its word, and its call's id.
fn marks(message: &Message) -> impl Iterator<Item = String> {
    let is_speech = message.kind() == MessageKind::Message && message.role() != Role::System;

    message.parts.iter().filter_map(move |part| match &part.content {
        Some(Content::Text(text)) if is_speech => {
            text.split_inclusive('.').next().filter(|word| word.starts_with("word")).map(String::from)
        }
        Some(Content::ToolCall(call)) if call.call_id == format!("call_{}", message.seq - 1) => {
            (!call.name.is_empty() && !message.truncated).then(|| format!("{:?}", call.call_id))
        }
        _ => None,
    })
}

#[test]
fn all_views_of_a_turn_that_ended_well_have_its_words_and_calls() {
    let mut mark_count = 0;
    for_generated_logs(200, |log| {
        let history = log.history();

        for events in whole_turns(log) {
            let run_id = &events.last().unwrap().run_id;
            let own =
                history.messages().filter(|message| message.run_id == *run_id && message.scope_id.is_empty());
            let marks: Vec<String> = own.flat_map(marks).collect();
            mark_count += marks.len();

            for format in PROVIDERS.into_iter().chain(["messages", "markdown"]) {
                let export = export(format, events);
                // People are shown a call's name, and not its id.
                for mark in marks.iter().filter(|mark| format != "markdown" || mark.starts_with("word")) {
                    assert!(export.contains(mark), "{mark} is missing from {format}: {export}");
                }
            }
        }
    });
    assert!(mark_count > 0);
}

/// Applies changes as a read model does.
fn store(rows: &mut BTreeMap<u64, Message>, changes: Changes) {
    rows.extend(changes.upserted.into_iter().map(|message| (message.seq, message)));
    rows.retain(|seq, message| {
        !(changes.removed.contains(seq)
            || (changes.discarded_runs.contains(&message.run_id) && is_discardable(message)))
    });
}

#[test]
fn checkpoints_at_any_events_give_the_same_history_as_one_fold() {
    for_generated_logs(100, |log| {
        for batch_size in [1, 2, 3, 7, 30] {
            let mut whole = History::new(SESSION_ID);
            let mut checkpoint = whole.checkpoint().encode_to_vec();
            let mut rows = BTreeMap::new();

            for batch in log.events.chunks(batch_size) {
                let mut resumed = History::resume(HistoryCheckpoint::decode(&*checkpoint).unwrap());
                for event in batch {
                    resumed.apply(event);
                    whole.apply(event);
                }
                store(&mut rows, resumed.take_changes());
                checkpoint = resumed.checkpoint().encode_to_vec();

                assert_eq!(rows.values().collect::<Vec<_>>(), whole.messages().collect::<Vec<_>>());
                assert_eq!(resumed.checkpoint(), whole.checkpoint());
                assert!(resumed.messages().eq(&whole.checkpoint().messages));
            }
        }
    });
}

#[test]
fn nothing_stays_open_in_a_run_that_has_ended() {
    for_generated_logs(200, |log| {
        let ended: Vec<&String> =
            log.events.iter().filter(|event| event.ends_run()).map(|event| &event.run_id).collect();
        let history = log.history();

        for message in history.messages().filter(|message| ended.contains(&&message.run_id)) {
            assert_ne!(message.status(), MessageStatus::Open, "{message:?}");
        }
        assert!(history.checkpoint().messages.iter().all(|message| !ended.contains(&&message.run_id)));
    });
}

#[test]
fn a_session_shows_as_waiting_just_when_the_rules_would_take_an_answer() {
    for_generated_logs(200, |log| {
        assert_eq!(log.history().session().status() == SessionStatus::Waiting, log.awaits_answer());
    });
}

/// Imports a log whose producer gave no times, with a pause after the first `pause_after` events.
fn import(source: &Log, pause_after: usize) -> Log {
    let mut log = Log::default();
    let is_of_import =
        |event: &&Event| matches!(&event.body, Some(Body::RunInterrupted(body)) if body.input_ended);

    for (index, event) in source.events.iter().filter(|event| !is_of_import(event)).enumerate() {
        if index == pause_after {
            log.end_input();
        }
        log.try_append(Event { event_id: format!("imported-{index}"), time: None, ..event.clone() }).unwrap();
    }
    log.end_input();
    log
}

#[test]
fn an_import_in_two_goes_exports_the_same_bytes_as_one() {
    let mut resumed_count = 0;
    for_generated_logs(40, |source| {
        // The end of a session cancels only the runs that are running, so a pause before it would show.
        if matches!(source.events.last().unwrap().body, Some(Body::SessionEnded(_))) {
            return;
        }
        let exports = |log: &Log| ["messages", "markdown"].map(|format| log.export(format));
        let one_go = import(source, usize::MAX);
        let expected = exports(&one_go);

        for pause_after in (1..source.events.len()).step_by(5) {
            let two_goes = import(source, pause_after);
            assert_eq!(exports(&two_goes), expected, "a pause after {pause_after}");
            resumed_count += usize::from(two_goes.head_seq() > one_go.head_seq());
        }
    });
    assert!(resumed_count > 0);
}
