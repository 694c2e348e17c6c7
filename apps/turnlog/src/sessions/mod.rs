//! `turnlog sessions`: finding sessions, seeing where they stand, and unsticking them.

mod answer;
mod cancel;
mod checkpoints;
mod delete;
mod fork;
mod list;
mod rewind;
mod search;
mod show;
mod update;

use anyhow::Result;
use clap::{Args, Subcommand};
use turnlog_command_line::connection::Remote;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions list
  turnlog sessions show SESSION
  turnlog sessions answer SESSION --approve
  turnlog sessions cancel SESSION
  turnlog sessions delete SESSION --yes";

/// List, search, inspect, rename, fork, rewind, answer, cancel and delete sessions
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Sessions {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    List(list::List),
    Show(show::Show),
    Search(search::Search),
    Update(update::Update),
    Fork(fork::Fork),
    Rewind(rewind::Rewind),
    Checkpoints(checkpoints::Checkpoints),
    Answer(answer::Answer),
    Cancel(cancel::Cancel),
    Delete(delete::DeleteSession),
}

impl Sessions {
    pub async fn run(self) -> Result<()> {
        let client = self.remote.connection.client()?;
        match self.action {
            Action::List(action) => action.run(&client, self.remote.json).await,
            Action::Show(action) => action.run(&client, self.remote.json).await,
            Action::Search(action) => action.run(&client, self.remote.json).await,
            Action::Update(action) => action.run(&client, self.remote.json).await,
            Action::Fork(action) => action.run(&client, self.remote.json).await,
            Action::Rewind(action) => action.run(&client, self.remote.json).await,
            Action::Checkpoints(action) => action.run(&client, self.remote.json).await,
            Action::Answer(action) => action.run(&client, self.remote.json).await,
            Action::Cancel(action) => action.run(&client, self.remote.json).await,
            Action::Delete(action) => action.run(&client, self.remote.json).await,
        }
    }
}
