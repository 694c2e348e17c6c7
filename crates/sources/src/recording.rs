//! Recorded actions, as the `recording` format writes them. A bare `actions.jsonl` is such a stream too.
//!
//! A recording is one run. A record with `started_at` may open it, and one with `ended_at` completes it,
//! unless it says that the recording is `unfinished`.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use turnlog_core::{Fault, NATIVE_DIALECT, Reason};
use turnlog_proto::v1::ItemKind;

use crate::adapter::Adapter;
use crate::record::{self, parse, required};
use crate::run::{Ending, ROOT, Run};
use crate::sink::Sink;
use crate::{content, fit};

#[derive(Deserialize)]
struct Marks {
    #[serde(rename = "type")]
    kind: Option<IgnoredAny>,
    started_at: Option<String>,
    ts: Option<IgnoredAny>,
    cmd: Option<String>,
}

#[derive(Deserialize)]
struct Record<'a> {
    session_id: Option<String>,
    #[serde(borrow)]
    started_at: Option<&'a RawValue>,
    #[serde(borrow)]
    ended_at: Option<&'a RawValue>,
    #[serde(default)]
    unfinished: bool,
    /// The action's place in the recording, for a stream that leaves some out.
    number: Option<u64>,
    #[serde(borrow)]
    ts: Option<&'a RawValue>,
    cmd: Option<String>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    screenshot_base64: Option<String>,
}

/// What an action's data part holds.
#[derive(Serialize)]
struct Data<'a> {
    cmd: &'a str,
    args: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
}

pub fn recognise(record: &str) -> Option<Box<dyn Adapter>> {
    let marks: Marks = parse(record).ok()?;
    let is_start = marks.started_at.is_some() && marks.kind.is_none();
    let is_action = marks.ts.is_some() && marks.cmd.is_some();
    (is_start || is_action).then(|| Box::new(Recording::default()) as _)
}

#[derive(Default)]
struct Recording {
    run: Option<Run>,
    last_number: u64,
}

impl Adapter for Recording {
    /// `turnlog record` appends these same events through the API.
    fn dialect(&self) -> &'static str {
        NATIVE_DIALECT
    }

    fn unknown_kind(&self, record: &str) -> Option<String> {
        record::kind_beyond(record, &[]).filter(|_| !record::has_fields(record, &["cmd"]))
    }

    fn read(&mut self, json: &str, sink: &mut Sink) -> Result<(), Fault> {
        let record: Record = parse(json)?;
        if record.cmd.is_some() || (record.started_at.is_none() && record.ended_at.is_none()) {
            return self.add_action(&record, json, sink);
        }

        if let Some(started_at) = record.started_at {
            set_time(started_at, sink);
            self.start(record.session_id.as_deref(), started_at.get(), sink);
        }
        let ended_at = record.ended_at.filter(|_| !record.unfinished);
        if let Some((ended_at, run)) = ended_at.and_then(|time| Some((time, self.run.take()?))) {
            set_time(ended_at, sink);
            run.end(Ending::Completed, sink);
        }
        Ok(())
    }
}

impl Recording {
    /// Nothing in a recording names it, so it is named after how it begins.
    fn start(&mut self, session_id: Option<&str>, beginning: &str, sink: &mut Sink) {
        let run_id = format!("recording-{}", fit::digest(beginning));
        let session_id: Arc<str> = fit::id(session_id.unwrap_or(&run_id)).into();
        *self = Recording { run: Some(Run::start(&session_id, &run_id, sink)), last_number: 0 };
    }

    fn add_action(&mut self, record: &Record, json: &str, sink: &mut Sink) -> Result<(), Fault> {
        let cmd = required(record.cmd.as_deref(), "cmd")?;
        let data = serde_json::to_string(&Data { cmd, args: record.args, result: record.result });
        let data = data.map_err(|error| Reason::InvalidEvent.because(error.to_string()))?;

        record.ts.inspect(|time| set_time(time, sink));
        if self.run.is_none() {
            self.start(None, &[record.ts.map_or(json, RawValue::get), &data].concat(), sink);
        }
        self.last_number = record.number.unwrap_or(self.last_number.saturating_add(1));

        let screenshot = record.screenshot_base64.as_deref();
        let screenshot =
            screenshot.map(|base64| content::encoded_file("screenshot.png", "image/png", base64));
        let parts = content::numbered([content::data("", &data)].into_iter().chain(screenshot).collect());
        let item = content::item(&format!("action-{}", self.last_number), ItemKind::Action, parts);

        if let Some(run) = &mut self.run {
            run.writer(ROOT, sink).add_item(item);
        }
        Ok(())
    }
}

/// A time that cannot be read is reported, and its record takes the time of the one before.
fn set_time(time: &RawValue, sink: &mut Sink) {
    let time_ms = match record::string(time) {
        Some(text) => parse_time(&text).map(Timestamp::as_millisecond),
        None => time.get().parse().ok().map(|seconds: f64| (seconds * 1_000.0).round() as i64),
    };
    if time_ms.is_none() {
        sink.problem(Reason::InvalidEvent.because(format!("{} is no time", fit::text(time.get(), 64))));
    }
    sink.set_time_ms(time_ms);
}

/// Reads RFC 3339, and `2026-03-01T09-30-00:00Z`, which is a time made fit for a file's name. No zone is UTC.
fn parse_time(text: &str) -> Option<Timestamp> {
    let (date, clock) = text.split_once(['T', ' '])?;
    let clock = match clock.as_bytes().get(2) {
        Some(b'-') => clock.strip_suffix(":00Z").unwrap_or(clock).replacen('-', ":", 2),
        _ => clock.to_owned(),
    };

    let text = format!("{date}T{clock}");
    text.parse().ok().or_else(|| jiff::tz::Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_however_a_recorder_spells_them() {
        let cases = [
            ("2026-03-01T09-30-07:00Z", "2026-03-01T09:30:07Z"),
            ("2026-03-01T09-30-00.25:00Z", "2026-03-01T09:30:00.25Z"),
            ("2026-03-01T09-30-00Z", "2026-03-01T09:30:00Z"),
            ("2026-03-01T09:30:00Z", "2026-03-01T09:30:00Z"),
            ("2026-03-01T09:30:00-02:00", "2026-03-01T11:30:00Z"),
            ("2026-03-01 09:30:00", "2026-03-01T09:30:00Z"),
        ];
        for (spelled, time) in cases {
            assert_eq!(parse_time(spelled).unwrap().to_string(), time, "{spelled}");
        }
        assert_eq!(parse_time("Tuesday"), None);
    }
}
