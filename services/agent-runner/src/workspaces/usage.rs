//! What a workspace takes on disk, and taking back what a command wrote past its limit.
//!
//! A command may be changing the folder meanwhile, so no link is followed, and nothing is opened outside it.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt};
use rustix::fs::OFlags;

/// Each file or folder counts for at least this much, so that empty ones cannot use up the volume's inodes.
const MIN_ENTRY_BYTES: u64 = 4_096;
const BLOCK_BYTES: u64 = 512;
const MAX_DEPTH: usize = 256;

#[derive(Default)]
pub(super) struct DiskUsage {
    pub size_bytes: u64,
    /// By inode, so that a file with two names counts once.
    files: HashMap<u64, File>,
}

struct File {
    path: PathBuf,
    length: u64,
    change_time: (i64, i64),
    size_bytes: u64,
}

impl DiskUsage {
    /// Measures a folder, which need not exist.
    pub fn of(folder: &Path) -> io::Result<DiskUsage> {
        let mut usage = DiskUsage::default();
        ignore_missing(open(folder).and_then(|dir| usage.add_folder(&dir, Path::new(""), 0)))?;
        Ok(usage)
    }

    /// The length of the longest file.
    pub fn longest_file(&self) -> u64 {
        self.files.values().map(|file| file.length.min(file.size_bytes)).max().unwrap_or(0)
    }

    /// Cuts `excess_bytes` off the files that have grown since `before`, from the one that has grown most, and of
    /// equals the newest. No file gets shorter than it was.
    pub fn trim(&self, folder: &Path, before: &DiskUsage, mut excess_bytes: u64) -> io::Result<()> {
        let dir = open(folder)?;
        let mut grown: Vec<_> =
            self.files.iter().map(|(inode, file)| (file, before.files.get(inode))).collect();
        let growth = |(file, old): &(&File, Option<&File>)| {
            file.size_bytes.saturating_sub(old.map_or(0, |old| old.size_bytes))
        };
        grown.sort_by_key(|entry| std::cmp::Reverse((growth(entry), entry.0.change_time)));

        for entry @ (file, old) in &grown {
            let cut_bytes = growth(entry).min(excess_bytes);
            if cut_bytes == 0 {
                break;
            }
            excess_bytes -= cut_bytes;

            let length = (file.size_bytes - cut_bytes).min(file.length) / MIN_ENTRY_BYTES * MIN_ENTRY_BYTES;
            let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed();
            let opened = dir.open_with(&file.path, OpenOptions::new().write(true).custom_flags(flags));
            ignore_missing(match (opened, old) {
                (Ok(opened), Some(old)) => opened.set_len(length.max(old.length)),
                (Ok(opened), None) if length > 0 => opened.set_len(length),
                (_, None) => dir.remove_file(&file.path),
                (Err(error), Some(_)) => Err(error),
            })?;
        }
        Ok(())
    }

    fn add_folder(&mut self, dir: &Dir, path: &Path, depth: usize) -> io::Result<()> {
        if depth > MAX_DEPTH {
            return Err(io::Error::other(format!("it has folders more than {MAX_DEPTH} deep")));
        }

        for entry in dir.entries()? {
            let name = entry?.file_name();
            let adding = dir
                .symlink_metadata(&name)
                .and_then(|metadata| self.add(dir, &path.join(&name), &metadata, depth));
            ignore_missing(adding)?;
        }
        Ok(())
    }

    fn add(&mut self, parent: &Dir, path: &Path, metadata: &Metadata, depth: usize) -> io::Result<()> {
        let size_bytes = (metadata.blocks() * BLOCK_BYTES).max(MIN_ENTRY_BYTES);
        let file = || File {
            path: path.to_owned(),
            length: metadata.len(),
            change_time: (metadata.mtime(), metadata.mtime_nsec()),
            size_bytes,
        };
        let is_known = metadata.is_file() && self.files.insert(metadata.ino(), file()).is_some();
        self.size_bytes += if is_known { MIN_ENTRY_BYTES } else { size_bytes };

        let Some(name) = path.file_name().filter(|_| metadata.is_dir()) else { return Ok(()) };
        // A folder that its owner cannot read would hide what it holds.
        if metadata.mode() & 0o500 != 0o500 {
            parent.set_permissions(name, Permissions::from_mode(metadata.mode() | 0o500))?;
        }
        self.add_folder(&parent.open_dir(name)?, path, depth + 1)
    }
}

fn open(folder: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(folder, cap_std::ambient_authority())
}

fn ignore_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| {
        if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
            Ok(())
        } else {
            Err(error)
        }
    })
}
