//! The folder `.turnlog`: the recordings made here, and how much of each the server has.
//!
//! Actions go straight into their recording's `actions.jsonl`, under a lock. The line that an action lands on
//! gives its events their ids, so these are fixed before anybody sends it. A line counts once `spool.json`
//! covers it, and one that a crash left beyond that is overwritten.

use std::env;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use turnlog_proto::time::from_micros;
use turnlog_views::recording::{Action, Dates, spell};
use uuid::Uuid;

use crate::recording::{Layout, cannot_write, replace_file};

pub struct Spool {
    folder: PathBuf,
}

/// What `spool.json` holds.
#[derive(Default, Deserialize, Serialize)]
pub struct State {
    /// The active recording, and those that were stopped before the server had all of them.
    pub recordings: Vec<Recording>,
    /// When a request to the server last timed out, in seconds since 1970.
    pub stalled_at: Option<i64>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Recording {
    pub session_id: String,
    pub dates: Dates,
    pub written: SpoolPosition,
    pub sent: SpoolPosition,
    /// How long the session's log was when `sent` had been sent.
    pub head_seq: u64,
}

/// A place in `actions.jsonl`.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct SpoolPosition {
    pub count: u64,
    pub offset_bytes: u64,
}

impl Spool {
    /// The spool of the current folder, which need not exist.
    pub fn here() -> Result<Spool> {
        Ok(Spool { folder: env::current_dir().context("cannot find the current folder")?.join(".turnlog") })
    }

    pub fn layout(&self, recording: &Recording) -> Layout {
        Layout::at(self.folder.join("recordings").join(&recording.session_id))
    }

    pub fn read(&self) -> Result<State> {
        let path = self.state_path();
        let read = || {
            let state: State = match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(State::default()),
                other => serde_json::from_slice(&other?)?,
            };

            // An id names a folder, and this file may have come with somebody else's repository.
            let mut characters = state.recordings.iter().flat_map(|recording| recording.session_id.chars());
            ensure!(characters.all(|c| c.is_ascii_alphanumeric() || c == '-'), "it has a strange id");
            Ok(state)
        };
        read().with_context(|| format!("cannot read {}; remove it to start afresh", path.display()))
    }

    /// Changes the state while no other recorder can. Nothing that waits for the network belongs in here.
    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let lock_path = self.folder.join("lock");
        let lock = File::options().create(true).append(true).open(&lock_path);
        let lock = lock.with_context(|| cannot_write(&lock_path))?;
        lock.lock().with_context(|| format!("cannot lock {}", lock_path.display()))?;

        let mut state = self.read()?;
        let changed = change(&mut state)?;
        replace_file(&self.state_path(), serde_json::to_vec(&state)?)?;
        Ok(changed)
    }

    /// Begins a recording, and gives its session's id.
    pub fn start(&self) -> Result<String> {
        fs::create_dir_all(&self.folder).with_context(|| cannot_write(&self.folder))?;

        self.change(|state| {
            if let Some(active) = state.active() {
                bail!("{} is already active here; end it with `turnlog record stop`", active.session_id);
            }
            let recording = Recording {
                session_id: format!("recording-{}", Uuid::now_v7().simple()),
                dates: Dates { started_at: Some(now()), ..Dates::default() },
                ..Recording::default()
            };

            // Agents commit whatever they find, and a command's output is not meant for that.
            replace_file(&self.folder.join(".gitignore"), "*\n")?;
            let layout = self.layout(&recording);
            layout.create()?;
            layout.write_dates(&recording.dates)?;

            let session_id = recording.session_id.clone();
            state.recordings.push(recording);
            Ok(session_id)
        })
    }

    /// Adds an action to the active recording, and says whether there is one.
    pub fn add(&self, mut action: Action, png: Option<&[u8]>) -> Result<bool> {
        self.change(|state| {
            let Some(recording) = state.active_mut() else { return Ok(false) };
            let layout = self.layout(recording);
            let count = recording.written.count + 1;

            action.ts = now();
            if let Some(png) = png {
                layout.write_screenshot(&mut action, count, png)?;
            }
            let offset_bytes = write_end(&layout, recording.written, &(action.to_line() + "\n"))?;

            recording.written = SpoolPosition { count, offset_bytes };
            Ok(true)
        })
    }

    /// Ends the active recording, if there is one, and completes its folder.
    pub fn stop(&self) -> Result<Option<Layout>> {
        if self.read()?.active().is_none() {
            return Ok(None);
        }

        self.change(|state| {
            let Some(recording) = state.active_mut() else { return Ok(None) };
            recording.dates.ended_at = Some(now());

            let layout = self.layout(recording);
            layout.create()?;
            write_end(&layout, recording.written, "")?;
            layout.conclude(&recording.dates)?;
            Ok(Some(layout))
        })
    }

    fn state_path(&self) -> PathBuf {
        self.folder.join("spool.json")
    }
}

impl State {
    pub fn active(&self) -> Option<&Recording> {
        self.recordings.iter().find(|recording| recording.is_active())
    }

    fn active_mut(&mut self) -> Option<&mut Recording> {
        self.recordings.iter_mut().find(|recording| recording.is_active())
    }
}

impl Recording {
    pub fn is_active(&self) -> bool {
        self.dates.ended_at.is_none()
    }
}

/// Makes `text` all that follows `mark` in `actions.jsonl`, and gives the file's new size.
fn write_end(layout: &Layout, mark: SpoolPosition, text: &str) -> Result<u64> {
    let (path, size_bytes) = (layout.actions_path(), mark.offset_bytes + text.len() as u64);
    let write = || {
        let file = File::options().write(true).open(&path)?;
        file.write_all_at(text.as_bytes(), mark.offset_bytes)?;
        file.set_len(size_bytes.min(file.metadata()?.len()))?;
        file.sync_data()
    };
    write().with_context(|| cannot_write(&path))?;
    Ok(size_bytes)
}

fn now() -> String {
    spell(from_micros(jiff::Timestamp::now().as_microsecond()))
}
