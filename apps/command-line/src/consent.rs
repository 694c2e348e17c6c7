//! Asking before what cannot be undone.

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::Terminal;
use crate::display::text::one_line;

/// The option of a command that destroys data.
#[derive(Args)]
pub struct Consent {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    /// Fails unless the person wants to `act`, which is worded as an order.
    pub async fn require(&self, act: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        let act = one_line(act);
        let terminal = Terminal::open().with_context(|| format!("this would {act}; add --yes to do so"))?;
        ensure!(terminal.agrees(&format!("Really {act}?")).await, "nothing was changed");
        Ok(())
    }
}
