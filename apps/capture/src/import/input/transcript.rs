//! A file, and with a Claude Code transcript those of its sub-agents, in `SESSION/subagents/`.
//!
//! They are merged by time, as one file would have been written, so what is there at any moment is a beginning
//! of what is there later. A sub-agent is introduced after its call, which makes it a scope of that run. Its
//! `.meta.json` names that call, and where there is none, or none yet, its prompt does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::calls::{Call, Calls};
use super::lines::{InputLine, InputLines, present, uncompressed};
use super::{Input, Loners};

const META: &str = "meta.json";
const ROWS: &str = "jsonl";

/// What the source needs of a `.meta.json`.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Meta {
    agent_id: String,
    tool_use_id: Option<String>,
    agent_type: Option<String>,
    request_shape: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "subagent-meta")]
struct Introduction<'a> {
    #[serde(flatten)]
    meta: &'a Meta,
}

pub struct TranscriptInput {
    path: PathBuf,
    is_followed: bool,
    loners: Loners,
    parent: Strand,
    /// By the path of their rows.
    children: BTreeMap<PathBuf, Child>,
    calls: Calls,
}

struct Child {
    meta: Meta,
    strand: Strand,
    has_joined: bool,
}

/// One file of the merge.
struct Strand {
    lines: InputLines,
    head: Option<InputLine>,
    /// The time of `head`, or of the last row that had one. As text, these times sort rightly.
    time: String,
}

impl TranscriptInput {
    pub fn new(path: &Path, is_followed: bool, loners: Loners) -> TranscriptInput {
        let (parent, children) = (Strand::new(path, is_followed), BTreeMap::new());
        TranscriptInput { path: path.to_owned(), is_followed, loners, parent, children, calls: Calls::new() }
    }

    /// Lets in the sub-agents whose turn has come, up to one that has a call, and gives that one's introduction.
    fn admit(&mut self) -> Result<Option<InputLine>> {
        let parent_time = self.parent.peek()?.map(str::to_owned);
        let joined = self.children.values().filter(|child| child.has_joined && child.strand.head.is_some());
        let next_time = joined.map(|child| child.strand.time.clone()).chain(parent_time.clone()).min();

        let mut waiting: Vec<_> = self.children.iter_mut().filter(|(_, child)| !child.has_joined).collect();
        waiting.sort_by(|(_, one), (_, other)| one.strand.time.cmp(&other.strand.time));

        for (path, child) in waiting {
            let is_due = next_time.as_ref().is_none_or(|next| child.strand.time < *next);
            let first_row = child.strand.head.as_ref().filter(|_| is_due);
            let call = match &child.meta.tool_use_id {
                Some(call_id) => self.calls.claim(call_id),
                None => first_row.and_then(|row| self.calls.claim_by_prompt(&row.bytes)),
            };

            let is_loner = self.loners.has(path);
            if let Some(call) = call.filter(|_| !is_loner) {
                return child.introduce(path, call).map(Some);
            }
            // Its call may be yet to come, until the parent has gone past its start.
            let may_wait = !is_loner && (self.is_followed || child.meta.tool_use_id.is_some());
            child.has_joined = first_row.is_some() && (parent_time.is_some() || !may_wait);
        }
        Ok(None)
    }
}

impl Child {
    /// The agent type in the call takes precedence, so that it is the same with or without a `.meta.json`.
    fn introduce(&mut self, path: &Path, call: Call) -> Result<InputLine> {
        self.has_joined = true;
        self.meta.tool_use_id = Some(call.id);
        self.meta.agent_type = call.agent_type.or(self.meta.agent_type.take());

        let bytes = (serde_json::to_string(&Introduction { meta: &self.meta })? + "\n").into_bytes();
        Ok(InputLine { path: meta_of(path).into(), number: 1, bytes, problem: None })
    }
}

impl Input for TranscriptInput {
    /// The parent comes first, so that no call is seen without its sub-agent.
    fn refresh(&mut self) -> Result<bool> {
        let mut is_intact = self.parent.lines.refresh()?;

        for path in sub_agents(&self.path) {
            let strand = Strand::new(&path, self.is_followed);
            let child = self.children.entry(path.clone()).or_insert(Child {
                meta: Meta::default(),
                strand,
                has_joined: false,
            });
            if !child.has_joined {
                child.meta = read_meta(&path)?;
            }
            is_intact &= child.strand.lines.refresh()?;
        }
        Ok(is_intact)
    }

    fn next(&mut self) -> Result<Option<InputLine>> {
        if self.children.is_empty() && !self.is_followed {
            return Ok(self.parent.lines.next()?);
        }

        for child in self.children.values_mut() {
            child.strand.peek()?;
            if !child.has_joined {
                child.strand.lines.close();
            }
        }
        if let Some(introduction) = self.admit()? {
            return Ok(Some(introduction));
        }

        // Of rows with the same time the sub-agent's is first, since its caller may be waiting for it.
        let joined =
            self.children.values_mut().filter(|child| child.has_joined).map(|child| &mut child.strand);
        let strands = joined.chain([&mut self.parent]).filter(|strand| strand.head.is_some());
        let line =
            strands.min_by(|one, other| one.time.cmp(&other.time)).and_then(|strand| strand.head.take());

        Ok(line.inspect(|line| self.calls.hear(&line.bytes)))
    }
}

impl Strand {
    fn new(path: &Path, is_followed: bool) -> Strand {
        Strand { lines: InputLines::new(path, is_followed), head: None, time: String::new() }
    }

    /// The time of the next line, if there is one.
    fn peek(&mut self) -> Result<Option<&str>> {
        #[derive(Deserialize)]
        struct Row {
            timestamp: String,
        }

        if self.head.is_none() {
            self.head = self.lines.next()?;
            if let Some(Ok(Row { timestamp })) =
                self.head.as_ref().map(|line| serde_json::from_slice(&line.bytes))
            {
                self.time = timestamp;
            }
        }
        Ok(self.head.as_ref().map(|_| self.time.as_str()))
    }
}

/// The transcript that a sub-agent's file belongs to, if it is there.
pub fn parent_of(path: &Path) -> Option<PathBuf> {
    let session_folder = path.ancestors().nth(2).filter(|_| is_of_sub_agent(path))?;
    present(&session_folder.with_added_extension(ROWS))
}

pub fn is_of_sub_agent(path: &Path) -> bool {
    rows_of(path).is_some() && path.parent().is_some_and(|folder| folder.ends_with("subagents"))
}

/// Where the rows of each of a transcript's sub-agents are, or will be.
pub fn sub_agents(path: &Path) -> BTreeSet<PathBuf> {
    let path = uncompressed(path);
    if path.extension().is_none_or(|extension| extension != ROWS) {
        return BTreeSet::new();
    }
    let entries = fs::read_dir(path.with_extension("").join("subagents")).into_iter().flatten().flatten();
    entries.filter_map(|entry| rows_of(&entry.path())).collect()
}

/// A transcript, and all files of its sub-agents.
pub fn files(path: &Path) -> Vec<PathBuf> {
    let of_children = sub_agents(path).into_iter().flat_map(|rows| [meta_of(&rows), rows]);
    of_children.chain([path.to_owned()]).collect()
}

/// `agent-ID.jsonl`, compressed or not, for that or for `agent-ID.meta.json`.
fn rows_of(path: &Path) -> Option<PathBuf> {
    let path = uncompressed(path);
    let name = path.file_name()?.to_str().filter(|name| name.starts_with("agent-"))?;
    let stem = [ROWS, META].iter().find_map(|extension| name.strip_suffix(extension)?.strip_suffix('.'))?;
    let rows = path.with_file_name(format!("{stem}.{ROWS}"));
    present(&rows).or(Some(rows))
}

fn meta_of(rows_path: &Path) -> PathBuf {
    uncompressed(rows_path).with_extension(META)
}

/// One that is missing or half-written says nothing yet.
fn read_meta(rows_path: &Path) -> Result<Meta> {
    let (path, rows_path) = (meta_of(rows_path), uncompressed(rows_path));
    let read = || match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(Meta::default()),
        bytes => match serde_json::from_slice(&bytes?) {
            Err(error) if error.is_eof() => Ok(Meta::default()),
            meta => Ok(meta?),
        },
    };
    let meta = read().with_context(|| format!("cannot read {}", path.display()))?;

    let stem = rows_path.file_stem().unwrap_or_default().to_string_lossy();
    Ok(Meta { agent_id: stem.strip_prefix("agent-").unwrap_or_default().to_owned(), ..meta })
}
