//! A file, and with a Claude Code transcript those of its sub-agents, in `SESSION/subagents/`.
//!
//! They are merged by time, as one file would have been written, so what is there at any moment is a beginning
//! of what is there later. A sub-agent's `.meta.json` follows its call, which makes it a scope of that run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Input;
use super::lines::{Line, Lines};

const META: &str = "meta.json";
const ROWS: &str = "jsonl";

/// What the source needs of a `.meta.json`.
#[derive(Default, Deserialize, Serialize, PartialEq)]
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

/// The sub-agents whose caller's run was stored, and ended, without them. Each becomes a run of its own.
#[derive(Clone, Default)]
pub struct Latecomers(Arc<Mutex<BTreeSet<PathBuf>>>);

impl Latecomers {
    /// Says whether `path` holds a sub-agent that was not known to be late.
    pub fn add(&self, path: &Path) -> bool {
        parent_of(path).is_some() && self.0.lock().is_ok_and(|mut paths| paths.insert(path.to_owned()))
    }

    fn has(&self, path: &Path) -> bool {
        self.0.lock().is_ok_and(|paths| paths.contains(path))
    }
}

pub struct TranscriptInput {
    path: PathBuf,
    is_followed: bool,
    latecomers: Latecomers,
    parent: Strand,
    /// By the path of their rows.
    children: BTreeMap<PathBuf, Child>,
    introductions: Vec<Line>,
}

struct Child {
    meta: Meta,
    strand: Strand,
    has_joined: bool,
}

/// One file of the merge.
struct Strand {
    lines: Lines,
    head: Option<Line>,
    /// The time of `head`, or of the last row that had one. As text, these times sort rightly.
    time: String,
}

impl TranscriptInput {
    pub fn new(path: &Path, is_followed: bool, latecomers: Latecomers) -> TranscriptInput {
        let (parent, children) = (Strand::new(path, is_followed), BTreeMap::new());
        TranscriptInput {
            path: path.to_owned(),
            is_followed,
            latecomers,
            parent,
            children,
            introductions: Vec::new(),
        }
    }

    /// Lets in the sub-agents that have no call, or whose call the parent has gone past without making.
    fn admit_uncalled(&mut self) -> Result<()> {
        let parent_time = self.parent.peek()?.map(str::to_owned);
        let joined = self.children.values().filter(|child| child.has_joined && child.strand.head.is_some());
        let next_time = joined.map(|child| child.strand.time.clone()).chain(parent_time.clone()).min();

        for child in self.children.values_mut().filter(|child| !child.has_joined) {
            let Some(start) = child.strand.peek()? else { continue };
            child.has_joined = match child.meta.tool_use_id {
                None => true,
                Some(_) => parent_time.is_some() && next_time.as_deref().is_some_and(|next| start < next),
            };
        }
        Ok(())
    }

    /// Lets in the sub-agents whose call is in `line`.
    fn admit_called(&mut self, line: &Line) -> Result<()> {
        let row = String::from_utf8_lossy(&line.bytes);
        if !row.contains(r#""tool_use""#) {
            return Ok(());
        }

        for (path, child) in self.children.iter_mut().rev().filter(|(_, child)| !child.has_joined) {
            if child.meta.tool_use_id.as_ref().is_some_and(|id| row.contains(&format!("\"{id}\""))) {
                child.has_joined = true;
                let bytes = (serde_json::to_string(&Introduction { meta: &child.meta })? + "\n").into_bytes();
                self.introductions.push(Line {
                    path: path.with_extension(META).into(),
                    number: 1,
                    bytes,
                    problem: None,
                });
            }
        }
        Ok(())
    }
}

impl Input for TranscriptInput {
    /// The parent comes first, so that no call is seen without its sub-agent.
    fn refresh(&mut self) -> Result<bool> {
        let mut is_intact = self.parent.lines.refresh()?;

        for path in sub_agents(&self.path) {
            let meta = if self.latecomers.has(&path) { Meta::default() } else { read_meta(&path)? };
            is_intact &= self.children.get(&path).is_some_and(|known| known.meta == meta);

            let strand = Strand::new(&path, self.is_followed);
            let child = self.children.entry(path).or_insert(Child { meta, strand, has_joined: false });
            is_intact &= child.strand.lines.refresh()?;
        }
        Ok(is_intact)
    }

    fn next(&mut self) -> Result<Option<Line>> {
        if self.children.is_empty() {
            return Ok(self.parent.lines.next()?);
        } else if let Some(introduction) = self.introductions.pop() {
            return Ok(Some(introduction));
        }

        for child in self.children.values_mut() {
            child.strand.peek()?;
            if !child.has_joined {
                child.strand.lines.close();
            }
        }
        self.admit_uncalled()?;

        // Of rows with the same time the sub-agent's is first, since its caller may be waiting for it.
        let joined =
            self.children.values_mut().filter(|child| child.has_joined).map(|child| &mut child.strand);
        let strands = joined.chain([&mut self.parent]).filter(|strand| strand.head.is_some());
        let line =
            strands.min_by(|one, other| one.time.cmp(&other.time)).and_then(|strand| strand.head.take());

        if let Some(line) = &line {
            self.admit_called(line)?;
        }
        Ok(line)
    }
}

impl Strand {
    fn new(path: &Path, is_followed: bool) -> Strand {
        Strand { lines: Lines::new(path, is_followed), head: None, time: String::new() }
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
    Some(session_folder.with_added_extension(ROWS)).filter(|parent| parent.is_file())
}

pub fn is_of_sub_agent(path: &Path) -> bool {
    rows_of(path).is_some() && path.parent().is_some_and(|folder| folder.ends_with("subagents"))
}

/// Where the rows of each of a transcript's sub-agents are, or will be.
pub fn sub_agents(path: &Path) -> BTreeSet<PathBuf> {
    if path.extension().is_none_or(|extension| extension != ROWS) {
        return BTreeSet::new();
    }
    let entries = fs::read_dir(path.with_extension("").join("subagents")).into_iter().flatten().flatten();
    entries.filter_map(|entry| rows_of(&entry.path())).collect()
}

/// A transcript, and all files of its sub-agents.
pub fn files(path: &Path) -> Vec<PathBuf> {
    let of_children = sub_agents(path).into_iter().flat_map(|rows| [rows.with_extension(META), rows]);
    of_children.chain([path.to_owned()]).collect()
}

/// `agent-ID.jsonl`, for that or for `agent-ID.meta.json`.
fn rows_of(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str().filter(|name| name.starts_with("agent-"))?;
    let stem = [ROWS, META].iter().find_map(|extension| name.strip_suffix(extension)?.strip_suffix('.'))?;
    Some(path.with_file_name(format!("{stem}.{ROWS}")))
}

/// Without its `.meta.json` a sub-agent would be stored in another place, so a broken one stops the import.
fn read_meta(rows_path: &Path) -> Result<Meta> {
    let path = rows_path.with_extension(META);
    let read = || match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(Meta::default()),
        bytes => Ok(serde_json::from_slice(&bytes?)?),
    };
    let meta = read().with_context(|| format!("cannot read {}", path.display()))?;

    let stem = rows_path.file_stem().unwrap_or_default().to_string_lossy();
    Ok(Meta { agent_id: stem.strip_prefix("agent-").unwrap_or_default().to_owned(), ..meta })
}
