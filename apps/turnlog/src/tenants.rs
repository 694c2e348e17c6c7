//! `turnlog tenants`: what the operator does.

use anyhow::Result;
use clap::{Args, Subcommand};
use futures::TryStreamExt;
use turnlog_client::Client;
use turnlog_client::v1::{
    CreateTenantRequest, DeleteTenantRequest, ListTenantUsageRequest, ListTenantsRequest,
    ResumeTenantRequest, SuspendTenantRequest, Tenant,
};
use turnlog_command_line::connection::{AdminConnection, Remote};
use turnlog_command_line::consent::Consent;
use turnlog_command_line::display::text::counted;
use turnlog_command_line::display::time;
use turnlog_command_line::filter::Period;
use turnlog_command_line::output;

use crate::usage;

const EXAMPLES: &str = "\
Examples:
  export TURNLOG_API_KEY=$(turnlog tenants create acme)
  turnlog tenants list
  turnlog tenants usage --since 30d
  turnlog tenants suspend acme
  turnlog tenants resume acme
  turnlog tenants delete acme --yes

To act inside a tenant, add --tenant NAME to any other command.";

/// Manage tenants, with the operator's key
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Tenants {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote<AdminConnection>,
}

#[derive(Subcommand)]
enum Action {
    /// Make a tenant, and print its key
    Create {
        /// A name that no other tenant has
        name: String,
    },
    Delete(DeleteTenant),
    Export(crate::archive::Export),
    Import(crate::archive::Import),
    /// List the tenants
    List,
    /// Sum each tenant's tokens and cost
    Usage(Period),
    /// Lock a tenant out, and cancel its agents' runs. Its data stays
    Suspend {
        /// The tenant
        name: String,
    },
    /// Let a suspended tenant back in
    Resume {
        /// The tenant
        name: String,
    },
}

impl Tenants {
    pub async fn run(self) -> Result<()> {
        let (client, json) = (self.remote.connection.client()?, self.remote.json);

        match self.action {
            Action::Create { name } => create(&client, name, json).await,
            Action::List => list(&client, json).await,
            Action::Usage(period) => sum_usage(&client, period, json).await,
            Action::Suspend { name } => suspend(&client, name, json).await,
            Action::Resume { name } => resume(&client, name, json).await,
            Action::Delete(action) => action.run(&client, json).await,
            Action::Export(action) => action.run(&client, json).await,
            Action::Import(action) => action.run(&client, json).await,
        }
    }
}

async fn create(client: &Client, name: String, json: bool) -> Result<()> {
    let created =
        client.admin().create_tenant(CreateTenantRequest { name: name.clone() }).await?.into_inner();

    output::note(format!("Created the tenant {name}. Its key cannot be shown again."));
    if json { output::json(&created) } else { output::line(&created.api_key) }
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let tenants: Vec<Tenant> = client.list_tenants(ListTenantsRequest::default()).try_collect().await?;

    output::list(&tenants, json, ["TENANT", "ID", "CREATED", "SUSPENDED"], |tenant| {
        let [created, suspended] = [tenant.create_time, tenant.suspend_time].map(time::relative);
        [tenant.name.clone(), tenant.tenant_id.clone(), created, suspended]
    })
}

async fn sum_usage(client: &Client, period: Period, json: bool) -> Result<()> {
    let request = ListTenantUsageRequest { spent: period.times(), ..Default::default() };
    let sums: Vec<_> = client.list_tenant_usage(request).try_collect().await?;

    if json {
        return sums.iter().try_for_each(output::json);
    }
    usage::print_table(sums.into_iter().map(|sum| (sum.tenant, sum.usage, sum.unpriced_count)))
}

async fn suspend(client: &Client, name: String, json: bool) -> Result<()> {
    let suspended =
        client.admin().suspend_tenant(SuspendTenantRequest { name: name.clone() }).await?.into_inner();

    let canceled = counted(suspended.canceled_run_count, "run");
    output::note(format!("Suspended the tenant {name}, and canceled {canceled}."));
    if json { output::json(&suspended) } else { Ok(()) }
}

async fn resume(client: &Client, name: String, json: bool) -> Result<()> {
    let resumed =
        client.admin().resume_tenant(ResumeTenantRequest { name: name.clone() }).await?.into_inner();

    output::note(format!("Resumed the tenant {name}. Its keys work again within 5 seconds."));
    if json { output::json(&resumed) } else { Ok(()) }
}

/// Delete a tenant with all that it has, for good
#[derive(Args)]
struct DeleteTenant {
    /// The tenant
    name: String,

    #[command(flatten)]
    consent: Consent,
}

impl DeleteTenant {
    async fn run(self, client: &Client, json: bool) -> Result<()> {
        let name = self.name;
        self.consent.require(&format!("delete the tenant {name} and all its sessions for good")).await?;
        let deleted = client.admin().delete_tenant(DeleteTenantRequest { name: name.clone() }).await?;

        output::note(format!("Deleted the tenant {name}."));
        if json { output::json(deleted.get_ref()) } else { Ok(()) }
    }
}
