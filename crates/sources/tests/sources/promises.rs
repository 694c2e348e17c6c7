//! What every adapter promises, tried on every recording.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::harness::{Backend, events, read, read_pieces, recording, recordings};

/// The recordings of agents, which break no rule.
fn inputs() -> Vec<String> {
    let kinds = [
        ("opencode", ".sse"),
        ("opencode", ".jsonl"),
        ("opencode", ".export.json"),
        ("claude-code", ".jsonl"),
        ("codex", ".jsonl"),
        ("ag-ui", ".sse"),
    ];
    let paths =
        kinds.map(|(source, suffix)| recordings(source, suffix).into_iter().map(move |name| name + suffix));
    paths.into_iter().flatten().collect()
}

/// Where each line that is not blank ends.
fn line_ends(input: &str) -> impl Iterator<Item = usize> {
    input.match_indices('\n').map(|(index, _)| index + 1).filter(|end| !input[..*end].ends_with("\n\n"))
}

#[test]
fn importing_again_adds_nothing() {
    for path in inputs() {
        let input = recording(&path);
        assert_eq!(
            Backend::of(&[&input, &input]).event_count(),
            Backend::of(&[&input]).event_count(),
            "{path}"
        );
    }
}

#[test]
fn any_prefix_and_then_the_whole_gives_the_same_history() {
    for path in inputs() {
        let input = recording(&path);
        let (whole, outputs) = (Backend::of(&[&input]), read(&input).unwrap());
        let mut event_count = 0;

        for prefix in line_ends(&input).map(|end| &input[..end]) {
            let early = read(prefix).unwrap_or_default();
            assert!(events(&outputs).starts_with(&events(&early)), "{path}, {} bytes", prefix.len());

            if events(&early).len() > event_count {
                event_count = events(&early).len();
                let mut backend = Backend::default();
                backend.import(prefix);

                assert_eq!(backend.import(&input), [""; 0], "{path}, {} bytes", prefix.len());
                assert_eq!(backend.summary(), whole.summary(), "{path}, {} bytes", prefix.len());
            }
        }
    }
}

/// What a capture that began late has not seen can only be refused, since its run has ended.
#[test]
fn a_late_capture_of_the_bus_neither_conflicts_with_the_whole_nor_changes_an_outcome() {
    for name in recordings("opencode", ".sse") {
        let input = recording(&format!("{name}.sse"));
        let whole = Backend::of(&[&input]);
        let mut tried = BTreeSet::new();

        for late in line_ends(&input).map(|end| &input[end..]).filter(|late| !late.trim().is_empty()) {
            // Most lines give no event, and a capture that begins at one of them is like the next.
            let outputs = read(late).unwrap();
            let event_ids: Vec<_> = events(&outputs).iter().map(|event| event.event_id.clone()).collect();
            if !tried.insert(event_ids) {
                continue;
            }
            let late_and_cut = &late[..line_ends(late).find(|end| *end > late.len() / 2).unwrap()];

            for order in [[late, &input], [&input, late], [late_and_cut, &input]] {
                let mut backend = Backend::default();
                let mut reasons = order.map(|capture| backend.import(capture)).concat();
                // A piece from the middle of a turn can name both speakers and hold no whole message.
                reasons
                    .retain(|reason| reason != "run_already_terminal" && !reason.ends_with("unknown_source"));
                assert_eq!(reasons, [""; 0], "{name}, the last {} bytes", late.len());

                for (session_id, session) in &whole.sessions {
                    assert_eq!(backend.sessions[session_id].outcomes(), session.outcomes(), "{name}");
                }
            }
        }
    }
}

#[test]
fn every_session_begins_with_its_framework() {
    for path in inputs() {
        for session in Backend::of(&[&recording(&path)]).sessions.values() {
            assert!(
                path.starts_with(&format!("{}/", session.log[0].source.as_ref().unwrap().framework)),
                "{path}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn how_the_bytes_are_cut_changes_nothing(path in select(inputs()), size in 1..300_usize) {
        let input = recording(&path);
        prop_assert_eq!(read_pieces(input.as_bytes().chunks(size)).unwrap().1, read(&input).unwrap());
    }

    #[test]
    fn lost_and_repeated_lines_break_no_rule(path in select(inputs()), edits in any::<[(Index, Index); 4]>()) {
        let input = recording(&path);
        prop_assume!(!path.ends_with(".json"));

        let mut lines: Vec<_> = input.lines().filter(|line| !line.is_empty()).collect();
        for (lost, repeated) in edits {
            let repeated = repeated.index(lines.len());
            lines.insert(repeated, lines[repeated]);
            lines.remove(lost.index(lines.len() - 1) + 1);
        }

        let input = lines.join("\n");
        prop_assume!(read(&input).is_ok());
        let mut reasons = Backend::default().import(&input);
        reasons.retain(|reason| reason != "run_already_terminal" && !reason.starts_with("line "));
        prop_assert_eq!(reasons, [""; 0]);
    }
}
