//! What a model is told of a session, whichever provider it has.

use turnlog_model::{EntryBody, Output, Piece};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::*;

use crate::support::{Log, parts};

/// The conversation, an entry a line. A call reads `id=result`, and a stand-in is `?`.
fn told(log: &Log) -> Vec<String> {
    let pieces = |pieces: &[Piece]| {
        let texts = pieces.iter().map(|piece| match piece {
            Piece::Text(text) => text.as_str(),
            Piece::File(file) => &file.name,
        });
        texts.collect::<Vec<_>>().join("+")
    };
    let output = |output: &Output| match output {
        Output::Reasoning { text, .. } => format!("({text})"),
        Output::Text { text, .. } => text.clone(),
        Output::Call(call) if call.result.is_stand_in => format!("{}=?", call.id),
        Output::Call(call) => format!("{}={}", call.id, pieces(&call.result.pieces)),
    };

    let conversation = log.conversation();
    let entries = conversation.entries.iter().map(|entry| match &entry.body {
        EntryBody::User(content) => format!("user: {}", pieces(content)),
        EntryBody::Note(text) => format!("note: {text}"),
        EntryBody::Assistant(outputs) => outputs.iter().map(output).collect::<Vec<_>>().join(" "),
    });
    let instructions = conversation.instructions.iter().map(|text| format!("system: {text}"));
    instructions
        .chain(conversation.summary.iter().map(|text| format!("summary: {text}")))
        .chain(entries)
        .collect()
}

#[test]
fn after_a_crash_the_finished_call_is_kept_and_the_other_is_closed_once() {
    let mut log = Log::asking("Go");
    log.call("c1", "read", "{}").call("c2", "read", "{}").result("c1", "one").fail_run("crash").ask("Again");

    assert_eq!(told(&log), ["user: Go", "c1=one c2=?", "user: Again"]);
}

#[test]
fn a_cut_between_a_call_and_its_result_keeps_both() {
    let mut log = Log::asking("Go");
    let cut = log.call("c1", "read", "{}").head_seq();
    log.result("c1", "one").say("Done").compact("So far", cut);

    assert_eq!(told(&log), ["summary: So far", "c1=one", "Done"]);
}

#[test]
fn the_latest_summary_replaces_what_it_covers_and_a_marker_cuts_nothing() {
    let mut log = Log::default();
    log.start_run().message(Role::System, "Be brief").message(Role::User, "One").compact("First", 0);
    log.say("Two").compact("Second", 0).say("Three").compact("", 0);

    assert_eq!(told(&log), ["system: Be brief", "summary: Second", "Three"]);
}

#[test]
fn a_cleared_context_starts_afresh_and_no_summary_brings_it_back() {
    let mut log = Log::asking("Old");
    let old = log.compact("Older", 1).call("c1", "read", "{}").head_seq();
    log.clear_context().result("c1", "late").compact("Stale", old).complete_run().ask("New");

    assert_eq!(told(&log), ["user: New"]);
}

#[test]
fn a_sub_agent_shows_only_through_its_result() {
    let mut log = Log::asking("Go");
    log.call("c1", "task", "{}").enter("explorer", "c1").message(Role::User, "Look").result("c1", "inner");
    log.compact("Its own", 0).scope("").result("c1", "found");

    assert_eq!(told(&log), ["user: Go", "c1=found"]);
}

#[test]
fn a_kept_partial_answer_stays_and_a_discarded_one_goes() {
    assert_eq!(told(Log::asking("Hi").stream("Hel").cancel()), ["user: Hi", "Hel"]);
    assert_eq!(told(Log::asking("Hi").stream("Hel").discard()), ["user: Hi"]);
}

#[test]
fn a_turn_canceled_before_any_output_leaves_its_question() {
    assert_eq!(told(Log::asking("Oops").cancel().ask("Hi")), ["user: Oops", "user: Hi"]);
    assert_eq!(told(Log::asking("Oops").stream("").discard().ask("Hi")), ["user: Oops", "user: Hi"]);
    assert_eq!(
        told(Log::asking("Oops").item(ItemKind::Reasoning, vec![parts::signed("Hm")]).cancel()),
        ["user: Oops"]
    );
}

fn fail_as<'a>(log: &'a mut Log, code: &str) -> &'a mut Log {
    let error = Some(Error { code: code.into(), ..Error::default() });
    log.add(Body::RunFailed(Box::new(RunFailed { error, offending_event: None })))
}

/// Begins a turn of the agent-runner.
fn ask_hosted<'a>(log: &'a mut Log, question: &str, assignment: Assignment) -> &'a mut Log {
    let assignment = Some(Box::new(Assignment { hosted: true, ..assignment }));
    let run_id = format!("run-{}", log.head_seq() + 1);
    log.run(&run_id).add(Body::RunStarted(RunStarted { assignment, ..Default::default() }));
    log.message(Role::User, question)
}

#[test]
fn an_outage_leaves_the_question_once_and_none_of_the_broken_answer() {
    let mut log = Log::asking("Go");
    fail_as(log.stream("Goi").fail_item("cut"), "model_unavailable");
    assert_eq!(told(log.clone().ask("Well?")), ["user: Go", "user: Well?"]);

    fail_as(log.ask("Well?"), "worker_timeout").ask("Go").say("Gone").complete_run();
    assert_eq!(told(log.ask("Well?")), ["user: Well?", "user: Go", "Gone", "user: Well?"]);
}

#[test]
fn a_refusal_takes_its_own_question_and_a_second_one_those_that_waited() {
    let mut log = Log::asking("One");
    log.cancel().ask("Two").say("Both").complete_run().ask("Three").cancel();
    fail_as(log.ask("Four"), "model_error");
    assert_eq!(told(log.ask("Five")), ["user: One", "user: Two", "Both", "user: Three", "user: Five"]);

    fail_as(&mut log, "model_error");
    assert_eq!(told(log.ask("Six")), ["user: One", "user: Two", "Both", "user: Six"]);
}

#[test]
fn a_message_that_asks_to_be_forgotten_leaves_the_history_as_it_was() {
    let unanswered = RunOptions { forget_if_unanswered: true, ..Default::default() };
    for options in [unanswered, RunOptions { forget_if_failed: true, ..Default::default() }] {
        let assignment = Assignment { options: Some(options), ..Default::default() };
        let mut log = Log::asking("Go");
        ask_hosted(log.cancel(), "Go", assignment.clone()).cancel();
        fail_as(ask_hosted(&mut log, "Now", assignment), "model_unavailable");

        assert_eq!(told(&log), ["user: Go"]);
    }
}

#[test]
fn a_failed_turn_stays_only_if_a_tool_ran() {
    let mut log = Log::asking("Go");
    log.say("Sure").call("c1", "read", "{}");

    assert_eq!(told(log.clone().fail_run("gone")), [""; 0]);
    assert_eq!(told(log.start_tool("c1").fail_run("gone")), ["user: Go", "Sure c1=?"]);
}

#[test]
fn a_response_that_broke_off_and_was_retried_is_told_once() {
    let mut log = Log::asking("Go");
    log.request_model().item(ItemKind::Reasoning, vec![parts::signed("Hm")]).say("Reading");
    log.open(ItemKind::ToolCall, Role::Unspecified, vec![parts::call("c1", "read", "{}")]).fail_item("cut");
    assert_eq!(told(log.request_model().say("Reading it")), ["user: Go", "Reading it"]);

    assert_eq!(told(Log::asking("Hi").stream("Hel").fail_item("cut").say("Hello")), ["user: Hi", "Hello"]);
}

#[test]
fn a_call_that_was_cut_off_is_left_out_unless_it_was_answered() {
    let mut log = Log::asking("Go");
    log.say("Writing").open(
        ItemKind::ToolCall,
        Role::Unspecified,
        vec![parts::call("c1", "write", r#"{"a":"#)],
    );
    assert_eq!(told(log.clone().cancel()), ["user: Go", "Writing"]);

    let item_id = log.item_id.clone();
    log.add(Body::ItemCompleted(ItemCompleted { item_id, truncated: true, ..Default::default() }));
    assert_eq!(told(log.result("c1", "not run")), ["user: Go", "Writing c1=not run"]);
}

#[test]
fn a_result_goes_to_its_call_wherever_it_is_in_the_log() {
    let mut log = Log::asking("Go");
    log.item(ItemKind::ToolCall, vec![parts::call("c1", "read", "{}"), parts::result("c1", "inline")]);
    log.call("c2", "shot", "{}").call("c3", "ask", "{}").message(Role::User, "Hurry");
    log.item(ItemKind::ToolResult, vec![parts::result("c2", "taken"), parts::image()]);
    log.result("c9", "orphan").complete_run().start_run().result("c3", "later").say("Done");

    assert_eq!(told(&log), ["user: Go", "c1=inline", "c2=taken+shot.png c3=later", "user: Hurry", "Done"]);
}

#[test]
fn calls_that_share_an_id_each_get_their_own_result() {
    let mut log = Log::asking("Go");
    log.call("c", "read", "{}").call("c", "read", "{}").result("c", "one").result("c", "two");
    log.call("c", "read", "{}").cancel().ask("More").call("c", "read", "{}").result("c", "four");

    assert_eq!(told(&log), ["user: Go", "c=one c=two", "c=?", "user: More", "c=four"]);
}

#[test]
fn output_that_was_still_coming_is_marked() {
    let mut log = Log::asking("Go");
    log.call("c1", "shell", "{}").open(
        ItemKind::ToolResult,
        Role::Unspecified,
        vec![parts::result("c1", "50%")],
    );

    assert_eq!(
        told(log.cancel())[1],
        "c1=50%+[The tool had not finished, so this output may be incomplete.]"
    );
}

#[test]
fn errors_and_control_events_stay_out_and_framework_text_is_a_note() {
    let mut log = Log::asking("Go");
    log.request_approval("a1", "").approve("a1").item(ItemKind::Status, vec![parts::text("Planning")]);
    log.message(Role::System, "A file changed").say("Done").note_error("late").complete_run();

    assert_eq!(told(&log), ["user: Go", "note: A file changed", "Done"]);
}

#[test]
fn runs_that_overlap_and_share_a_call_id_each_get_their_own_result() {
    let mut log = Log::asking("Paris");
    let first = log.call("c", "weather", "{}").run_id.clone();
    let second = log.ask("Oslo").call("c", "weather", "{}").run_id.clone();
    let expected = ["user: Paris", "c=30", "user: Oslo", "c=-5"];

    assert_eq!(told(log.clone().run(&first).result("c", "30").run(&second).result("c", "-5")), expected);
    assert_eq!(told(log.result("c", "wait").result("c", "-5").run(&first).result("c", "30")), expected);
}

#[test]
fn a_final_result_replaces_an_interim_one_unless_the_model_has_gone_on() {
    let mut log = Log::asking("Go");
    log.call("c", "build", "{}").result("c", "started");
    assert_eq!(told(log.clone().result("c", "built")), ["user: Go", "c=built"]);

    log.say("Waiting");
    assert_eq!(told(log.clone().result("c", "started")), ["user: Go", "c=started", "Waiting"]);
    let told = told(log.result("c", "built").result("c", "built"));
    assert!(told.len() == 4 && told[1] == "c=started" && told[3].contains("\nbuilt\n"), "{told:?}");
}

#[test]
fn a_failed_turn_stays_if_its_tool_ran_in_a_later_run() {
    let mut log = Log::asking("Delete it");
    log.call("c1", "rm", "{}").fail_run("gone").start_run();

    assert_eq!(told(log.clone().start_tool("c1")), ["user: Delete it", "c1=?"]);
    assert_eq!(told(log.clone().call("c1", "ls", "{}").start_tool("c1")), ["c1=?"]);
    assert_eq!(told(log.result("c1", "deleted").say("Done")), ["user: Delete it", "c1=deleted", "Done"]);
}

#[test]
fn a_call_that_was_not_approved_says_why_and_ends_its_response() {
    let cases = [
        (Decision::Rejected, "The user denied this call."),
        (Decision::Canceled, "The request to approve this call was canceled."),
        (Decision::Expired, "The request to approve this call expired with no answer."),
    ];
    for (decision, cause) in cases {
        let mut log = Log::asking("Go");
        log.call("c1", "rm", "{}").request_approval("a1", "c1").resolve("a1", decision);
        assert_eq!(told(log.clone().result("c1", "its own")), ["user: Go", "c1=its own"]);

        assert_eq!(told(log.say("Fine")), ["user: Go", "c1=?", "Fine"]);
        let pieces = log.conversation().entries[1].calls().next().unwrap().result.pieces.clone();
        assert_eq!(pieces, [Piece::Text(format!("{cause} The tool did not run."))]);
    }
}

#[test]
fn a_result_that_comes_before_its_call_is_its_result_unless_another_follows() {
    let mut log = Log::asking("Go");
    log.result("c1", "early").call("c1", "read", "{}");

    assert_eq!(told(log.clone().say("Done")), ["user: Go", "c1=early", "Done"]);
    assert_eq!(told(log.result("c1", "late")), ["user: Go", "c1=late"]);
}

#[test]
fn what_arrives_while_a_summary_is_written_stays() {
    let mut log = Log::asking("Old");
    log.say("Older").complete_run().start_run().add(Body::CompactionStarted(CompactionStarted::default()));
    log.message(Role::User, "New").compact("So far", 0).say("Newer");

    assert_eq!(told(&log), ["summary: So far", "user: New", "Newer"]);
}

#[test]
fn the_system_prompt_after_a_dropped_first_turn_is_still_the_system_prompt() {
    let mut prompted = Log::default();
    prompted.start_run().message(Role::System, "Be brief").message(Role::User, "Bad");

    for mut log in [Log::asking("Bad"), prompted] {
        log.fail_run("refused").start_run().message(Role::System, "Be brief").message(Role::User, "Good");
        assert_eq!(told(&log), ["system: Be brief", "user: Good"]);
        assert_eq!(told(log.compact("So far", 0)), ["system: Be brief", "summary: So far"]);
    }
}
