//! `turnlog sessions update`.

use anyhow::Result;
use clap::{ArgGroup, Args};
use turnlog_client::Client;
use turnlog_client::v1::UpdateSessionRequest;
use turnlog_command_line::filter::label;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions update SESSION --title 'Refund for order 1042'
  turnlog sessions update SESSION --label team=billing --remove-label urgent";

/// Set a session's title, or set or remove labels
///
/// What is not named stays as it is. This works on a session that has ended, too.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group = ArgGroup::new("change").args(["title", "labels", "remove_labels"]).required(true).multiple(true))]
pub struct Update {
    /// The session's id
    session: String,

    /// The new title
    #[arg(long)]
    title: Option<String>,

    /// A label to set. Repeat it for several
    #[arg(long = "label", value_name = "NAME=VALUE", value_parser = label)]
    labels: Vec<(String, String)>,

    /// A label to remove. Repeat it for several
    #[arg(long = "remove-label", value_name = "NAME")]
    remove_labels: Vec<String>,
}

impl Update {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let request = UpdateSessionRequest {
            session_id: self.session.clone(),
            title: self.title,
            labels: self.labels.into_iter().collect(),
            remove_labels: self.remove_labels,
            ..UpdateSessionRequest::default()
        };
        let updated = client.update_session(request).await?;

        output::note(format!("Updated the session {}.", self.session));
        if json { output::json(&updated) } else { Ok(()) }
    }
}
