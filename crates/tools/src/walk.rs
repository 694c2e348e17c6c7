//! A bounded walk through folders, in name order.

use std::io;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, FileType};

/// Folders of generated files. A walk names them, and enters one only if it starts there.
const NOT_ENTERED: [&str; 5] = [".git", ".venv", "__pycache__", "node_modules", "target"];
const MAX_ENTRIES: usize = 200_000;

pub(crate) struct Entry {
    pub path: PathBuf,
    pub file_type: FileType,
    depth: usize,
}

/// Yields what lies under a path, or the path itself if it is a file. It follows no links.
pub(crate) struct Walk<'a> {
    dir: &'a Dir,
    pending: Vec<Entry>,
    max_depth: usize,
    entries_left: usize,
}

impl<'a> Walk<'a> {
    pub fn new(dir: &'a Dir, start: &Path, max_depth: usize) -> io::Result<Self> {
        let mut walk = Self { dir, pending: Vec::new(), max_depth, entries_left: MAX_ENTRIES };

        match dir.metadata(start)?.file_type() {
            file_type if file_type.is_dir() => walk.enter(start, 1)?,
            file_type => walk.pending.push(Entry { path: start.to_owned(), file_type, depth: 1 }),
        }
        Ok(walk)
    }

    /// Whether entries were passed over because there were too many.
    pub fn is_partial(&self) -> bool {
        self.entries_left == 0
    }

    fn enter(&mut self, folder: &Path, depth: usize) -> io::Result<()> {
        let prefix = folder.strip_prefix(".").unwrap_or(folder);
        let mut entries = Vec::new();
        for entry in self.dir.read_dir(folder)?.take(self.entries_left) {
            let entry = entry?;
            entries.push(Entry {
                path: prefix.join(entry.file_name()),
                file_type: entry.file_type()?,
                depth,
            });
        }

        self.entries_left -= entries.len();
        entries.sort_by(|first, second| second.path.cmp(&first.path));
        self.pending.extend(entries);
        Ok(())
    }
}

impl Iterator for Walk<'_> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let entry = self.pending.pop()?;
        let is_generated = NOT_ENTERED.iter().any(|name| entry.path.ends_with(name));

        if entry.file_type.is_dir() && entry.depth < self.max_depth && !is_generated {
            // One unreadable folder should not hide the others.
            let _ = self.enter(&entry.path, entry.depth + 1);
        }
        Some(entry)
    }
}
