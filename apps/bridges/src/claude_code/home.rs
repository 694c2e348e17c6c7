//! Claude Code's own folder: its transcripts, and a lock that tells whether a run's process still lives.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

/// The folder, as one run uses it.
pub struct Home {
    folder: PathBuf,
    lock_path: PathBuf,
}

impl Home {
    /// `run_key` is the same for every bridge that takes this run, and for no other run.
    pub fn find(workspace: &Path, run_key: &str) -> io::Result<Home> {
        let named = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
        let folder = named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".claude")));
        let folder = workspace
            .join(folder.ok_or_else(|| io::Error::other("neither HOME nor CLAUDE_CONFIG_DIR is set"))?);

        let lock_path = folder.join("turnlog").join(hex::encode(Sha256::digest(run_key)));
        Ok(Home { folder, lock_path })
    }

    /// Whether an earlier bridge worked on the run from this folder, so that its transcript would be here.
    pub fn has_seen_run(&self) -> bool {
        self.lock_path.exists()
    }

    /// Takes the run's lock, unless an earlier bridge has it, or a process that inherited it from one.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        fs::create_dir_all(self.folder.join("turnlog"))?;
        let file = File::create(&self.lock_path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            locked => locked.map(|()| Some(file)).map_err(io::Error::from),
        }
    }

    /// Tidies up after a run that no bridge will take again.
    pub fn forget_run(&self) {
        // An empty file that stays does no harm.
        fs::remove_file(&self.lock_path).ok();
    }

    /// A session's transcript, in whichever project's folder it is.
    pub fn transcript(&self, session_id: &str) -> io::Result<Option<PathBuf>> {
        let projects = match fs::read_dir(self.folder.join("projects")) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            projects => projects?.collect::<io::Result<Vec<_>>>()?,
        };
        let mut paths = projects.iter().map(|project| project.path().join(format!("{session_id}.jsonl")));
        Ok(paths.find(|path| path.is_file()))
    }
}
