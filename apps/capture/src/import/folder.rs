//! Importing whatever some source recognises under a path, one unit after another.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use turnlog_client::v1::ImportSummary;
use turnlog_command_line::display::text::{counted, joined};
use turnlog_command_line::output;

use super::feed::OpenImport;
use super::importer::{Importer, concerns_every_file, summarise};
use super::input::{self, Loners, Unit, Unread};

/// Opens and closes the imports of units, and adds up what they did.
pub struct FolderImport {
    importer: Importer,
    /// The only source to take, if one is named.
    source: Option<String>,
    is_followed: bool,
    loners: Loners,
    totals: Totals,
}

#[derive(Default)]
struct Totals {
    counts: ImportSummary,
    sources: BTreeSet<String>,
    session_ids: BTreeSet<String>,
    read_count: u64,
    skipped_count: u64,
}

impl FolderImport {
    pub fn new(importer: Importer, source: Option<String>, is_followed: bool) -> FolderImport {
        FolderImport { importer, source, is_followed, loners: Loners::default(), totals: Totals::default() }
    }

    /// The units under `root`. A folder that cannot be read is a problem, and the rest is still found.
    pub fn find(&self, root: &Path) -> Vec<Unit> {
        let told = |error: anyhow::Error| self.importer.problem(error.to_string());
        input::find(root).into_iter().filter_map(|unit| unit.map_err(told).ok()).collect()
    }

    /// Imports each of `units` to its end, and tells the totals.
    pub async fn import(&mut self, name: &str, units: &[Unit]) -> Result<()> {
        let sizes: Vec<u64> = units.iter().map(|unit| unit.stamps().size_bytes()).collect();
        let importer = self.importer.with_bar(name, Some(sizes.iter().sum()))?;
        let without_bar = std::mem::replace(&mut self.importer, importer);

        let mut done_bytes = 0;
        for (unit, size_bytes) in units.iter().zip(sizes) {
            let imported = self.import_unit(unit).await;
            self.tolerate(unit, imported)?;

            done_bytes += size_bytes;
            self.importer.bar.set_position(done_bytes);
        }

        std::mem::replace(&mut self.importer, without_bar).bar.finish_and_clear();
        let Totals { read_count, skipped_count, .. } = self.totals;
        let files = format!("{} read and {skipped_count} skipped", counted(read_count, "file"));
        output::note(format!("{name}: {files}: {}", self.take_totals()));
        Ok(())
    }

    async fn import_unit(&mut self, unit: &Unit) -> Result<()> {
        while let Some(mut feed) = self.open(unit).await? {
            feed.pump().await?;
            if self.close(feed).await? {
                self.totals.read_count += 1;
                return Ok(());
            }
        }
        self.totals.skipped_count += 1;
        Ok(())
    }

    /// Begins to import a unit, unless it is of no source that is wanted.
    pub async fn open(&self, unit: &Unit) -> Result<Option<OpenImport>> {
        let is_wanted = |source| self.source.as_deref().is_none_or(|wanted| wanted == source);
        let source = match unit.source(self.is_followed) {
            // It is not of the one source that is wanted.
            Err(error) if error.is::<Unread>() && self.source.is_some() => None,
            source => source?,
        };
        if !source.is_some_and(is_wanted) {
            return Ok(None);
        }
        for path in unit.dependants().iter().filter(|path| !self.loners.has(path)) {
            if let Some((session_id, run_id)) = input::place_alone(path)
                && self.importer.has_run(&session_id, run_id).await?
            {
                self.loners.add(path);
            }
        }

        let input = unit.open(self.is_followed, &self.loners)?;
        Ok(Some(OpenImport::open(&self.importer, input, &self.loners)))
    }

    /// Ends an import, and says whether its unit is done with or must be sent again.
    pub async fn close(&mut self, feed: OpenImport) -> Result<bool> {
        let (summary, must_repeat) = feed.close().await?;
        let Totals { counts, sources, session_ids, .. } = &mut self.totals;

        counts.stored_count += summary.stored_count;
        if must_repeat {
            return Ok(false);
        }
        counts.duplicate_count += summary.duplicate_count;
        counts.problem_count += summary.problem_count;
        for (kind, count) in summary.skipped {
            *counts.skipped.entry(kind).or_default() += count;
        }
        sources.insert(summary.source);
        session_ids.extend(summary.session_ids);
        Ok(true)
    }

    /// Makes a problem of a unit's failure, unless the next unit would fail in the same way.
    pub fn tolerate(&self, unit: &Unit, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(error) if !concerns_every_file(&error) => {
                self.importer.problem(format!("{}: {error:#}", unit.path().display()));
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// What has been done since the totals were last taken.
    pub fn take_totals(&mut self) -> String {
        let Totals { counts, sources, session_ids, .. } = std::mem::take(&mut self.totals);
        summarise(&ImportSummary {
            source: joined(", ", sources),
            session_ids: Vec::from_iter(session_ids),
            ..counts
        })
    }
}
