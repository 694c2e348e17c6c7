//! A folder in which tools run.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::builtin::{edit, write};
use crate::files::Files;
use crate::tool::Action;
use crate::undo::Change;
use crate::{Cutter, Output, Sandbox, process, sandbox};

/// Where commands run.
#[derive(Clone, Debug)]
pub enum Commands {
    /// As the current user, with all of that user's rights.
    Direct,
    /// In a sandbox that can write only to the workspace.
    Sandboxed(Sandbox),
}

/// The bounds on one call.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The output that is kept, not counting the notes on what is missing.
    pub max_output_bytes: usize,
    /// The largest file that is read, edited or searched.
    pub max_file_bytes: u64,
    /// How long a command may take when its call names no timeout.
    pub default_timeout: Duration,
    /// The longest timeout that a call may name.
    pub max_timeout: Duration,
    /// What may be written. With none, only the disk limits that.
    pub disk: Option<DiskRoom>,
}

/// What one call may write.
#[derive(Clone, Copy, Debug)]
pub struct DiskRoom {
    /// What a file tool may add.
    pub left_bytes: u64,
    /// The length to which a sandboxed command may write any one file.
    pub file_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_output_bytes: 32 << 10,
            max_file_bytes: 16 << 20,
            default_timeout: Duration::from_secs(120),
            max_timeout: Duration::from_secs(1_800),
            disk: None,
        }
    }
}

impl Limits {
    /// The limits of an agent with this `tool_timeout_ms`, which is then both the usual and the longest timeout.
    /// Zero means that it states none.
    pub fn with_timeout_ms(timeout_ms: u32) -> Self {
        if timeout_ms == 0 {
            return Self::default();
        }
        let timeout = Duration::from_millis(timeout_ms.into());
        Self { default_timeout: timeout, max_timeout: timeout, ..Self::default() }
    }
}

/// A folder that file tools cannot leave, and in which commands start. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub(crate) root: PathBuf,
    pub(crate) files: Arc<Files>,
    pub(crate) commands: Commands,
    pub(crate) limits: Limits,
    pub(crate) cutter: Cutter,
    /// The file in which changes are listed, so that they can be undone.
    pub(crate) change_list: Option<PathBuf>,
}

/// What a call would make of a text file.
pub struct FileChange {
    /// The file's path, as the call gives it.
    pub path: String,
    /// Its text now.
    pub before: String,
    /// Its text after the call.
    pub after: String,
}

impl Workspace {
    /// Opens the existing folder `root`. Old versions of files go into `backups`, which is made when first
    /// needed. Keep it outside `root`, where no tool can change it.
    pub fn open(root: &Path, backups: &Path, commands: Commands, limits: Limits) -> io::Result<Self> {
        let with_path = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot open the workspace {}: {error}", root.display()))
        };

        let root = root.canonicalize().map_err(with_path)?;
        let known_as = match commands {
            Commands::Direct => root.clone(),
            Commands::Sandboxed(_) => sandbox::WORKSPACE.into(),
        };
        let files = Files::open(&root, known_as, backups.to_owned(), limits);

        Ok(Self {
            files: Arc::new(files.map_err(with_path)?),
            root,
            commands,
            limits,
            cutter: Cutter::default(),
            change_list: None,
        })
    }

    /// The same workspace, whose tools keep the cutter's secrets out of their output.
    pub fn with_cutter(self, cutter: Cutter) -> Self {
        Self { cutter, ..self }
    }

    /// What a call would do to a file that exists, if it is `edit` or `write` and would succeed.
    pub fn preview(&self, name: &str, arguments: &str) -> Option<FileChange> {
        match name {
            "edit" => edit::plan(self, arguments).ok().map(|(change, _)| change),
            "write" => write::preview(self, arguments),
            _ => None,
        }
    }

    /// A text file as tools show and search it. It is redacted whole, since a page or a pattern may take in just a
    /// part of a secret.
    pub fn read_redacted(&self, path: &Path) -> io::Result<String> {
        Ok(self.cutter.redactor.redact_lines(&self.files.read_text(path)?))
    }

    /// Runs a call, with no regard to policy. Every failure is an error result for the model.
    ///
    /// Dropping the future kills a command and its children. A file tool that has begun runs to its end.
    pub async fn run(&self, name: &str, arguments: &str) -> Output {
        self.run_watched(name, arguments, |_| {}).await
    }

    /// Like [`Workspace::run`], and gives `watch` a command's output as it comes, uncut and with any secrets in it.
    pub async fn run_watched(&self, name: &str, arguments: &str, watch: impl FnMut(&[u8])) -> Output {
        let outcome = match crate::find(name).map(|tool| tool.action) {
            Some(Action::Files(work)) => {
                let (workspace, arguments) = (self.clone(), arguments.to_owned());
                match tokio::task::spawn_blocking(move || work(&workspace, &arguments)).await {
                    Ok(outcome) => outcome.map(Output::success),
                    Err(error) => Err(format!("The tool was stopped: {error}.")),
                }
            }
            Some(Action::Command(parse)) => match parse(arguments) {
                Ok(invocation) => {
                    self.note_change(&Change::Command);
                    process::run(self, invocation, watch).await
                }
                Err(error) => Err(error),
            },
            Some(Action::Loop) | None => Err(format!("The workspace has no tool named `{name}`.")),
        };

        // An error may quote an argument of any length.
        outcome.unwrap_or_else(|error| Output::error(self.cutter.cut(&error, self.limits.max_output_bytes)))
    }
}
