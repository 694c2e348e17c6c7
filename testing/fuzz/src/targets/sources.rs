//! The reader of foreign streams: framing, detection and every dialect, and then the log that it leads to.

use std::collections::BTreeMap;

use turnlog_core::Fault;
use turnlog_sources::{Output, Reader};

use crate::input::{pieces, recordings, texts};
use crate::session::{Session, append};

pub fn check(input: &[u8]) {
    let whole = read(None, [input]);
    let source = whole.as_ref().ok().map(|(source, _)| *source);

    // They are compared as text, since an event may hold a NaN.
    let cut = read(source, pieces(input));
    assert!(
        cut == whole || format!("{cut:?}") == format!("{whole:?}"),
        "in pieces: {cut:?}\nwhole: {whole:?}"
    );
    let Ok((_, outputs)) = whole else { return };

    let middle = input[..input.len() / 2].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
    let (_, early) = read(None, [&input[..middle]]).unwrap_or_default();
    let (early, all) = (event_ids(&early), event_ids(&outputs));
    assert!(all.starts_with(&early), "a prefix gave {early:?}, and the whole {all:?}");

    let mut sessions = BTreeMap::<_, Session>::new();
    for output in outputs {
        if let Output::Event { session_id, event, .. } = output {
            sessions.entry(session_id).or_default().send(append(event, false));
        }
    }
    sessions.values().for_each(Session::check);
}

/// The source's name, and all that it gave.
fn read<'a>(
    source: Option<&str>,
    pieces: impl IntoIterator<Item = &'a [u8]>,
) -> Result<(&'static str, Vec<Output>), Fault> {
    let (mut reader, mut outputs) = (Reader::new(source)?, Vec::new());
    for piece in pieces {
        outputs.extend(reader.push(piece)?);
    }
    outputs.extend(reader.finish()?);
    Ok((reader.source().unwrap(), outputs))
}

fn event_ids(outputs: &[Output]) -> Vec<[&str; 3]> {
    let ids = outputs.iter().filter_map(|output| match output {
        Output::Event { session_id, event, .. } => Some([session_id, event.run_id.as_str(), &event.event_id]),
        _ => None,
    });
    ids.collect()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let folders = ["ag-ui", "claude-code", "codex", "ksadk", "opencode"];
    let own = crate::commands::play(&super::sessions::seeds()[10]).log;

    let mut seeds = recordings(&folders, &[".jsonl", ".sse", ".export.json"]);
    seeds.push(turnlog_views::format("events").unwrap().export("s", &own).into());
    seeds.extend(texts(&[RECORDING]));
    seeds
}

const RECORDING: &str = r#"{"session_id":"s","started_at":"2026-01-31T09:00:00Z"}
{"ts":1769850001.5,"number":1,"cmd":"click","args":{"x":1},"result":{"ok":true},"screenshot_base64":"iVBORw0KGgo="}
{"ended_at":"2026-01-31T09:01:00","unfinished":false}"#;
