//! The files of a workspace. Every path resolves beneath its folder, symbolic links included.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, File, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt};
use rustix::fs::OFlags;
use uuid::Uuid;

use crate::Limits;

#[derive(Debug)]
pub(crate) struct Files {
    pub dir: Dir,
    /// The folder's path as commands print it, and so as a model may give it back.
    known_as: PathBuf,
    pub backups: PathBuf,
    limits: Limits,
}

/// Formats an I/O error for the model.
pub(crate) fn cannot(verb: &str, path: &str) -> impl Fn(io::Error) -> String {
    move |error| {
        // cap-std makes this error itself, so it has no OS error code.
        if error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none() {
            return format!("Cannot {verb} `{path}`: it leads outside the workspace.");
        }
        format!("Cannot {verb} `{path}`: {error}.")
    }
}

impl Files {
    pub fn open(root: &Path, known_as: PathBuf, backups: PathBuf, limits: Limits) -> io::Result<Self> {
        let dir = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
        Ok(Self { dir, known_as, backups, limits })
    }

    /// Makes an absolute path within the workspace relative. `dir` refuses any other absolute path.
    pub fn relative<'a>(&self, path: &'a str) -> &'a Path {
        let path = Path::new(path);
        let path = path.strip_prefix(&self.known_as).unwrap_or(path);
        if path.as_os_str().is_empty() { Path::new(".") } else { path }
    }

    fn open_regular(&self, path: &Path) -> io::Result<File> {
        // Without the flag, opening a named pipe would wait for a writer for ever.
        let flags = OFlags::NONBLOCK.bits().cast_signed();
        let file = self.dir.open_with(path, OpenOptions::new().read(true).custom_flags(flags))?;

        match file.metadata()? {
            metadata if metadata.is_file() => Ok(file),
            metadata if metadata.is_dir() => Err(io::Error::other("it is a folder")),
            _ => Err(io::Error::other("it is not a regular file")),
        }
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = self.open_regular(path)?;
        let (size, max) = (file.metadata()?.len(), self.limits.max_file_bytes);
        if size > max {
            return Err(io::Error::other(format!("it has {size} bytes, and max_file_bytes is {max}")));
        }

        let mut bytes = Vec::new();
        file.take(max).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads a file to show it. Bytes that are not UTF-8 become U+FFFD.
    pub fn read_text(&self, path: &Path) -> io::Result<String> {
        let bytes = self.read(path)?;
        if bytes.contains(&0) {
            return Err(io::Error::other(format!("it is a binary file of {} bytes", bytes.len())));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Replaces or makes a file in one step, so that a crash leaves the old content or the new.
    pub fn write(&self, path: &Path, content: &[u8]) -> io::Result<Backup> {
        self.check_room(content.len() as u64)?;

        // Going to the file that a link names keeps the link.
        let (path, backup, mode) = match self.dir.canonicalize(path) {
            Ok(path) => {
                let mode = self.dir.metadata(&path)?.permissions().mode() & 0o777;
                let backup = self.back_up(&path)?;
                (path, backup, Some(mode))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => (path.to_owned(), Backup(None), None),
            Err(error) => return Err(error),
        };

        self.make_parents(&path)?;
        let draft = path.with_file_name(format!(".turnlog-{}", Uuid::new_v4()));
        self.write_new(&draft, content, mode)
            .and_then(|()| self.dir.rename(&draft, &self.dir, &path))
            .inspect_err(|_| drop(self.dir.remove_file(&draft)))?;
        Ok(backup)
    }

    /// A backup takes as much as its original gives up, so only new content needs room.
    fn check_room(&self, size_bytes: u64) -> io::Result<()> {
        match self.limits.disk.map(|disk| disk.left_bytes) {
            Some(left_bytes) if size_bytes.max(1) > left_bytes => Err(io::Error::other(format!(
                "it has {size_bytes} bytes, and the workspace has room for {left_bytes} more"
            ))),
            _ => Ok(()),
        }
    }

    fn write_new(&self, path: &Path, content: &[u8], mode: Option<u32>) -> io::Result<()> {
        let mut file = self.dir.open_with(path, OpenOptions::new().write(true).create_new(true))?;
        if let Some(mode) = mode {
            file.set_permissions(Permissions::from_mode(mode))?;
        }
        file.write_all(content)?;
        file.sync_all()
    }

    pub fn make_parents(&self, path: &Path) -> io::Result<()> {
        let Some(parent) = path.parent().filter(|parent| !parent.as_os_str().is_empty()) else {
            return Ok(());
        };
        match self.dir.metadata(parent) {
            Err(error) if error.kind() == ErrorKind::NotFound => self.dir.create_dir_all(parent),
            found => found.map(drop),
        }
    }

    /// Copies a file to `BACKUPS/ID/PATH`. Ids sort by time.
    pub fn back_up(&self, path: &Path) -> io::Result<Backup> {
        let mut file = self.open_regular(path)?;
        let id = Uuid::now_v7();
        let mut name = PathBuf::from(id.to_string());
        name.extend(path.components().filter(|component| matches!(component, Component::Normal(_))));
        let copy_path = self.backups.join(&name);

        let mut copy = || {
            // The original may be private.
            let folder = copy_path.parent().unwrap_or(&self.backups);
            std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;

            let mut copy = std::fs::File::create_new(&copy_path)?;
            io::copy(&mut file, &mut copy)?;
            copy.sync_all()
        };
        copy().map_err(|error| io::Error::other(format!("its backup failed: {error}")))?;
        Ok(Backup(Some(name)))
    }
}

/// The backup that a change made, as `ID/PATH`, if there was a file to lose. It displays as a sentence to add
/// to a result.
pub(crate) struct Backup(pub Option<PathBuf>);

impl std::fmt::Display for Backup {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let id = self.0.as_ref().and_then(|name| name.iter().next());
        id.map_or(Ok(()), |id| write!(formatter, " The old content is in backup {}.", id.display()))
    }
}
