//! The user that Postgres runs as, which it refuses to let be root.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, at};
use crate::{programs, tethered};

/// The user and group `nobody`.
const NOBODY: u32 = 65_534;

#[derive(Clone)]
pub enum Account {
    /// The user of this process.
    Own,
    /// Another user, since this process is root.
    Other { setpriv: PathBuf, user: u32, group: u32 },
}

impl Account {
    /// Root takes the data's owner, or for new data the user `postgres`, or failing that `nobody`.
    pub fn for_data(data: &Path) -> Result<Account, Error> {
        if !rustix::process::geteuid().is_root() {
            return Ok(Account::Own);
        }

        let owner =
            fs::metadata(data).ok().map(|data| (data.uid(), data.gid())).filter(|(user, _)| *user != 0);
        let postgres = || postgres_id("-u").zip(postgres_id("-g"));
        let (user, group) = owner.or_else(postgres).unwrap_or((NOBODY, NOBODY));
        Ok(Account::Other { setpriv: programs::setpriv()?, user, group })
    }

    /// Makes this user the owner of `path`.
    pub fn give(&self, path: &Path) -> Result<(), Error> {
        match self {
            Account::Own => Ok(()),
            Account::Other { user, group, .. } => chown(path, Some(*user), Some(*group)).map_err(at(path)),
        }
    }

    /// A tethered command that runs `program` as this user, and the path by which it reaches `folder`.
    ///
    /// Another user may not pass through root's home or a `mktemp -d`. So root opens the folder before it
    /// steps down, and the path leads through that descriptor, past the folder's parents.
    pub fn command(&self, program: &Path, folder: &Path) -> (Command, PathBuf) {
        let Account::Other { setpriv, user, group } = self else {
            return (tethered(program), folder.to_owned());
        };

        let mut command = tethered("/bin/sh");
        command.args(["-c", r#"exec 9<"$0" && exec "$@""#]).arg(folder).arg(setpriv);
        command
            .args([format!("--reuid={user}"), format!("--regid={group}")])
            .arg("--clear-groups")
            .arg(program);
        (command, PathBuf::from("/proc/self/fd/9"))
    }
}

fn postgres_id(flag: &str) -> Option<u32> {
    let output = Command::new("id").args([flag, "postgres"]).output().ok()?;
    String::from_utf8_lossy(&output.stdout).trim().parse().ok()
}
