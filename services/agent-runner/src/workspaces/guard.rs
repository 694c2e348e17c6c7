//! Enforcing a workspace's disk limit on a tool.
//!
//! The kernel stops one file at that size. For many files, the workspace is measured while a command runs. One that
//! has written too much is stopped, and what it wrote past the limit is cut off.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use turnlog_core::{Fault, SessionKey};
use turnlog_store::{SessionRef, Store};
use turnlog_tools::{DiskRoom, Output};

use super::usage::DiskUsage;
use super::{BACKUPS, Workspaces, volume};

const MIN_CHECK_INTERVAL: Duration = Duration::from_millis(20);
const MAX_CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// How long the processes of a command that was stopped take to end.
const STOP_TIME: Duration = Duration::from_millis(200);
/// A smaller change is not reported at once, and a workspace with less room than this is as good as full.
const NEARLY_BYTES: u64 = 1 << 20;
/// Workspaces leave this part of `stored_bytes`, so that the run can still go on and make room.
const QUOTA_MARGIN: u64 = 20;
/// Backups take this part of a workspace at most, since no tool can delete them.
const BACKUP_SHARE: u64 = 4;

/// A workspace, from just before a tool that may write to it.
pub struct DiskGuard<'a> {
    workspaces: &'a Workspaces,
    store: &'a Store,
    key: &'a SessionKey,
    session: SessionRef,
    before: Arc<DiskUsage>,
    limit: DiskLimit,
}

/// The most that a workspace may take, and the words for what sets that.
#[derive(Clone, Copy)]
struct DiskLimit {
    max_bytes: u64,
    cause: &'static str,
}

impl<'a> DiskGuard<'a> {
    pub async fn begin(
        workspaces: &'a Workspaces,
        store: &'a Store,
        key: &'a SessionKey,
        session: SessionRef,
    ) -> io::Result<DiskGuard<'a>> {
        let (before, limit) = (Arc::default(), DiskLimit { max_bytes: 0, cause: "" });
        let mut guard = DiskGuard { workspaces, store, key, session, before, limit };

        let max_backup_bytes = workspaces.max_bytes / BACKUP_SHARE;
        guard.in_folder(move |folder| drop_old_backups(&folder.join(BACKUPS), max_backup_bytes)).await?;
        guard.before = Arc::new(guard.in_folder(DiskUsage::of).await?);
        let (_, free_bytes) = guard.in_folder(volume).await?;
        guard.limit = guard.report(guard.before.size_bytes, free_bytes).await.map_err(io::Error::other)?;
        Ok(guard)
    }

    /// What the tool may write.
    pub fn room(&self) -> DiskRoom {
        let left_bytes = self.limit.max_bytes.saturating_sub(self.before.size_bytes);
        // A command may add to the longest file, or delete it and write another.
        DiskRoom { left_bytes, file_bytes: left_bytes + self.before.longest_file() }
    }

    /// Runs a tool, and stops it if it `is_command` and writes too much.
    pub async fn run(mut self, tool: impl Future<Output = Output>, is_command: bool) -> Output {
        let output = tokio::select! {
            output = tool => Some(output),
            () = self.watch(), if is_command => None,
        };
        if output.is_none() {
            tokio::time::sleep(STOP_TIME).await;
        }

        let DiskLimit { max_bytes, cause } = self.limit;
        let full = format!(
            "the workspace is full: {cause} lets it hold {max_bytes} bytes. Delete files to make room"
        );
        match (self.settle().await, output) {
            (Err(error), output) => with_note(output, &format!("the workspace cannot be measured: {error}")),
            (Ok(size_bytes), Some(output)) if size_bytes < max_bytes.saturating_sub(NEARLY_BYTES) => output,
            // A command that the kernel has stopped only exits with a code, which is no failure of the call.
            (Ok(size_bytes), Some(output)) if size_bytes <= self.ceiling() && !output.is_error => {
                Output::success(format!("{}\n[{full}]", output.text))
            }
            (Ok(size_bytes), output) if size_bytes <= self.ceiling() => with_note(output, &full),
            (Ok(_), output) => with_note(
                output,
                &format!("{full}. The files that grew most have been cut short or deleted to fit"),
            ),
        }
    }

    /// A workspace that was past its limit already may stay as large as it was.
    fn ceiling(&self) -> u64 {
        self.limit.max_bytes.max(self.before.size_bytes)
    }

    /// Ends when the workspace has grown too large, or cannot be measured.
    async fn watch(&mut self) {
        let (start, mut reported_bytes) = (Instant::now(), self.before.size_bytes);
        let mut interval = MIN_CHECK_INTERVAL;

        loop {
            tokio::time::sleep(interval).await;
            let check_start = Instant::now();
            let measuring =
                self.in_folder(|folder| Ok((DiskUsage::of(folder)?.size_bytes, volume(folder)?.1)));
            let Ok((size_bytes, free_bytes)) = measuring.await else { return };

            // The tenant's other commands, on any runner, draw on the same room.
            if size_bytes.abs_diff(reported_bytes) >= NEARLY_BYTES
                && size_bytes <= self.ceiling()
                && let Ok(limit) = self.report(size_bytes, free_bytes).await
            {
                (self.limit, reported_bytes) = (limit, size_bytes);
            }
            if size_bytes > self.ceiling() {
                return;
            }
            interval = (start.elapsed() / 20)
                .clamp(MIN_CHECK_INTERVAL, MAX_CHECK_INTERVAL)
                .max(4 * check_start.elapsed());
        }
    }

    /// Cuts off what is past the limit, and reports the size. Gives the size that the tool had left.
    async fn settle(&self) -> io::Result<u64> {
        let (before, ceiling) = (Arc::clone(&self.before), self.ceiling());
        let settling = self.in_folder(move |folder| {
            let usage = DiskUsage::of(folder)?;
            if usage.size_bytes <= ceiling {
                return Ok((usage.size_bytes, usage.size_bytes));
            }
            usage.trim(folder, &before, usage.size_bytes - ceiling)?;
            Ok((usage.size_bytes, DiskUsage::of(folder)?.size_bytes))
        });

        let (left_bytes, size_bytes) = settling.await?;
        // After an outage, the next tool reports it.
        self.store.set_workspace_size(self.key, self.session, size_bytes).await.ok();
        Ok(left_bytes)
    }

    /// Notes the workspace's size, and gives the tightest of its limits.
    async fn report(&self, size_bytes: u64, free_bytes: u64) -> Result<DiskLimit, Fault> {
        let tenant = self.session.tenant;
        self.store.set_workspace_size(self.key, self.session, size_bytes).await?;

        // A tenant's workspaces together stay smaller than what is free, so each tenant leaves half to the next.
        let share_left = (free_bytes as i64 - self.store.workspace_bytes(tenant).await? as i64) / 2;
        let quota_left = self.store.standings(&[tenant]).await?.pop().and_then(|(_, standing)| {
            let quota = standing.limits.stored_bytes?;
            Some((quota - quota / QUOTA_MARGIN) as i64 - standing.stored_bytes as i64)
        });

        let after =
            |left_bytes, cause| DiskLimit { max_bytes: size_bytes.saturating_add_signed(left_bytes), cause };
        let others = [
            Some(after(share_left, "the tenant's share of the volume")),
            quota_left.map(|left_bytes| after(left_bytes, "the tenant's stored_bytes")),
        ];
        let own = DiskLimit { max_bytes: self.workspaces.max_bytes, cause: "TURNLOG_WORKSPACE_MIB" };
        Ok(others
            .into_iter()
            .flatten()
            .fold(own, |least, limit| if limit.max_bytes < least.max_bytes { limit } else { least }))
    }

    async fn in_folder<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let folder = self.workspaces.of_session(self.session);
        tokio::task::spawn_blocking(move || work(&folder)).await?
    }
}

fn with_note(output: Option<Output>, note: &str) -> Output {
    match output {
        Some(output) => Output::error(format!("{}\n[{note}]", output.text)),
        None => Output::error(format!("[the command was stopped; {note}]")),
    }
}

/// The names of backups sort by time.
fn drop_old_backups(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let mut size_bytes = DiskUsage::of(folder)?.size_bytes;
    if size_bytes <= max_bytes {
        return Ok(());
    }

    let mut backups = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    backups.sort();
    for backup in backups {
        if size_bytes > max_bytes {
            size_bytes = size_bytes.saturating_sub(DiskUsage::of(&backup)?.size_bytes);
            fs::remove_dir_all(backup)?;
        }
    }
    Ok(())
}
