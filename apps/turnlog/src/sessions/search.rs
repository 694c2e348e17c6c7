//! `turnlog sessions search`.

use anyhow::Result;
use clap::Args;
use futures::{StreamExt, TryStreamExt};
use turnlog_client::Client;
use turnlog_client::v1::{Message, SearchHit, SearchMessagesRequest};
use turnlog_command_line::display::entry;
use turnlog_command_line::display::text::{LINE_COLUMNS, clip};
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions search flaky test
  turnlog sessions search '\"connection refused\"' --session SESSION
  turnlog sessions search 東京 --json | jq -r .sessionId";

/// Find words in messages and tool calls, newest session first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Search {
    /// The words, in any order and any case. Words in double quotes must stand together
    #[arg(required = true)]
    query: Vec<String>,

    /// Search this session alone
    #[arg(long, value_name = "ID")]
    session: Option<String>,

    /// The most to list
    #[arg(long, value_name = "COUNT", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

impl Search {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let request = SearchMessagesRequest {
            query: self.query.join(" "),
            session_id: self.session.unwrap_or_default(),
            page_size: self.limit.saturating_add(1),
            ..Default::default()
        };
        let mut rest = client.search(request).fuse();
        let hits: Vec<SearchHit> = rest.by_ref().take(self.limit as usize).try_collect().await?;

        if hits.is_empty() {
            output::note("Nothing was found.");
        } else {
            output::list(&hits, json, ["SESSION", "SEQ", "FROM", "TEXT"], row)?;
        }

        if rest.try_next().await?.is_some() {
            output::note(format!("These are the first {}. `--limit` lists more.", self.limit));
        }
        Ok(())
    }
}

fn row(hit: &SearchHit) -> [String; 4] {
    let label = entry::label(&Message { kind: hit.kind, role: hit.role, ..Message::default() });
    [hit.session_id.clone(), hit.seq.to_string(), label, clip(&hit.snippet, LINE_COLUMNS)]
}
