//! What is on disk, as the lines of one stream for the server.

mod calls;
mod lines;
mod loners;
mod recording;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use turnlog_core::limits;
use turnlog_sources::Reader;
use walkdir::{DirEntry, WalkDir};

use self::lines::Stamp;
pub use self::lines::{InputLine, is_compressed};
pub use self::loners::{Loners, place_alone};
use self::recording::RecordingInput;
pub use self::recording::is_recording;
use self::transcript::TranscriptInput;
pub use self::transcript::is_of_sub_agent;
use crate::recording::Layout;

/// A conversation in any other file is an example, as in a program or its manual.
const DATA_EXTENSIONS: [&str; 6] = ["gz", "json", "jsonl", "ndjson", "sse", "zst"];

/// Files that are imported together.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Unit {
    /// A file, with the transcripts of its sub-agents if it has any.
    File(PathBuf),
    /// The folder of a recording.
    Recording(PathBuf),
}

/// Why a file is not passed over like others that no source recognises.
#[derive(Debug, thiserror::Error)]
#[error("it holds a conversation, in a form that no source reads")]
pub struct Unread;

/// The state of all of a unit's files.
#[derive(Default, PartialEq)]
pub struct Stamps(Vec<Stamp>);

/// A unit being read.
pub trait Input {
    /// Takes note of how far the files go now, and says whether what has been read still stands.
    fn refresh(&mut self) -> Result<bool>;

    /// The next line, as of the last refresh.
    fn next(&mut self) -> Result<Option<InputLine>>;
}

/// The units at `root` or below it, in the order of their names. Links to folders are not followed.
pub fn find(root: &Path) -> Vec<Result<Unit>> {
    let root = &whole(root);
    let mut entries = WalkDir::new(root).sort_by_file_name().into_iter();
    let mut units = Vec::new();

    while let Some(entry) = entries.next() {
        match entry {
            Err(error) => units.push(Err(error.into())),
            Ok(entry) if entry.file_type().is_dir() || (entry.depth() == 0 && root.is_dir()) => {
                if is_recording(entry.path()) {
                    units.push(Ok(Unit::Recording(entry.into_path())));
                    entries.skip_current_dir();
                } else if entry.depth() > 0 && is_beside_the_point(&entry) {
                    entries.skip_current_dir();
                }
            }
            Ok(entry) => match transcript::parent_of(entry.path()) {
                Some(parent) if parent.starts_with(root) => {}
                parent => units.push(Ok(Unit::File(parent.unwrap_or(entry.into_path())))),
            },
        }
    }

    // The sub-agents of a parent that lies outside `root` each lead to it.
    units.dedup_by(|one, other| matches!((one, other), (Ok(one), Ok(other)) if one == other));
    units
}

/// The unit that `path` is a piece of, or else `path`.
fn whole(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    let recording =
        path.parent().filter(|folder| Layout::at(folder).actions_path() == path && is_recording(folder));
    recording.map(Path::to_owned).or_else(|| transcript::parent_of(&path)).unwrap_or(path)
}

/// Folders to skip. Saved tool output could be mistaken for an agent's stream.
fn is_beside_the_point(folder: &DirEntry) -> bool {
    folder.file_name() == ".git" || folder.file_name() == "tool-results"
}

/// Whether `path` can be imported rightly only together with other files.
pub fn has_company(path: &Path) -> bool {
    let whole = whole(path);
    whole.is_dir() || !transcript::sub_agents(&whole).is_empty()
}

impl Unit {
    pub fn path(&self) -> &Path {
        let (Unit::File(path) | Unit::Recording(path)) = self;
        path
    }

    pub fn stamps(&self) -> Stamps {
        let paths = match self {
            Unit::File(path) => transcript::files(path),
            Unit::Recording(folder) => {
                vec![Layout::at(folder).actions_path(), Layout::at(folder).dates_path()]
            }
        };
        // Whatever is wrong with a file is told when it is read.
        Stamps(paths.iter().map(|path| Stamp::of(path).unwrap_or_default()).collect())
    }

    /// Those of its files that would go to another place if they were imported alone.
    pub fn dependants(&self) -> Vec<PathBuf> {
        match self {
            Unit::File(path) => Vec::from_iter(transcript::sub_agents(path)),
            Unit::Recording(folder) => vec![Layout::at(folder).actions_path()],
        }
    }

    pub fn open(&self, is_followed: bool, loners: &Loners) -> Result<Box<dyn Input>> {
        let mut input: Box<dyn Input> = match self {
            Unit::File(path) => Box::new(TranscriptInput::new(path, is_followed, loners.clone())),
            Unit::Recording(folder) => Box::new(RecordingInput::new(folder, is_followed, loners)),
        };
        input.refresh()?;
        Ok(input)
    }

    /// The source that recognises it. This is found out here, so that no other file leaves the machine.
    pub fn source(&self, is_followed: bool) -> Result<Option<&'static str>> {
        let is_prose = self.path().extension().is_some_and(|extension| extension == "md");
        // A sub-agent whose parent is yet to be copied here would be stored twice if it did not wait.
        let awaits_parent = is_followed && is_of_sub_agent(self.path());
        if matches!(self, Unit::File(path) if is_prose || awaits_parent || !path.is_file()) {
            return Ok(None);
        }

        let mut input = self.open(is_followed, &Loners::default())?;
        let (mut reader, mut read_bytes) = (Reader::new(None)?, 0);
        while let Some(line) = input.next()? {
            read_bytes += line.bytes.len();
            let is_hopeless = reader.push(&line.bytes).is_err() || read_bytes > limits::REQUEST_BYTES.max;
            if is_hopeless || reader.source().is_some() {
                return self.verdict(&reader);
            }
        }
        reader.finish().ok();
        self.verdict(&reader)
    }

    fn verdict(&self, reader: &Reader) -> Result<Option<&'static str>> {
        let extension = self.path().extension().and_then(|extension| extension.to_str());
        let is_data = extension.is_some_and(|extension| DATA_EXTENSIONS.contains(&extension));
        ensure!(reader.source().is_some() || !is_data || !reader.has_unread_conversation(), Unread);
        Ok(reader.source())
    }
}

impl Stamps {
    pub fn size_bytes(&self) -> u64 {
        self.0.iter().map(|stamp| stamp.size_bytes).sum()
    }
}
