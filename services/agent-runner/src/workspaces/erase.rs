//! Erasing the workspaces of deleted sessions and tenants.
//!
//! A workspace goes only on an order in Postgres, and never because its session cannot be found: a runner that
//! is pointed at the wrong database must not empty the volume.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use turnlog_host::Host;
use turnlog_store::{SessionRef, Store, WorkspaceErasure};

use super::Workspaces;

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
const WORKSPACES_PER_SWEEP: i64 = 10_000;

pub(crate) async fn sweep(host: Host, workspaces: Workspaces) {
    // A tool may write for a moment after the deletion. Within a lease's period, its runner has heard and ended it.
    let settle_time = Duration::from_millis(host.settings.sizes.lease_ms.into());

    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;

        // The host reports an outage, and the next sweep tries again.
        let ordered = host.store.workspace_erasures(settle_time, WORKSPACES_PER_SWEEP).await;
        for erasure in ordered.unwrap_or_default() {
            erase(&host.store, &workspaces, erasure).await.ok();
        }
    }
}

async fn erase(
    store: &Store,
    workspaces: &Workspaces,
    erasure: WorkspaceErasure,
) -> turnlog_store::Result<()> {
    let folder = match erasure.session_uuid {
        Some(uuid) => workspaces.of_session(SessionRef { tenant: erasure.tenant, uuid }),
        None => workspaces.of_tenant(erasure.tenant),
    };

    let removing = tokio::task::spawn_blocking(move || remove(&folder, erasure.has_settled));
    match removing.await.unwrap_or_else(|error| Err(error.into())) {
        _ if !erasure.has_settled => Ok(()),
        Ok(()) => store.finish_workspace_erasure(erasure).await,
        Err(error) => {
            tracing::warn!(%error, ?erasure, "a workspace was not erased, and will be tried again");
            store.postpone_workspace_erasure(erasure).await
        }
    }
}

/// Permissions are changed only once no tool is left that could swap a folder for a link meanwhile.
fn remove(folder: &Path, has_settled: bool) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied && has_settled => {
            unlock(folder)?;
            fs::remove_dir_all(folder)
        }
        removed => removed,
    }
}

/// Makes every folder writable again. Go's module cache, for one, is read-only.
fn unlock(root: &Path) -> io::Result<()> {
    let mut folders = vec![root.to_owned()];

    while let Some(folder) = folders.pop() {
        fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            }
        }
    }
    Ok(())
}
