//! A recording as a folder, and the ways between that and the stream that the server reads and writes.

mod pack;
mod unpack;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use turnlog_views::recording::{Action, Dates, Summary};

pub use self::unpack::noting_no_actions;

/// The files of one recording.
#[derive(Clone)]
pub struct Layout {
    folder: PathBuf,
}

impl Layout {
    pub fn at(folder: impl Into<PathBuf>) -> Layout {
        Layout { folder: folder.into() }
    }

    pub fn actions_path(&self) -> PathBuf {
        self.folder.join("actions.jsonl")
    }

    pub fn dates_path(&self) -> PathBuf {
        self.folder.join("state/session.json")
    }

    pub fn summary_path(&self) -> PathBuf {
        self.folder.join("summary.md")
    }

    /// The recorder names its folders after their sessions. No other folder's name means anything.
    pub fn session_id(&self) -> Option<String> {
        let folder = self.folder.canonicalize().ok()?;
        let name = folder.file_name().filter(|_| folder.with_file_name("").ends_with(".turnlog/recordings"));
        Some(name?.to_str()?.to_owned())
    }

    pub fn screenshots_path(&self) -> PathBuf {
        self.folder.join("screenshots")
    }

    /// Makes the folders, and an `actions.jsonl` if there is none.
    pub fn create(&self) -> Result<()> {
        for folder in [self.screenshots_path(), self.folder.join("state")] {
            fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        }
        let path = self.actions_path();
        File::options().create(true).append(true).open(&path).map(drop).with_context(|| cannot_write(&path))
    }

    /// Stores the screenshot of the action with this number, and has the action refer to it.
    pub fn write_screenshot(&self, action: &mut Action, number: u64, png: &[u8]) -> Result<()> {
        let name = action.screenshot.insert(action.screenshot_path(number));
        replace_file(&self.folder.join(name), png)
    }

    pub fn write_dates(&self, dates: &Dates) -> Result<()> {
        replace_file(&self.dates_path(), serde_json::to_string_pretty(dates)? + "\n")
    }

    /// Writes the dates, and the summary of the actions that are there.
    pub fn conclude(&self, dates: &Dates) -> Result<()> {
        let mut summary = Summary::default();
        self.actions()?.for_each(|action| summary.add(&action));

        self.write_dates(dates)?;
        replace_file(&self.summary_path(), summary.to_markdown(dates))
    }

    /// The actions that can be read.
    fn actions(&self) -> Result<impl Iterator<Item = Action> + use<>> {
        let path = self.actions_path();
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let lines = BufReader::new(file).split(b'\n').map_while(Result::ok);
        Ok(lines.filter_map(|line| serde_json::from_slice(&line).ok()))
    }
}

/// Writes a file so that a reader, or a crash, finds the old one or the new one and nothing in between.
pub fn replace_file(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let draft_path = path.with_added_extension("part");
    let write = || {
        let mut draft = File::create(&draft_path)?;
        draft.write_all(content.as_ref())?;
        draft.sync_data()?;
        fs::rename(&draft_path, path)
    };
    write().with_context(|| cannot_write(path))
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
