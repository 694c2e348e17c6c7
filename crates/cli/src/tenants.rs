//! `turnlog tenants`: what the operator does.

use anyhow::Result;
use clap::{Args, Subcommand};
use turnlog_client::v1::CreateTenantRequest;

use crate::connection::AdminConnection;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  export TURNLOG_API_KEY=$(turnlog tenants create acme)";

/// Manage tenants, with the operator's key
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Tenants {
    #[command(subcommand)]
    action: Action,

    /// Print proto3 JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,

    #[command(flatten)]
    connection: AdminConnection,
}

#[derive(Subcommand)]
enum Action {
    /// Make a tenant, and print its key
    #[command(after_help = EXAMPLES)]
    Create {
        /// A name that no other tenant has
        name: String,
    },
    Delete(crate::delete::DeleteTenant),
    Export(crate::archive::Export),
    Import(crate::archive::Import),
}

impl Tenants {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.client()?;
        let name = match self.action {
            Action::Create { name } => name,
            Action::Delete(action) => return action.run(&client, self.json).await,
            Action::Export(action) => return action.run(&client, self.json).await,
            Action::Import(action) => return action.run(&client, self.json).await,
        };
        let request = CreateTenantRequest { name: name.clone() };
        let created = client.admin().create_tenant(request).await?.into_inner();

        output::note(format!("Created the tenant {name}. Its key cannot be shown again."));
        if self.json { output::json(&created) } else { output::line(&created.api_key) }
    }
}
