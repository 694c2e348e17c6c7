//! Undoing what file tools did. Each change is listed beside the backups, so a later process can undo it too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::mem;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Workspace;
use crate::files::Backup;

const LISTS: &str = "changes";

type Hash = [u8; 32];

#[derive(Serialize, Deserialize)]
pub(crate) enum Change {
    /// With no backup, the file is new.
    Wrote {
        path: String,
        backup: Option<PathBuf>,
        sha256: Hash,
    },
    Moved {
        from: String,
        to: String,
        replaced: Option<PathBuf>,
        sha256: Option<Hash>,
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
    pub left: Vec<(String, String)>,
    /// How many commands ran. Nothing that they did is undone.
    pub command_count: u64,
}

impl Workspace {
    /// The same workspace, which lists its changes under a name. That must be fit for a file.
    pub fn listing_changes(&self, name: &str) -> Workspace {
        Workspace { change_list: Some(self.list_named(name)), ..self.clone() }
    }

    /// Undoes the changes that are listed under a name, the last first. A file that has changed since, or
    /// between two of them, is left wholly alone, with all that was moved to or from it.
    pub fn undo(&self, name: &str) -> io::Result<Undone> {
        let list = match fs::read_to_string(self.list_named(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Undone::default()),
            list => list?,
        };

        let changes: Vec<Change> = list.lines().rev().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let command_count = changes.iter().filter(|change| matches!(change, Change::Command)).count() as u64;
        let mut undone = Undone { command_count, ..Undone::default() };

        for (paths, changes) in self.chains(&changes).into_iter().rev() {
            let paths = paths.iter().map(|path| path.display().to_string());
            match self
                .check_revertible(&changes)
                .and_then(|()| changes.iter().try_for_each(|change| self.revert(change)))
            {
                Ok(()) => undone.restored.extend(paths),
                Err(cause) => undone.left.extend(paths.map(|path| (path, cause.to_string()))),
            }
        }
        fs::remove_file(self.list_named(name))?;
        Ok(undone)
    }

    /// Whether another workspace whose backups are beside this one's has changes listed under a name.
    pub fn has_changes_elsewhere(&self, name: &str) -> bool {
        let others = self.files.backups.parent().and_then(|parent| fs::read_dir(parent).ok());
        let mut lists =
            others.into_iter().flatten().flatten().map(|other| other.path().join(LISTS).join(name));
        lists.any(|list| list != self.list_named(name) && list.exists())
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
        self.files.backups.join(LISTS).join(name)
    }

    /// The hash of a file. A folder, a link and what cannot be read have none.
    pub(crate) fn hash_of(&self, path: &Path) -> Option<Hash> {
        let is_file = self.files.dir.symlink_metadata(path).is_ok_and(|found| found.is_file());
        self.files.read(path).ok().filter(|_| is_file).map(|content| Sha256::digest(content).into())
    }

    /// The changes that share a path, directly or by way of a move, each chain with its paths.
    fn chains<'a>(&self, changes: &'a [Change]) -> Vec<(BTreeSet<&'a Path>, Vec<&'a Change>)> {
        let mut chains: Vec<(BTreeSet<&Path>, BTreeSet<usize>)> = Vec::new();

        for (place, change) in changes.iter().enumerate() {
            let own = match change {
                Change::Wrote { path, .. } => vec![self.files.relative(path)],
                Change::Moved { from, to, .. } => vec![self.files.relative(from), self.files.relative(to)],
                Change::Command => continue,
            };
            let meets = |path: &&Path| own.iter().any(|own| own.starts_with(path) || path.starts_with(own));

            let (mut paths, mut places) = (BTreeSet::from_iter(own.clone()), BTreeSet::from([place]));
            for (more_paths, more_places) in chains.extract_if(.., |(paths, _)| paths.iter().any(meets)) {
                paths.extend(more_paths);
                places.extend(more_places);
            }
            chains.push((paths, places));
        }
        chains
            .into_iter()
            .map(|(paths, places)| (paths, places.into_iter().map(|place| &changes[place]).collect()))
            .collect()
    }

    /// Fails unless each change would find its files as it left them, once the later ones are undone.
    fn check_revertible(&self, changes: &[&Change]) -> io::Result<()> {
        let mut simulation = Simulation::default();
        let hash_of_backup = |backup: &Option<PathBuf>| -> io::Result<Option<Hash>> {
            let content =
                backup.as_ref().map(|backup| fs::read(self.files.backups.join(backup))).transpose()?;
            Ok(content.map(|content| Sha256::digest(content).into()))
        };
        let hash_on_disk =
            |path: &Path| self.files.read(path).ok().map(|content| Sha256::digest(content).into());
        let changed = || Err(io::Error::other("it has changed since"));

        for change in changes {
            match change {
                Change::Wrote { path, backup, sha256 } => {
                    let path = self.files.relative(path);
                    if simulation.hash(path).unwrap_or_else(|real| hash_on_disk(&real)) != Some(*sha256) {
                        return changed();
                    }
                    simulation.hashes.insert(path.to_owned(), hash_of_backup(backup)?);
                }
                Change::Moved { from, to, replaced, sha256 } => {
                    let (from, to) = (self.files.relative(from), self.files.relative(to));
                    let is_taken = |real: PathBuf| self.files.dir.symlink_metadata(real).is_ok();
                    if simulation.hash(from).map_or_else(is_taken, |hash| hash.is_some())
                        || simulation.hash(to).unwrap_or_else(|real| self.hash_of(&real)) != *sha256
                    {
                        return changed();
                    }
                    simulation.move_back(from, to, hash_of_backup(replaced)?);
                }
                Change::Command => {}
            }
        }
        Ok(())
    }

    fn revert(&self, change: &Change) -> io::Result<()> {
        let files = &self.files;
        match change {
            Change::Wrote { path, backup: Some(backup), .. } => self.restore(files.relative(path), backup),
            Change::Wrote { path, .. } => {
                files.back_up(files.relative(path)).and_then(|_| files.dir.remove_file(files.relative(path)))
            }
            Change::Moved { from, to, replaced, .. } => {
                let (from, to) = (files.relative(from), files.relative(to));
                files.make_parents(from)?;
                files.dir.rename(to, &files.dir, from)?;
                replaced.as_ref().map_or(Ok(()), |backup| self.restore(to, backup))
            }
            Change::Command => Ok(()),
        }
    }

    fn restore(&self, path: &Path, backup: &Path) -> io::Result<()> {
        self.files.write(path, &fs::read(self.files.backups.join(backup))?).map(drop)
    }
}

/// How the workspace would differ from what is on disk, with some changes undone.
#[derive(Default)]
struct Simulation {
    /// `None` where there would be no file.
    hashes: BTreeMap<PathBuf, Option<Hash>>,
    /// Where each move that is undone came from and went, the last move first.
    moves: Vec<(PathBuf, PathBuf)>,
}

impl Simulation {
    /// The hash that the file would have, or else where on disk it is now.
    fn hash(&self, path: &Path) -> Result<Option<Hash>, PathBuf> {
        let on_disk =
            || self.moves.iter().rev().fold(path.to_owned(), |path, (from, to)| moved(path, from, to));
        self.hashes.get(path).copied().ok_or_else(on_disk)
    }

    fn move_back(&mut self, from: &Path, to: &Path, replaced: Option<Hash>) {
        self.hashes.remove(from);
        self.hashes = mem::take(&mut self.hashes)
            .into_iter()
            .map(|(path, hash)| (moved(path, to, from), hash))
            .collect();
        self.hashes.insert(to.to_owned(), replaced);
        self.moves.push((from.to_owned(), to.to_owned()));
    }
}

fn moved(path: PathBuf, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or_else(|_| path.clone(), |rest| to.iter().chain(rest).collect())
}
