//! What a bridge makes of opencode's bus, and of its history where the bus was missed.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Role};
use turnlog_sources::{OpencodeFollower, OpencodeSnapshot, Output};

use crate::harness::{events, list, recording, text, truth};

/// A follower of the session in this history, which expects each message that a person wrote.
fn follower(history: &Value) -> OpencodeFollower {
    let mut follower = OpencodeFollower::new(text(&history[0]["info"]["sessionID"]));
    for entry in list(history) {
        let is_words = |part: &Value| part["type"] == "text" && part["synthetic"] != true;
        if entry["info"]["role"] == "user" && list(&entry["parts"]).iter().any(is_words) {
            follower.expect(text(&entry["info"]["id"]));
        }
    }
    follower
}

fn snapshot<'a>(histories: impl IntoIterator<Item = &'a Value>) -> OpencodeSnapshot {
    let keyed = |history: &Value| (text(&history[0]["info"]["sessionID"]).to_owned(), history.to_string());
    OpencodeSnapshot { histories: histories.into_iter().map(keyed).collect(), ..Default::default() }
}

fn follow(follower: &mut OpencodeFollower, name: &str) -> Vec<Output> {
    let bus = recording(&format!("opencode/{name}.sse"));
    bus.lines().filter_map(|line| line.strip_prefix("data: ")).flat_map(|data| follower.read(data)).collect()
}

/// The events that opencode's history has a trace of, by id.
fn stored(outputs: &[Output]) -> BTreeMap<&str, &Option<Body>> {
    let is_stored = |event: &&Event| {
        use Body::{ErrorNoted, ItemUpdated, SessionUpdated, ToolStarting};
        !matches!(event.body, Some(ItemUpdated(_) | ToolStarting(_) | SessionUpdated(_) | ErrorNoted(_)))
    };
    events(outputs)
        .into_iter()
        .filter(is_stored)
        .map(|event| (event.event_id.as_str(), &event.body))
        .collect()
}

#[test]
fn the_history_gives_the_events_that_the_bus_gave_with_one_ending_and_no_prompt() {
    let child = truth("opencode/subagent.child.truth.json");
    let names =
        "text tool reasoning abort error-400 retry-midstream queued-prompt compaction subagent interleaved";

    for name in names.split(' ') {
        let history = truth(&format!("opencode/{name}.truth.json"));
        let live = follow(&mut follower(&history), name);
        let restored = follower(&history).restore(&snapshot([&history, &child])).unwrap();
        assert_eq!(stored(&restored), stored(&live), "{name}");

        let is_prompt = |event: &&Event| {
            event.scope_id.is_empty()
                && matches!(&event.body, Some(Body::ItemStarted(item)) if item.role() == Role::User)
        };
        assert_eq!(events(&live).into_iter().find(is_prompt), None, "{name}");
        let ending = events(&live).iter().position(|event| event.ends_run());
        assert_eq!(ending, Some(live.len() - 1), "{name}");
    }
}

#[test]
fn a_text_that_streams_across_a_gap_gets_no_deltas_and_ends_whole() {
    let history = truth("opencode/late-join.midstream.json");
    let mut midstream = snapshot([&history]);
    midstream.busy.extend(midstream.histories.keys().cloned());
    let mut follower = follower(&history);
    follower.restore(&midstream).unwrap();

    // The bus opens before the snapshot is taken, so it may repeat any of what that holds.
    let outputs = follow(&mut follower, "late-join");
    let texts: Vec<&str> =
        events(&outputs).iter().flat_map(|event| event.parts()).map(|part| part.payload()).collect();
    assert_eq!(texts, [text(&truth("opencode/late-join.truth.json")[1]["parts"][1]["text"])]);
    assert!(events(&outputs).last().unwrap().ends_run());
}

#[test]
fn a_request_that_an_aborted_turn_left_behind_is_not_asked_again() {
    let history = truth("opencode/late-join.midstream.json");
    let step = &history[1]["info"];
    let request = |id: &str, message_id: &str| {
        let tool = json!({"messageID": message_id, "callID": "c"});
        json!({"id": id, "sessionID": step["sessionID"], "tool": tool})
    };
    let requests =
        vec![json!([request("old", "msg_aborted"), request("new", text(&step["id"]))]).to_string()];

    let outputs = follower(&history).restore(&OpencodeSnapshot { requests, ..snapshot([&history]) }).unwrap();
    let ids = events(&outputs).into_iter().map(|event| event.event_id.as_str());
    assert_eq!(ids.filter(|id| id.ends_with(":request")).collect::<Vec<_>>(), ["new:request"]);
}
