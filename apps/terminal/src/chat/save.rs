//! `/save`: the conversation as a Markdown file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{Event, InteractionKind, Role};
use turnlog_command_line::display::text::one_line;
use turnlog_command_line::{Terminal, output};

use super::Talk;

impl Talk {
    pub(super) async fn save(&self, name: Option<&str>) -> Result<()> {
        let markdown = self.markdown().await?;
        let path = match name {
            Some(name) => write_named(name, &markdown).await?,
            None => write_new(&markdown).context("cannot write in the current folder")?,
        };
        output::note(format!("Saved {}", path.display()));
        Ok(())
    }

    /// The turns since the history was last cleared.
    async fn markdown(&self) -> Result<String> {
        let mut events = match self.session().await? {
            Some(session) => self.events_since_clear(session.head_seq).await?,
            None => Vec::new(),
        };
        let has_turns = events.iter().any(Event::starts_run);
        ensure!(has_turns, "there are no turns to save");

        events.retain(is_saved);
        Ok(turnlog_views::format("markdown")?.export(&self.conversation.session_id, &events))
    }
}

/// Once the event that begins a thing is left out, its later ones change nothing.
fn is_saved(event: &Event) -> bool {
    match &event.body {
        // An imported session may hold its system prompt as an item.
        Some(Body::ItemStarted(item)) => item.role() != Role::System,
        // The call and its result are there as items too.
        Some(Body::InteractionRequested(request)) => request.kind() != InteractionKind::ClientTool,
        _ => true,
    }
}

async fn write_named(name: &str, markdown: &str) -> Result<PathBuf> {
    // No shell has seen this name.
    let in_home = name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let path = in_home.unwrap_or_else(|| name.into());
    ensure!(!path.is_dir(), "{name} is a folder");

    let written = match create(&path, markdown) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => match Terminal::open() {
            Some(terminal) if terminal.agrees(&format!("Overwrite {}?", one_line(name))).await => {
                fs::write(&path, markdown)
            }
            _ => bail!("{name} exists, so nothing was saved"),
        },
        created => created,
    };
    written.with_context(|| format!("cannot write {name}"))?;
    Ok(path)
}

/// Writes a file that is named after the time, with a number if that name is taken.
fn write_new(markdown: &str) -> io::Result<PathBuf> {
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S").to_string();
    let (mut path, mut number) = (PathBuf::from(format!("chat-{time}.md")), 1);
    loop {
        match create(&path, markdown) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            created => return created.map(|()| path),
        }
        path = format!("chat-{time}-{number}.md").into();
    }
}

fn create(path: &Path, markdown: &str) -> io::Result<()> {
    File::create_new(path)?.write_all(markdown.as_bytes())
}
