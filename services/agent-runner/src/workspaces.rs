//! Where the workspaces are. A path is made of internal ids, so no user's text is ever part of one.

use std::io;
use std::path::PathBuf;

use turnlog_core::TenantId;
use turnlog_store::SessionRef;
use turnlog_tools::{Commands, Limits, Workspace};

/// The folder that holds a folder for each tenant, and in that one for each session.
#[derive(Clone)]
pub struct Workspaces(pub PathBuf);

impl Workspaces {
    pub fn of_tenant(&self, tenant: TenantId) -> PathBuf {
        self.0.join(tenant.to_string())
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
        let files = folder.join("files");

        tokio::fs::DirBuilder::new().recursive(true).mode(0o700).create(&files).await?;
        Workspace::open(&files, &folder.join("backups"), commands, limits)
    }
}
