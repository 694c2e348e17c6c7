//! A small file system that a test can really fill, for Postgres to keep a tablespace or its write-ahead log on.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::account::Account;
use crate::error::{Error, at};
use crate::folder::Folder;
use crate::process::{POLL_INTERVAL, Process};
use crate::programs;

const MOUNTED: &str = "the disk is mounted";

/// A tmpfs that only one waiting process has mounted, in namespaces of its own. So it needs no privilege, and
/// goes when it is dropped. Others reach it through `/proc`, which only Linux has.
pub struct SmallDisk {
    holder: Process,
    _folder: Folder,
}

impl SmallDisk {
    /// Mounts a disk that belongs to the user whom Postgres runs as. `folder` is for the log of that.
    pub async fn mount(folder: impl AsRef<Path>, size_mib: u32) -> Result<SmallDisk, Error> {
        let folder = Folder::claim(folder.as_ref()).await?;
        let script = format!(
            "mount -t tmpfs -o size={size_mib}m,mode=700 tmpfs /tmp && cd /tmp && mkdir postgres && : >ballast \
             && echo {MOUNTED} && exec sleep infinity"
        );

        let account = Account::for_data(&folder.join("data"))?;
        let (mut command, _) = account.command(&programs::unshare()?, &folder.join("."));
        command.args(["--map-root-user", "--mount", "/bin/sh", "-c", &script]);
        let holder = folder.new_log().await?.spawn(command)?;

        while !folder.log_text().contains(MOUNTED) {
            if let Some(status) = holder.status() {
                return Err(folder.failure(format!("a small disk was not mounted ({status})")));
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(SmallDisk { holder, _folder: folder })
    }

    /// An empty folder on it, for Postgres.
    pub fn folder(&self) -> PathBuf {
        self.path_of("postgres")
    }

    /// Takes all the room that is left.
    pub fn fill(&self) -> Result<(), Error> {
        self.change_ballast(|mut ballast| match io::copy(&mut io::repeat(0), &mut ballast) {
            Err(error) if error.kind() != io::ErrorKind::StorageFull => Err(error),
            _ => Ok(()),
        })
    }

    /// Gives that room back.
    pub fn make_room(&self) -> Result<(), Error> {
        self.change_ballast(|ballast| ballast.set_len(0))
    }

    fn change_ballast(&self, change: impl FnOnce(File) -> io::Result<()>) -> Result<(), Error> {
        let path = self.path_of("ballast");
        File::options().append(true).open(&path).and_then(change).map_err(at(&path))
    }

    fn path_of(&self, name: &str) -> PathBuf {
        format!("/proc/{}/root/tmp/{name}", self.holder.pid()).into()
    }
}
