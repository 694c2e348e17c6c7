//! What a reader finds in history, however a run goes.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::*;

use crate::support::{Log, parts, sample};

/// Each message as its role, kind, status and text.
fn outline(log: &Log) -> Vec<String> {
    let line = |message: &Message| {
        let error = message.error.iter().map(|error| error.message.as_str());
        let texts: Vec<&str> = message.parts.iter().map(Part::payload).chain(error).collect();
        let line =
            format!("{:?} {:?} {:?} {}", message.role(), message.kind(), message.status(), texts.join("|"));
        line.trim_end().to_owned()
    };
    log.history().messages().map(line).collect()
}

/// The outline after the first message, which is the question.
fn answer(log: &Log) -> Vec<String> {
    outline(log).split_off(1)
}

#[test]
fn deltas_are_folded_and_a_snapshot_wins_over_them() {
    let mut log = Log::asking("Hi");
    log.stream("Hel").append(parts::text("lo"));
    assert_eq!(outline(&log), ["User Message Completed Hi", "Assistant Message Open Hello"]);

    log.close_as(vec![parts::text("Hello!")]);
    assert_eq!(answer(&log), ["Assistant Message Completed Hello!"]);
}

#[test]
fn a_canceled_answer_stays_and_is_marked_interrupted() {
    assert_eq!(answer(Log::asking("Hi").stream("Hel").cancel()), ["Assistant Message Interrupted Hel"]);
}

#[test]
fn a_discard_hides_the_answer_and_keeps_the_question_and_finished_calls() {
    let mut log = Log::asking("Hi");
    log.item(ItemKind::Reasoning, vec![parts::text("Hm")])
        .say("Looking")
        .call("c1", "read", "{}")
        .result("c1", "one");
    log.item(ItemKind::Message, vec![parts::text("And"), parts::call("c2", "read", "[]")]);
    log.open(ItemKind::ToolCall, Role::Unspecified, vec![parts::call("c3", "read", "{")]);
    log.open(ItemKind::Message, Role::User, vec![parts::text("Wait")]).stream("Hel").discard();

    let expected = [
        "User Message Completed Hi",
        "Assistant ToolCall Completed {}",
        "Tool ToolResult Completed one",
        "Assistant Message Completed []",
        "User Message Interrupted Wait",
    ];
    assert_eq!(outline(&log), expected);
}

#[test]
fn a_failure_keeps_the_content_and_shows_as_an_error() {
    let expected = ["Assistant Message Failed Hel", "System Error Completed gone"];
    assert_eq!(answer(Log::asking("Hi").stream("Hel").fail_run("gone")), expected);
}

#[test]
fn a_noted_error_shows_only_until_the_agent_goes_on() {
    let mut log = Log::asking("Hi");
    log.note_error("busy").message(Role::User, "Well?").stream("");
    assert_eq!(answer(&log)[0], "System Error Completed busy");

    log.append(parts::text("Hello"));
    assert_eq!(answer(&log), ["User Message Completed Well?", "Assistant Message Open Hello"]);
}

#[test]
fn closing_an_item_with_what_it_had_does_not_hide_a_noted_error() {
    let mut log = Log::asking("Hi");
    log.stream("Hel").note_error("cut").close_as(vec![parts::text("Hel")]).complete_run();

    assert_eq!(answer(&log), ["Assistant Message Completed Hel", "System Error Completed cut"]);
}

#[test]
fn another_runs_content_does_not_hide_a_noted_error() {
    assert_eq!(
        answer(Log::asking("Hi").note_error("busy").ask("Again").say("Yes"))[0],
        "System Error Completed busy"
    );
}

#[test]
fn an_error_that_is_noted_and_then_fails_the_run_shows_once() {
    let expected = ["System Error Completed slow", "System Error Completed gone"];
    assert_eq!(answer(Log::asking("Hi").note_error("slow").note_error("gone").fail_run("gone")), expected);
}

#[test]
fn items_are_interrupted_with_their_run_and_open_again_when_it_resumes() {
    let mut log = Log::asking("Hi");
    log.stream("Hel").add(Body::RunInterrupted(RunInterrupted::default()));
    assert_eq!(answer(&log), ["Assistant Message Interrupted Hel"]);

    log.add(Body::RunProgress(RunProgress::default()));
    assert_eq!(answer(&log), ["Assistant Message Open Hel"]);
}

#[test]
fn approvals_sub_agents_compactions_and_clears_are_entries() {
    let mut log = Log::asking("Hi");
    log.request_approval("a1", "").approve("a1").request_approval("a2", "").enter("explorer", "").scope("");
    log.add(Body::CompactionStarted(CompactionStarted::default()))
        .compact("So far", 0)
        .complete_run()
        .clear_context();

    let expected = [
        "System Interaction Completed",
        "System Interaction Interrupted",
        "System SubAgent Completed",
        "System Compaction Completed",
        "System ContextCleared Completed",
    ];
    assert_eq!(answer(&log), expected);
}

#[test]
fn the_status_follows_the_runs() {
    let status = |log: &Log| {
        let session = log.history().session();
        (session.status(), session.last_run_status())
    };

    let mut log = Log::asking("Hi");
    assert_eq!(status(&log), (SessionStatus::Busy, RunStatus::Running));
    assert_eq!(status(log.request_approval("a1", "")), (SessionStatus::Waiting, RunStatus::Running));
    assert_eq!(status(log.end_input()), (SessionStatus::Idle, RunStatus::Interrupted));
    assert_eq!(status(log.approve("a1")), (SessionStatus::Busy, RunStatus::Running));
    assert_eq!(status(log.ask("Also").complete_run()), (SessionStatus::Busy, RunStatus::Completed));

    log.add(Body::SessionEnded(SessionEnded::default()));
    assert_eq!(status(&log), (SessionStatus::Ended, RunStatus::Completed));
}

#[test]
fn a_request_that_its_sub_agent_leaves_unanswered_is_interrupted_and_keeps_nobody_waiting() {
    let mut log = Log::asking("Hi");
    log.enter("explorer", "").request_approval("a1", "").add(Body::ScopeEnded(ScopeEnded::default()));

    assert_eq!(answer(&log), ["System SubAgent Completed", "System Interaction Interrupted"]);
    assert_eq!(log.history().session().status(), SessionStatus::Busy);
}

#[test]
fn the_summary_describes_the_session_and_a_delta_moves_only_its_head() {
    let mut log = sample();
    let before = log.start_run().stream("a").history().session();
    assert_eq!((&*before.title, &*before.agent, &*before.framework), ("Fix the build", "helper", "sample"));
    assert_eq!((before.run_count, before.usage.unwrap().total_tokens()), (7, 109));
    assert_eq!(before.create_time, log.events[0].commit_time);

    log.append(parts::text("b"));
    assert_eq!(log.history().session(), Session { head_seq: log.head_seq(), ..before });
}

#[test]
fn a_drained_history_holds_only_what_is_open() {
    let mut history = sample().ask("More").stream("Hel").history();
    let message_count = history.messages().count();

    assert_eq!(history.take_changes().upserted.len(), message_count);
    assert_eq!(history.messages().map(|message| message.parts[0].payload()).collect::<Vec<_>>(), ["Hel"]);
    assert_eq!(history.take_changes(), Default::default());
}

#[test]
fn an_item_that_fails_after_the_input_ended_does_not_resume_its_run() {
    let mut log = Log::asking("Go");
    log.stream("Hel").end_input().fail_item("cut");

    assert_eq!(log.history().session().last_run_status(), RunStatus::Interrupted);
}
