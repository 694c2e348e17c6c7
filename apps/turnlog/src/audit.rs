//! `turnlog audit`: who did what.

use anyhow::Result;
use clap::Args;
use futures::{StreamExt, TryStreamExt};
use turnlog_client::v1::{AuditEntry, ListAuditEntriesRequest};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::display::time;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog audit
  turnlog audit --all-tenants --limit 1000 --json";

/// List administrative acts and the operator's calls, newest first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Audit {
    /// List the entries of the whole service, with the operator's key
    #[arg(long, conflicts_with = "tenant")]
    all_tenants: bool,

    /// The most entries to list
    #[arg(long, default_value_t = 100, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,

    #[command(flatten)]
    remote: Remote,
}

impl Audit {
    pub async fn run(self) -> Result<()> {
        let Remote { json, connection } = &self.remote;
        let client = if self.all_tenants { connection.operator.client()? } else { connection.client()? };

        let request = ListAuditEntriesRequest { page_size: self.limit, ..Default::default() };
        let entries: Vec<_> =
            client.list_audit_entries(request).take(self.limit as usize).try_collect().await?;
        output::list(&entries, *json, ["TIME", "TENANT", "ACTOR", "ACT", "TARGET", "OUTCOME"], row)
    }
}

fn row(entry: &AuditEntry) -> [String; 6] {
    let AuditEntry { time, tenant_id, tenant, actor, act, target, outcome } = entry.clone();
    [time::moment(time), if tenant.is_empty() { tenant_id } else { tenant }, actor, act, target, outcome]
}
