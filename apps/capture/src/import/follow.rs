//! Keeping up with files as they grow, appear and are replaced.
//!
//! It polls rather than use file notifications, which works on any file system and for any number of
//! folders. Only a file that has changed lately has an open import. One that wakes is sent from its beginning,
//! since a source needs that, and the server stores only what is new.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use turnlog_command_line::output;

use super::feed::OpenImport;
use super::folder::FolderImport;
use super::importer::concerns_every_file;
use super::input::{Stamps, Unit};

const PAUSE: Duration = Duration::from_millis(500);
/// The pause is this many times as long as a scan, if that is longer, so a huge folder costs little.
const PAUSE_PER_LOOK: u32 = 10;
const OPEN_IMPORTS: usize = 32;
/// Closing an import interrupts its open runs, so this outlasts most of an agent's silences.
const QUIET: Duration = Duration::from_secs(300);
/// Failures that are closer together than this are reported once.
const SAME_OUTAGE: Duration = Duration::from_secs(60);
/// The timeout for closing the open imports at exit.
const FAREWELL: Duration = Duration::from_secs(10);

pub struct FileWatcher {
    folder: FolderImport,
    roots: Vec<PathBuf>,
    /// How each unit stood just before it was last sent.
    sent: HashMap<Unit, Stamps>,
    /// The open imports, and when each last had something to send.
    open: HashMap<Unit, (OpenImport, Instant)>,
    /// When the server was last found to be away.
    last_outage: Option<Instant>,
}

impl FileWatcher {
    pub fn new(folder: FolderImport, roots: Vec<PathBuf>) -> FileWatcher {
        FileWatcher { folder, roots, sent: HashMap::new(), open: HashMap::new(), last_outage: None }
    }

    /// Imports what is there, and then what comes, until Ctrl-C or SIGTERM.
    pub async fn run(mut self) -> Result<()> {
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        tokio::select! {
            failure = self.follow() => return failure,
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }

        // An import that is dropped keeps what it has stored.
        tokio::time::timeout(FAREWELL, self.close_all()).await.unwrap_or(Ok(()))?;
        output::note(format!("while following: {}", self.folder.take_totals()));
        Ok(())
    }

    async fn follow(&mut self) -> Result<()> {
        for root in &self.roots {
            let units = self.folder.find(root);
            self.sent.extend(units.iter().map(|unit| (unit.clone(), unit.stamps())));
            self.folder.import(&root.display().to_string(), &units).await?;
        }
        output::note("following, until Ctrl-C");

        loop {
            let start = Instant::now();
            let changed = self.look();
            let pause = PAUSE.max(start.elapsed() * PAUSE_PER_LOOK);

            let outcome = self.catch_up(changed).await;
            self.weather(outcome)?;
            tokio::time::sleep(pause).await;
        }
    }

    /// The units that have changed since they were sent.
    fn look(&self) -> Vec<(Unit, Stamps)> {
        let units = self.roots.iter().filter(|root| root.exists()).flat_map(|root| self.folder.find(root));
        let stamped = units.map(|unit| (unit.clone(), unit.stamps()));
        stamped.filter(|(unit, stamps)| self.sent.get(unit) != Some(stamps)).collect()
    }

    async fn catch_up(&mut self, changed: Vec<(Unit, Stamps)>) -> Result<()> {
        while let Some(unit) = self.quietest(|feed, since| feed.is_spent() || since.elapsed() > QUIET) {
            self.close(&unit).await?;
        }

        for (unit, stamps) in changed {
            let outcome = self.send(&unit).await;
            self.folder.tolerate(&unit, outcome)?;
            self.sent.insert(unit, stamps);
        }
        Ok(())
    }

    async fn send(&mut self, unit: &Unit) -> Result<()> {
        let can_go_on =
            self.open.get_mut(unit).is_some_and(|(feed, _)| feed.input.refresh().unwrap_or(false));
        if !can_go_on {
            self.close(unit).await?;
            let Some(feed) = self.folder.open(unit).await? else { return Ok(()) };

            if let Some(quietest) = self.quietest(|_, _| self.open.len() >= OPEN_IMPORTS) {
                self.close(&quietest).await?;
            }
            self.open.insert(unit.clone(), (feed, Instant::now()));
        }

        let Some((feed, since)) = self.open.get_mut(unit) else { return Ok(()) };
        *since = Instant::now();
        feed.pump().await
    }

    /// Of the open imports that are chosen, the one that has been quiet for longest.
    fn quietest(&self, is_chosen: impl Fn(&OpenImport, Instant) -> bool) -> Option<Unit> {
        let chosen = self.open.iter().filter(|(_, (feed, since))| is_chosen(feed, *since));
        chosen.min_by_key(|(_, (_, since))| *since).map(|(unit, _)| unit.clone())
    }

    async fn close(&mut self, unit: &Unit) -> Result<()> {
        let Some((feed, _)) = self.open.remove(unit) else { return Ok(()) };
        let closed = self.folder.close(feed).await;

        if closed.as_ref().map_or_else(concerns_every_file, |is_done| !is_done) {
            self.sent.remove(unit);
        }
        self.folder.tolerate(unit, closed.map(drop))
    }

    async fn close_all(&mut self) -> Result<()> {
        while let Some(unit) = self.quietest(|_, _| true) {
            self.close(&unit).await?;
        }
        Ok(())
    }

    /// Tolerates a server outage. What was not stored counts as changed, and so is sent again.
    fn weather(&mut self, outcome: Result<()>) -> Result<()> {
        let Err(error) = outcome else { return Ok(()) };
        if !error.downcast_ref().is_some_and(turnlog_client::Error::is_unavailable) {
            return Err(error);
        }

        if self.last_outage.replace(Instant::now()).is_none_or(|last| last.elapsed() > SAME_OUTAGE) {
            output::note(format!("{error}; trying again"));
        }
        Ok(())
    }
}
