//! From the `recording` format to a folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::io::AsyncBufReadExt;
use tokio_util::io::StreamReader;
use turnlog_client::Stream;
use turnlog_command_line::output;
use turnlog_views::recording::{Action, Dates};

use super::{Layout, cannot_write};

/// The lines of an export that hold its dates.
const DATE_LINES: usize = 2;

/// The same export, which says at its end if it had no actions, as that of a conversation has none.
pub fn noting_no_actions(export: Stream<Bytes>) -> Stream<Bytes> {
    let counting = stream::try_unfold((export, 0), |(mut export, line_count)| async move {
        let chunk = export.try_next().await?;
        if chunk.is_none() && line_count <= DATE_LINES {
            output::note("the session has no recorded actions; `--format markdown` shows a conversation");
        }
        Ok(chunk.map(|chunk| {
            let line_count = line_count + chunk.iter().filter(|byte| **byte == b'\n').count();
            (chunk, (export, line_count))
        }))
    });
    counting.fuse().boxed()
}

impl Layout {
    /// Writes an export, in place of any recording that was here.
    pub async fn unpack(&self, export: Stream<Bytes>) -> Result<()> {
        let mut lines = StreamReader::new(export.map_err(io::Error::other)).lines();
        let start = lines.next_line().await?.context("the session has no events")?;
        let mut dates: Dates = serde_json::from_str(&start).context("the export has no start")?;

        self.create()?;
        let old_screenshots = self.own_screenshots()?;
        let draft_path = self.actions_path().with_added_extension("part");
        let mut draft = File::create(&draft_path).with_context(|| cannot_write(&draft_path))?;

        let mut number = 0;
        while let Some(line) = lines.next_line().await? {
            let Ok::<Action, _>(mut action) = serde_json::from_str(&line) else {
                let end: Dates = serde_json::from_str(&line).context("the export has no end")?;
                dates = Dates { started_at: dates.started_at, ..end };
                continue;
            };

            number += 1;
            if let Some(base64) = action.screenshot_base64.take() {
                self.write_screenshot(&mut action, number, &BASE64_STANDARD.decode(base64)?)?;
            }
            draft
                .write_all((action.to_line() + "\n").as_bytes())
                .with_context(|| cannot_write(&draft_path))?;
        }
        fs::rename(draft_path, self.actions_path()).with_context(|| cannot_write(&self.actions_path()))?;

        for stale in old_screenshots.difference(&self.own_screenshots()?) {
            // One that is gone already needs no removing.
            fs::remove_file(self.folder.join(stale)).ok();
        }
        self.conclude(&dates)
    }

    /// The screenshots that an export would have written for the actions that are here, and no other file.
    fn own_screenshots(&self) -> Result<BTreeSet<String>> {
        let with_screenshot = (1..).zip(self.actions()?).filter(|(_, action)| action.screenshot.is_some());
        Ok(with_screenshot.map(|(number, action)| action.screenshot_path(number)).collect())
    }
}
