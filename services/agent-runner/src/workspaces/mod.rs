//! Where the workspaces are. A path is made of internal ids, so no user's text is ever part of one.

pub mod erase;
mod guard;
mod usage;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use turnlog_core::TenantId;
use turnlog_host::telemetry::instruments::gauge;
use turnlog_store::SessionRef;
use turnlog_tools::{Commands, Limits, Workspace};

pub use self::guard::DiskGuard;

const FILES: &str = "files";
const BACKUPS: &str = "backups";
const VOLUME_CHECK_INTERVAL: Duration = Duration::from_secs(5);

/// The folder that holds a folder for each tenant, and in that one for each session.
#[derive(Clone)]
pub struct Workspaces {
    pub root: PathBuf,
    /// The most that one session's may take on disk.
    pub max_bytes: u64,
}

impl Workspaces {
    pub fn of_tenant(&self, tenant: TenantId) -> PathBuf {
        self.root.join(tenant.to_string())
    }

    pub fn of_session(&self, session: SessionRef) -> PathBuf {
        self.of_tenant(session.tenant).join(session.uuid.to_string())
    }

    /// Opens a session's workspace, which is made when it is first needed.
    pub async fn open(
        &self,
        session: SessionRef,
        commands: Commands,
        limits: Limits,
    ) -> io::Result<Workspace> {
        let folder = self.of_session(session);
        let files = folder.join(FILES);

        tokio::fs::DirBuilder::new().recursive(true).mode(0o700).create(&files).await?;
        Workspace::open(&files, &folder.join(BACKUPS), commands, limits)
    }

    /// Reports how full the volume is, for ever.
    pub async fn watch_volume(self) {
        let size =
            gauge("turnlog_workspace_volume_size", "By", "The size of the volume that holds the workspaces.");
        let free = gauge("turnlog_workspace_volume_free", "By", "What is left of that volume.");

        loop {
            let root = self.root.clone();
            if let Ok(Ok((size_bytes, free_bytes))) = tokio::task::spawn_blocking(move || volume(&root)).await
            {
                size.record(size_bytes as f64, &[]);
                free.record(free_bytes as f64, &[]);
            }
            tokio::time::sleep(VOLUME_CHECK_INTERVAL).await;
        }
    }
}

/// The size of the volume that holds a folder, or is to hold it, and what is free of that.
fn volume(folder: &Path) -> io::Result<(u64, u64)> {
    let folder = std::path::absolute(folder)?;
    let volume = rustix::fs::statvfs(folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder))?;
    Ok((volume.f_blocks * volume.f_frsize, volume.f_bavail * volume.f_frsize))
}
