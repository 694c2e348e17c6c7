//! `turnlog sessions search`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use futures::{StreamExt, TryStreamExt};
use turnlog_client::Client;
use turnlog_client::v1::{Message, Role, SearchHit, SearchMessagesRequest, SearchOrder, SessionFilter};
use turnlog_command_line::display::entry;
use turnlog_command_line::display::text::{LINE_COLUMNS, clip};
use turnlog_command_line::filter::Filter;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sessions search flaky test
  turnlog sessions search '\"connection refused\"' --session SESSION
  turnlog sessions search refund --role user --end-user ada --relevance
  turnlog sessions search 東京 --json | jq -r .sessionId";

/// Find words in titles, messages and tool calls, newest session first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Search {
    /// Words or their beginnings, in any order and any case. Words in double quotes must be whole, and stand together
    #[arg(required = true)]
    query: Vec<String>,

    /// Search this session alone
    #[arg(long, value_name = "ID")]
    session: Option<String>,

    /// The most to list
    #[arg(long, value_name = "COUNT", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,

    /// Only entries that speak for this role
    #[arg(long)]
    role: Option<Speaker>,

    /// List the best matches first
    #[arg(long)]
    relevance: bool,

    #[command(flatten)]
    filter: Filter,
}

#[derive(Clone, Copy, ValueEnum)]
enum Speaker {
    User,
    Assistant,
    System,
    Tool,
}

impl Search {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let role = match self.role {
            None => Role::Unspecified,
            Some(Speaker::User) => Role::User,
            Some(Speaker::Assistant) => Role::Assistant,
            Some(Speaker::System) => Role::System,
            Some(Speaker::Tool) => Role::Tool,
        };
        let request = SearchMessagesRequest {
            filter: Some(SessionFilter { created: self.filter.times(), ..self.filter.sessions()? }),
            role: role.into(),
            include_titles: true,
            order_by: if self.relevance { SearchOrder::Relevance } else { SearchOrder::Newest }.into(),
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
    let label = match hit.seq {
        0 => "title".to_owned(),
        _ => entry::label(&Message { kind: hit.kind, role: hit.role, ..Message::default() }),
    };
    [hit.session_id.clone(), hit.seq.to_string(), label, clip(&hit.snippet, LINE_COLUMNS)]
}
