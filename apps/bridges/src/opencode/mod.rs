//! The bridge to `opencode serve`.

mod api;
mod conversation;
mod request;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use api::Api;
use clap::Args;
use conversation::OpencodeRun;
use reqwest::Url;

use crate::{BridgedRun, Claims, Stop};

/// Answer with a running `opencode serve`
#[derive(Args)]
pub struct Opencode {
    /// opencode's address
    #[arg(long, value_name = "URL")]
    opencode_url: Url,

    #[command(flatten)]
    pub(super) claims: Claims,

    /// The project's folder, on opencode's machine [default: the one that it was started in]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,

    /// How long opencode may be out of reach, or idle in an unfinished turn, before the run fails
    #[arg(long, default_value_t = 60_000, value_name = "MS")]
    stall_timeout_ms: u64,

    /// opencode's user, if it has a password
    #[arg(long, env = "OPENCODE_SERVER_USERNAME", default_value = "opencode", value_name = "NAME")]
    username: String,

    /// opencode's password
    #[arg(long, env = "OPENCODE_SERVER_PASSWORD", hide_env_values = true)]
    password: Option<String>,
}

impl Opencode {
    pub(super) async fn check(&self) -> Result<()> {
        let address = self.opencode_url.origin().ascii_serialization();
        Api::new(self)?
            .busy_sessions()
            .await
            .map(drop)
            .with_context(|| format!("cannot use opencode at {address}"))
    }

    pub(super) async fn answer(&self, turn: &mut BridgedRun) -> Result<(), Stop> {
        let api = Api::new(self).map_err(|error| Stop::backend_failed(error.to_string()))?;
        OpencodeRun::new(&api, turn, Duration::from_millis(self.stall_timeout_ms))?.run().await
    }
}
