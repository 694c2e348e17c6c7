//! What this computer keeps about a workspace, outside of it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use turnlog_command_line::connection::default_dev_dir;

use super::fingerprint;

pub struct WorkspaceState {
    /// What its notes and backups are kept under. A path may be too long for an id, or not be text.
    pub name: String,
    pub backups: PathBuf,
}

impl WorkspaceState {
    pub fn at(path: &Path) -> Result<WorkspaceState> {
        let name = format!("folder-{}", fingerprint(path.as_os_str().as_encoded_bytes()));
        Ok(WorkspaceState { backups: default_dev_dir()?.with_file_name("backups").join(&name), name })
    }

    /// The session that last had a turn here. The server's list would lag behind a command that has just ended.
    pub fn last_session(&self) -> Option<String> {
        fs::read_to_string(self.session_file()).ok()
    }

    /// A home that cannot be written costs only `--continue`.
    pub fn note_session(&self, session_id: &str) {
        let file = self.session_file();
        fs::create_dir_all(file.parent().unwrap_or(&file)).and_then(|()| fs::write(&file, session_id)).ok();
    }

    fn session_file(&self) -> PathBuf {
        self.backups.parent().unwrap_or(&self.backups).with_file_name("last-sessions").join(&self.name)
    }
}
