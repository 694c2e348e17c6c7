//! A folder of tasks, and the file in it that keeps their verdicts.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::report::Report;
use crate::verdict::Verdict;

const VERDICTS_FILE: &str = ".turnlog-tasks.json";

pub struct Task {
    /// The name of its file.
    pub name: String,
    pub text: String,
    pub sha256: String,
}

/// How a task ended the last time that it did.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The hash of the task's file at that time.
    pub sha256: String,
    pub session_id: String,
    #[serde(flatten)]
    pub report: Report,
}

pub struct TaskFolder {
    path: PathBuf,
    records: BTreeMap<String, Record>,
    _lock: File,
}

impl TaskFolder {
    /// Takes the folder for this process alone, and reads every task, so that a bad one stops nothing halfway.
    pub fn open(path: &Path) -> Result<(TaskFolder, Vec<Task>)> {
        let tasks = read_tasks(path)?;
        ensure!(!tasks.is_empty(), "there are no tasks in {}: it has no *.md file", path.display());

        let lock = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        // Some network file systems have no locks, and that is no reason to refuse the work.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another `turnlog tasks` is working through {}", path.display());
        }

        let records = read_records(&path.join(VERDICTS_FILE))?;
        Ok((TaskFolder { path: path.to_owned(), records, _lock: lock }, tasks))
    }

    /// The task's report, if it is DONE, had none of its calls denied unasked, and has not changed since.
    pub fn done(&self, task: &Task) -> Option<Report> {
        let record = self.records.get(&task.name)?;
        let is_done = record.report.verdict == Verdict::Done && record.report.denied_calls == 0;
        (is_done && record.sha256 == task.sha256).then(|| record.report.clone())
    }

    /// Replaces or removes the task's record. A crash leaves the old file or the new one.
    pub fn keep(&mut self, task: &Task, record: Option<Record>) -> Result<()> {
        self.records.remove(&task.name);
        self.records.extend(record.map(|record| (task.name.clone(), record)));
        self.save().with_context(|| format!("cannot keep the verdicts in {}", self.path.display()))
    }

    fn save(&self) -> Result<()> {
        let mut file = NamedTempFile::new_in(&self.path)?;
        writeln!(file, "{}", serde_json::to_string_pretty(&self.records)?)?;
        file.as_file().sync_all()?;
        file.persist(self.path.join(VERDICTS_FILE))?;
        Ok(())
    }
}

fn read_tasks(folder: &Path) -> Result<Vec<Task>> {
    let mut tasks = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read the folder {}", folder.display()))?
    {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if name.starts_with('.') || !name.ends_with(".md") || path.is_dir() {
            continue;
        }

        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(!text.trim().is_empty(), "the task {} is empty", path.display());
        tasks.push(Task { name, sha256: hex::encode(Sha256::digest(&text)), text });
    }

    tasks.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(tasks)
}

fn read_records(path: &Path) -> Result<BTreeMap<String, Record>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(BTreeMap::new()),
        read => serde_json::from_slice(&read.with_context(|| format!("cannot read {}", path.display()))?)
            .with_context(|| format!("{} is damaged; delete it to do every task again", path.display())),
    }
}
