//! `turnlog quotas`: how much a tenant may have, and how much it has.

use anyhow::Result;
use clap::{Args, Subcommand};
use indicatif::{HumanBytes, HumanCount};
use turnlog_client::v1::{GetQuotasRequest, QuotaReport, SetQuotasRequest};
use turnlog_command_line::connection::{AdminConnection, Connection};
use turnlog_command_line::display::table;
use turnlog_command_line::output;
use turnlog_core::quota::{self, Quota};

const EXAMPLES: &str = "\
Examples:
  turnlog quotas set acme events_per_second=1000 bytes_per_second=4MiB stored_bytes=10GiB
  turnlog quotas set acme open_streams=200 concurrent_runs=none
  turnlog quotas show
  turnlog quotas show --tenant acme";

/// Set a tenant's quotas, or show them with their use
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Quotas {
    #[command(subcommand)]
    action: Action,

    /// Print proto3 JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Change some of a tenant's limits, with the operator's key
    Set {
        /// The tenant's name
        tenant: String,

        /// Any of events_per_second, bytes_per_second, stored_bytes, open_streams and concurrent_runs, each with a
        /// number, a size such as 10GiB, or `none`
        #[arg(required = true, value_name = "NAME=LIMIT")]
        limits: Vec<String>,

        #[command(flatten)]
        connection: AdminConnection,
    },
    /// Show the limits, and how much of each is used
    Show {
        #[command(flatten)]
        connection: Connection,
    },
}

impl Quotas {
    pub async fn run(self) -> Result<()> {
        let report = match self.action {
            Action::Set { tenant, limits, connection } => {
                let limits = Some(quota::parse(&limits.join(",")).map_err(anyhow::Error::msg)?);
                let request = SetQuotasRequest { tenant, limits };
                connection.client()?.admin().set_quotas(request).await?.into_inner().report
            }
            Action::Show { connection } => {
                connection.client()?.admin().get_quotas(GetQuotasRequest {}).await?.into_inner().report
            }
        };

        let report = report.unwrap_or_default();
        if self.json { output::json(&report) } else { output::write(describe(&report)) }
    }
}

fn describe(report: &QuotaReport) -> String {
    let (limits, used) = (report.limits.unwrap_or_default(), report.used.unwrap_or_default());

    let row = |quota: &Quota| {
        let amount = |amount: u64| match quota {
            Quota::BytesPerSecond | Quota::StoredBytes => HumanBytes(amount).to_string(),
            _ => HumanCount(amount).to_string(),
        };
        let limit = quota.of(&limits).map_or("none".to_owned(), amount);
        [quota.name().to_owned(), limit, quota.of(&used).map(amount).unwrap_or_default()]
    };
    let heading = ["QUOTA", "LIMIT", "USED"].map(String::from);
    table::align("", [heading].into_iter().chain(Quota::ALL.iter().map(row)))
}
