//! `turnlog budgets`: the most that hosted agents may spend.

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use futures::TryStreamExt;
use turnlog_client::Client;
use turnlog_client::v1::{Budget, BudgetPeriod, ListBudgetsRequest, SetBudgetRequest};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::display::text::{counted, joined};
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog budgets set --usd 500 --per month
  turnlog budgets set --each-end-user --usd 0.50 --per day
  turnlog budgets set --end-user ada --tokens 2000000 --per day
  turnlog budgets list
  turnlog budgets list --end-user ada
  turnlog budgets delete --end-user ada --per day";

/// Limit what the tenant or an end user may spend in a day or a month
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Budgets {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// Set a budget, in place of the one for the same people and period
    #[command(group = ArgGroup::new("limit").args(["usd", "tokens"]).required(true).multiple(true))]
    Set {
        /// The most in US dollars
        #[arg(long, value_name = "N")]
        usd: Option<f64>,

        /// The most tokens, of input and output together
        #[arg(long, value_name = "N")]
        tokens: Option<u64>,

        #[command(flatten)]
        cover: Cover,
    },
    /// List the budgets, and what has been spent of each
    List {
        /// Only those that hold for this end user
        #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
        end_user: Option<String>,
    },
    /// Remove a budget
    Delete(Cover),
}

/// Whom a budget covers, and for how long.
#[derive(Args)]
struct Cover {
    /// For this end user [default: for the tenant as a whole]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    end_user: Option<String>,

    /// For each end user who has no budget of their own
    #[arg(long, conflicts_with = "end_user")]
    each_end_user: bool,

    /// When it starts again, in UTC
    #[arg(long, value_name = "PERIOD")]
    per: Period,
}

#[derive(Clone, Copy, ValueEnum)]
enum Period {
    Day,
    Month,
}

impl From<Cover> for Budget {
    fn from(cover: Cover) -> Budget {
        let period = match cover.per {
            Period::Day => BudgetPeriod::Day,
            Period::Month => BudgetPeriod::Month,
        };
        Budget {
            end_user: cover.end_user.unwrap_or_default(),
            each_end_user: cover.each_end_user,
            period: period.into(),
            ..Budget::default()
        }
    }
}

impl Budgets {
    pub async fn run(self) -> Result<()> {
        let (client, json) = (self.remote.connection.client()?, self.remote.json);

        match self.action {
            Action::Set { usd, tokens, cover } => {
                let budget = Some(Budget { max_cost_usd: usd, max_tokens: tokens, ..cover.into() });
                let set = client.admin().set_budget(SetBudgetRequest { budget }).await?.into_inner();
                print(set.budget.as_slice(), json)
            }
            Action::List { end_user } => list(&client, end_user.unwrap_or_default(), json).await,
            Action::Delete(cover) => {
                let request = SetBudgetRequest { budget: Some(cover.into()) };
                let removed = client.admin().set_budget(request).await?.into_inner();
                ensure!(removed.existed, "there is no such budget; `turnlog budgets list` shows them");
                output::note("Deleted the budget.");
                if json { output::json(&removed) } else { Ok(()) }
            }
        }
    }
}

async fn list(client: &Client, end_user: String, json: bool) -> Result<()> {
    let request = ListBudgetsRequest { end_user, page_size: u32::MAX, ..Default::default() };
    let budgets: Vec<Budget> = client.list_budgets(request).try_collect().await?;
    if budgets.is_empty() {
        output::note("There are no such budgets.");
        return Ok(());
    }
    print(&budgets, json)
}

fn print(budgets: &[Budget], json: bool) -> Result<()> {
    output::list(budgets, json, ["FOR", "PER", "LIMIT", "SPENT"], |budget| {
        let whom = match budget {
            Budget { each_end_user: true, .. } => "each end user".to_owned(),
            Budget { end_user, .. } if end_user.is_empty() => "the tenant".to_owned(),
            Budget { end_user, .. } => format!("end user {end_user}"),
        };
        let period = if budget.period() == BudgetPeriod::Month { "month" } else { "day" };
        let spent = budget.spent.map(|spent| amounts(spent.cost_usd, Some(spent.total_tokens())));
        [whom, period.to_owned(), amounts(budget.max_cost_usd, budget.max_tokens), spent.unwrap_or_default()]
    })
}

fn amounts(cost_usd: Option<f64>, tokens: Option<u64>) -> String {
    let amounts = [cost_usd.map(|cost| format!("${cost:.4}")), tokens.map(|count| counted(count, "token"))];
    joined(", ", amounts.into_iter().flatten())
}
