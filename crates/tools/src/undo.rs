//! Undoing what file tools did. Each change is listed beside the backups, so a later process can undo it too.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Workspace;
use crate::files::Backup;

#[derive(Serialize, Deserialize)]
pub(crate) enum Change {
    /// With no backup, the file is new.
    Wrote {
        path: String,
        backup: Option<PathBuf>,
        sha256: [u8; 32],
    },
    Moved {
        from: String,
        to: String,
        replaced: Option<PathBuf>,
    },
    /// What it changed is not known.
    Command,
}

/// What came of undoing a list of changes.
#[derive(Default)]
pub struct Undone {
    /// The paths that are as they were before.
    pub restored: Vec<String>,
    /// Those that were left as they are, each with the cause.
    pub left: Vec<(String, io::Error)>,
    /// How many commands ran. Nothing that they did is undone.
    pub command_count: u64,
}

impl Workspace {
    /// The same workspace, which lists its changes under a name. That must be fit for a file.
    pub fn listing_changes(&self, name: &str) -> Workspace {
        Workspace { change_list: Some(self.list_named(name)), ..self.clone() }
    }

    /// Undoes the changes that are listed under a name, the last first. A file that has changed since is left alone.
    pub fn undo(&self, name: &str) -> io::Result<Undone> {
        let list = match fs::read_to_string(self.list_named(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Undone::default()),
            list => list?,
        };

        let mut undone = Undone::default();
        for line in list.lines().rev() {
            let (outcome, path) = match serde_json::from_str(line)? {
                Change::Wrote { path, backup, sha256 } => {
                    (self.unwrite(&path, backup.as_deref(), sha256), path)
                }
                Change::Moved { from, to, replaced } => {
                    (self.move_back(&from, &to, replaced.as_deref()), from)
                }
                Change::Command => {
                    undone.command_count += 1;
                    continue;
                }
            };

            undone.restored.retain(|other| *other != path);
            undone.left.retain(|(other, _)| *other != path);
            match outcome {
                Ok(()) => undone.restored.insert(0, path),
                Err(cause) => undone.left.insert(0, (path, cause)),
            }
        }
        fs::remove_file(self.list_named(name))?;
        Ok(undone)
    }

    /// Replaces or makes a file for a tool.
    pub(crate) fn write(&self, path: &str, content: &str) -> io::Result<Backup> {
        let backup = self.files.write(self.files.relative(path), content.as_bytes())?;
        let sha256 = Sha256::digest(content).into();
        self.note_change(&Change::Wrote { path: path.to_owned(), backup: backup.0.clone(), sha256 });
        Ok(backup)
    }

    /// The change has been made, so a list that cannot be written must not make it look failed.
    pub(crate) fn note_change(&self, change: &Change) {
        let Some(list) = &self.change_list else { return };
        let append = || {
            DirBuilder::new().recursive(true).mode(0o700).create(list.parent().unwrap_or(list))?;
            let line = serde_json::to_string(change)? + "\n";
            File::options().create(true).append(true).open(list)?.write_all(line.as_bytes())
        };
        append().ok();
    }

    fn list_named(&self, name: &str) -> PathBuf {
        self.files.backups.join("changes").join(name)
    }

    fn unwrite(&self, path: &str, backup: Option<&Path>, sha256: [u8; 32]) -> io::Result<()> {
        let path = self.files.relative(path);
        if Sha256::digest(self.files.read(path)?)[..] != sha256 {
            return Err(io::Error::other("it has changed since"));
        }
        match backup {
            Some(backup) => self.restore(path, backup),
            None => self.files.back_up(path).and_then(|_| self.files.dir.remove_file(path)),
        }
    }

    fn move_back(&self, from: &str, to: &str, replaced: Option<&Path>) -> io::Result<()> {
        let (from, to) = (self.files.relative(from), self.files.relative(to));
        if self.files.dir.symlink_metadata(from).is_ok() {
            return Err(io::Error::other("something else is there now"));
        }
        self.files.make_parents(from)?;
        self.files.dir.rename(to, &self.files.dir, from)?;
        replaced.map_or(Ok(()), |backup| self.restore(to, backup))
    }

    fn restore(&self, path: &Path, backup: &Path) -> io::Result<()> {
        self.files.write(path, &fs::read(self.files.backups.join(backup))?).map(drop)
    }
}
