//! `turnlog usage`: tokens and cost.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use futures::TryStreamExt;
use turnlog_client::v1::{self, ListUsageRequest, UsageDimension, UsageSum};
use turnlog_command_line::connection::Connection;
use turnlog_command_line::display::table;
use turnlog_command_line::display::text::{counted, decimal, joined};
use turnlog_command_line::filter::Filter;
use turnlog_command_line::output::{self, Layout};

const EXAMPLES: &str = "\
Examples:
  turnlog usage --since 30d
  turnlog usage --by session --end-user ada
  turnlog usage --by end-user --since 30d --csv
  turnlog usage --by label --label-name team
  turnlog usage --by model --session SESSION --json";

/// Sum tokens and cost by day, model, session, end user, agent or label
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Usage {
    /// What to sum by, separated by commas. Days are in UTC
    #[arg(long, value_delimiter = ',', default_value = "day,model", value_name = "WHAT")]
    by: Vec<Dimension>,

    /// The one label that `--by label` is about [default: each, so a session counts under all of its labels]
    #[arg(long, value_name = "NAME")]
    label_name: Option<String>,

    #[command(flatten)]
    layout: Layout,

    #[command(flatten)]
    filter: Filter,

    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,

    /// Only this model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,

    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Dimension {
    Day,
    Model,
    Session,
    EndUser,
    Agent,
    Label,
}

impl Usage {
    pub async fn run(self) -> Result<()> {
        ensure!(
            self.label_name.is_none() || self.by.contains(&Dimension::Label),
            "--label-name is for --by label"
        );
        let mut request = ListUsageRequest {
            session_id: self.session.clone().unwrap_or_default(),
            model: self.model.clone().unwrap_or_default(),
            spent: self.filter.times(),
            filter: Some(self.filter.sessions()?),
            label_name: self.label_name.clone().unwrap_or_default(),
            page_size: u32::MAX,
            ..Default::default()
        };
        for dimension in &self.by {
            request.push_group_by(match dimension {
                Dimension::Day => UsageDimension::Day,
                Dimension::Model => UsageDimension::Model,
                Dimension::Session => UsageDimension::Session,
                Dimension::EndUser => UsageDimension::EndUser,
                Dimension::Agent => UsageDimension::Agent,
                Dimension::Label => UsageDimension::Label,
            });
        }
        let sums: Vec<UsageSum> = self.connection.client()?.list_usage(request).try_collect().await?;

        if self.layout.csv {
            self.layout.print(&sums, CSV_HEADING, csv_row)
        } else if sums.is_empty() {
            output::note("No such usage has been reported.");
            Ok(())
        } else if self.layout.json {
            sums.iter().try_for_each(output::json)
        } else {
            print_table(sums.iter().map(|sum| (self.name(sum), sum.usage, sum.unpriced_count)))?;
            if self.by.contains(&Dimension::Label) && self.label_name.is_none() {
                output::note(
                    "The total has a session once for each of its labels. `--label-name` chooses one.",
                );
            }
            Ok(())
        }
    }

    fn name(&self, sum: &UsageSum) -> String {
        let cells = [
            (Dimension::Day, &sum.day, ""),
            (Dimension::Model, &sum.model, "(no model)"),
            (Dimension::Session, &sum.session_id, "(erased)"),
            (Dimension::EndUser, &sum.end_user, "(no end user)"),
            (Dimension::Agent, &sum.agent, "(no agent)"),
            (Dimension::Label, &sum.label, "(no label)"),
        ];
        let asked = cells.into_iter().filter(|(dimension, ..)| self.by.contains(dimension));
        joined("  ", asked.map(|(_, value, blank)| if value.is_empty() { blank } else { value }))
    }
}

const CSV_HEADING: [&str; 13] = [
    "day",
    "model",
    "session",
    "end_user",
    "agent",
    "label",
    "requests",
    "input",
    "cache_read",
    "cache_write",
    "output",
    "reasoning",
    "usd",
];

fn csv_row(sum: &UsageSum) -> [String; 13] {
    let ([_, input, cache_read, cache_write, output, reasoning, ..], sum) =
        (row(String::new(), sum.usage.unwrap_or_default()), sum.clone());
    let (requests, cost) =
        (sum.request_count.to_string(), decimal(sum.usage.and_then(|usage| usage.cost_usd), 6));
    [
        sum.day,
        sum.model,
        sum.session_id,
        sum.end_user,
        sum.agent,
        sum.label,
        requests,
        input,
        cache_read,
        cache_write,
        output,
        reasoning,
        cost,
    ]
}

/// Prints sums and their total. Each has a name, and a count of the reports that have no cost.
pub fn print_table(sums: impl Iterator<Item = (String, Option<v1::Usage>, u64)>) -> Result<()> {
    let heading = ["", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "REASONING", "TOKENS", "COST"];
    let mut rows = vec![heading.map(String::from)];
    let (mut total, mut unpriced) = (v1::Usage::default(), 0);

    for (name, usage, unpriced_count) in sums {
        total += usage.unwrap_or_default();
        unpriced += unpriced_count;
        rows.push(row(name, usage.unwrap_or_default()));
    }
    rows.push(row("total".to_owned(), total));
    output::write(table::align("", rows))?;

    if total.cost_estimated {
        output::note("A cost with ~ is estimated, wholly or in part, from public prices.");
    }
    if unpriced > 0 {
        output::note(format!("The cost leaves out {} with no known price.", counted(unpriced, "report")));
    }
    Ok(())
}

fn row(name: String, usage: v1::Usage) -> [String; 8] {
    let mark = if usage.cost_estimated { "~" } else { "" };
    [
        name,
        usage.input_tokens.to_string(),
        usage.cache_read_tokens.to_string(),
        usage.cache_write_tokens.to_string(),
        usage.output_tokens.to_string(),
        usage.reasoning_tokens.to_string(),
        usage.total_tokens().to_string(),
        usage.cost_usd.map(|cost| format!("{mark}${cost:.4}")).unwrap_or_default(),
    ]
}
