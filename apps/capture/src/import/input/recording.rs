//! A recording's folder: its start, its actions with their screenshots, and its end.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::lines::{InputLine, InputLines, is_whole};
use super::{Input, Loners, Unit};
use crate::recording::Layout;

/// `session.json`. The source knows how times may be spelled.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Dates {
    started_at: Value,
    ended_at: Value,
    unfinished: bool,
}

pub struct RecordingInput {
    layout: Layout,
    session_id: Option<String>,
    dates: Dates,
    /// Its actions were sent before it had a start, which would now give it another name.
    began_undated: bool,
    actions: InputLines,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    Start,
    Actions,
    /// The end has been given, or the last action is cut short and must stay free to come whole.
    Done,
}

pub fn is_recording(folder: &Path) -> bool {
    let layout = Layout::at(folder);
    let has_start = || read_dates(&layout).is_ok_and(|dates| !dates.started_at.is_null());
    let has_actions = || matches!(Unit::File(layout.actions_path()).source(false), Ok(Some("recording")));

    match (layout.actions_path().is_file(), layout.dates_path().is_file()) {
        (true, true) => true,
        (true, false) => has_actions(),
        (false, has_dates) => has_dates && layout.screenshots_path().is_dir() && has_start(),
    }
}

impl RecordingInput {
    pub fn new(folder: &Path, is_followed: bool, loners: &Loners) -> RecordingInput {
        let layout = Layout::at(folder);
        let actions = InputLines::new(&layout.actions_path(), is_followed);
        RecordingInput {
            session_id: layout.session_id(),
            began_undated: loners.has(&layout.actions_path()),
            layout,
            dates: Dates::default(),
            actions,
            stage: Stage::Start,
        }
    }

    fn of_dates(&self, record: Value) -> InputLine {
        InputLine {
            path: self.layout.dates_path().into(),
            number: 1,
            bytes: format!("{record}\n").into(),
            problem: None,
        }
    }
}

impl Input for RecordingInput {
    /// The dates come first, so that no end is seen without the actions before it.
    fn refresh(&mut self) -> Result<bool> {
        let dates = read_dates(&self.layout)?;
        let has_same_start = self.began_undated || dates.started_at == self.dates.started_at;
        self.dates = dates;
        Ok(self.actions.refresh()? && has_same_start && self.stage != Stage::Done)
    }

    fn next(&mut self) -> Result<Option<InputLine>> {
        let Dates { started_at, ended_at, unfinished } = &self.dates;
        if self.stage == Stage::Start {
            self.stage = Stage::Actions;
            if !started_at.is_null() && !self.began_undated {
                return Ok(Some(
                    self.of_dates(json!({ "session_id": self.session_id, "started_at": started_at })),
                ));
            }
        }

        if let Some(line) = self.actions.next()? {
            self.began_undated |= started_at.is_null();
            if !line.bytes.ends_with(b"\n") && !is_whole(&line.bytes) {
                self.stage = Stage::Done;
            }
            let packed = self.layout.pack(line.number, &line.bytes)?;
            return Ok(Some(InputLine { bytes: packed.record, problem: packed.problem, ..line }));
        }

        if self.stage == Stage::Done || ended_at.is_null() || *unfinished || !self.actions.is_at_end() {
            return Ok(None);
        }
        self.stage = Stage::Done;
        Ok(Some(self.of_dates(json!({ "ended_at": ended_at }))))
    }
}

fn read_dates(layout: &Layout) -> Result<Dates> {
    let read = || match fs::read(layout.dates_path()) {
        Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(Dates::default()),
        bytes => Ok(serde_json::from_slice(&bytes?)?),
    };
    read().context("cannot read state/session.json")
}
