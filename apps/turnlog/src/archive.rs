//! `turnlog tenants export` and `import`. The server writes and checks the archive, and these move its bytes.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use futures::TryStreamExt;
use tempfile::NamedTempFile;
use turnlog_client::v1::{ArchiveSummary, ExportTenantRequest, ImportTenantRequest};
use turnlog_client::{Client, ExportNews};
use turnlog_command_line::display::text::counted;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog tenants export acme --out acme.turnlog
  turnlog tenants export acme | turnlog tenants import - --name acme-copy

To move secrets to a server with another TURNLOG_SECRET_KEY, give both commands the same TURNLOG_TRANSFER_KEY.";

#[derive(Args)]
struct Transfer {
    /// Random text, 32 characters or more, that encrypts the secrets in the archive [default: the server's key]
    #[arg(long, env = "TURNLOG_TRANSFER_KEY", hide_env_values = true, value_name = "KEY")]
    transfer_key: Option<String>,
}

/// Write all that a tenant has to an archive, as it stands at one moment
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Export {
    /// The tenant
    name: String,

    /// The file to write, which appears only once it is whole [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    transfer: Transfer,
}

impl Export {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let transfer_key = self.transfer.transfer_key.unwrap_or_default();
        let request = ExportTenantRequest { name: self.name.clone(), transfer_key };

        let summary = match &self.out {
            Some(path) => save(client, request, path).await?,
            None => {
                ensure!(
                    !json && !io::stdout().is_terminal(),
                    "an archive is not text; name a file with --out"
                );
                export(client, request, &mut io::stdout()).await?
            }
        };

        output::note(format!("Exported the tenant {}, with {}.", self.name, describe(summary)));
        if json { output::json(&summary) } else { Ok(()) }
    }
}

async fn save(client: &Client, request: ExportTenantRequest, path: &Path) -> Result<ArchiveSummary> {
    let cannot = || format!("cannot write {}", path.display());
    // Renaming over a device or a pipe would replace it.
    ensure!(
        !path.exists() || path.is_file(),
        "{} is not a plain file; leave --out off to use a pipe",
        path.display()
    );

    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path)).with_context(cannot)?;
    let summary = export(client, request, &mut file).await?;

    file.as_file().sync_all().with_context(cannot)?;
    file.persist(path).with_context(cannot)?;
    Ok(summary)
}

async fn export(
    client: &Client,
    request: ExportTenantRequest,
    out: &mut impl Write,
) -> Result<ArchiveSummary> {
    let mut news = client.export_tenant(request);
    loop {
        match news.try_next().await? {
            Some(ExportNews::Data(data)) => {
                out.write_all(&data).and_then(|()| out.flush()).context("cannot write the archive")?;
            }
            Some(ExportNews::Summary(summary)) => return Ok(summary),
            None => bail!("the export ended early"),
        }
    }
}

/// Make a new tenant from an archive, whole or not at all, and print its key
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Import {
    /// The archive, or - for standard input
    file: PathBuf,

    /// A name that no tenant has [default: the one in the archive]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,

    /// Leave the secrets out, as when the key that encrypts them is not at hand
    #[arg(long)]
    without_secrets: bool,

    #[command(flatten)]
    transfer: Transfer,
}

impl Import {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let options = ImportTenantRequest {
            name: self.name.unwrap_or_default(),
            transfer_key: self.transfer.transfer_key.unwrap_or_default(),
            without_secrets: self.without_secrets,
            ..Default::default()
        };

        let imported = if self.file == Path::new("-") {
            client.import_tenant(tokio::io::stdin(), options).await?
        } else {
            let file = tokio::fs::File::open(&self.file).await;
            client
                .import_tenant(file.with_context(|| format!("cannot read {}", self.file.display()))?, options)
                .await?
        };

        let contents = describe(imported.summary.unwrap_or_default());
        output::note(format!(
            "Imported the tenant {}, with {contents}. Its key cannot be shown again.",
            imported.name
        ));
        output::note(format!(
            "Its id was {}, and is now {}.",
            imported.exported_tenant_id, imported.tenant_id
        ));
        if json { output::json(&imported) } else { output::line(&imported.api_key) }
    }
}

fn describe(summary: ArchiveSummary) -> String {
    format!("{} and {}", counted(summary.session_count, "session"), counted(summary.event_count, "event"))
}
