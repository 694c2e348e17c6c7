use serde_json::{Value, json};

use super::*;

/// The transcript of one run's events, less the first `skipped`.
fn shown_after(skipped: u64, events: impl IntoIterator<Item = Value>) -> String {
    let mut transcript = Printer::default();
    let mut text = String::new();

    for (seq, event) in (1..).zip(events) {
        let event = Event { seq, run_id: "r".into(), ..serde_json::from_value(event).unwrap() };
        if seq <= skipped {
            transcript.skip(&event);
        } else {
            text += &transcript.show(&event);
        }
    }
    text + transcript.end_line()
}

fn start(item_id: &str) -> Value {
    json!({"itemStarted": {"itemId": item_id, "kind": "ITEM_KIND_MESSAGE"}})
}

fn delta(item_id: &str, text: &str) -> Value {
    json!({"itemUpdated": {"itemId": item_id, "append": {"text": text}}})
}

fn complete(item_id: &str, text: &str) -> Value {
    json!({"itemCompleted": {"itemId": item_id, "snapshot": {"parts": [{"partId": "whole", "text": text}]}}})
}

#[test]
fn a_snapshot_neither_doubles_nor_loses_text() {
    let ending_with =
        |text| shown_after(0, [start("a"), delta("a", "It is "), delta("a", "41"), complete("a", text)]);

    assert_eq!(ending_with("It is 41"), "assistant  It is 41\n");
    assert_eq!(ending_with("It is 41 km"), "assistant  It is 41 km\n");
    assert_eq!(ending_with("It is 42 km"), "assistant  It is 41\n           (corrected) … 42 km\n");
    assert_eq!(ending_with(""), "assistant  It is 41\n           (withdrawn)\n");
}

#[test]
fn a_call_that_is_taken_out_of_the_words_is_no_correction() {
    let ending_with =
        |text| shown_after(0, [start("a"), delta("a", "So. ```tool {}``` Wait."), complete("a", text)]);

    for words in ["", "So.", "So.\n\nWait."] {
        assert_eq!(ending_with(words), "assistant  So. ```tool {}``` Wait.\n");
    }
    assert!(ending_with("No.").ends_with("(corrected) No.\n"));
}

#[test]
fn a_cursor_in_mid_item_shows_the_rest_under_its_label() {
    let events = [start("a"), delta("a", "one "), delta("a", "two"), complete("a", "one two")];
    assert_eq!(shown_after(2, events), "assistant  two\n");
}

#[test]
fn items_that_interleave_each_take_up_their_own_label() {
    let in_scope = |mut event: Value| {
        event["scopeId"] = "s".into();
        event
    };
    let events = [
        start("a"),
        delta("a", "one\n\nline"),
        in_scope(json!({"scopeStarted": {"name": "scout"}})),
        in_scope(start("a")),
        in_scope(delta("a", "inner")),
        delta("a", " two"),
    ];

    let expected = "\
assistant  one

           line
sub-agent  [scout] started
assistant  [scout] inner
assistant  two
";
    assert_eq!(shown_after(0, events), expected);
}

#[test]
fn a_cancel_shows_the_call_that_it_left_open() {
    let call = json!({"toolCall": {"name": "bash", "arguments": "{\"command\":\n\"ma"}});
    let events = [
        json!({"itemStarted": {"itemId": "c", "kind": "ITEM_KIND_TOOL_CALL", "parts": [call]}}),
        json!({"runCanceled": {"reason": "too slow"}}),
    ];

    let expected = "     call  bash {\"command\": \"ma (interrupted)\n      run  canceled: too slow\n\n";
    assert_eq!(shown_after(0, events), expected);
}

#[test]
fn a_control_sequence_goes_whole_wherever_deltas_and_snapshots_cut_it() {
    let text = "a\x1b[1;31mb\x1b]0;title\x07c\x1b]8;;x\x1b\\d\u{9b}2Je\x1b(Bf\x1b]never ends\ng\x1b]nor this";
    let expected = "assistant  abcdefnever ends\n           gnor this\n";
    let snapshot = |text| json!({"itemSnapshotReplaced": {"itemId": "a", "parts": [{"text": text}]}});

    for (at, _) in text.char_indices() {
        let (head, tail) = text.split_at(at);
        for middle in [
            vec![delta("a", head), delta("a", tail)],
            vec![snapshot(head), delta("a", tail)],
            vec![delta("a", head)],
        ] {
            let events = [vec![start("a")], middle, vec![complete("a", text)]].concat();
            assert_eq!(shown_after(0, events), expected, "cut at {at}");
        }
    }

    let one_by_one = text.chars().map(|character| delta("a", &character.to_string()));
    let events = [start("a")].into_iter().chain(one_by_one).chain([json!({"runCanceled": {}})]);
    assert_eq!(shown_after(0, events), format!("{expected}      run  canceled\n\n"));
}
