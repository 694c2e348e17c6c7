//! `turnlog secrets`: the keys that a tenant's agents use.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use turnlog_client::Client;
use turnlog_client::v1::{DeleteSecretRequest, ListSecretsRequest, PutSecretRequest};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::display::time;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog secrets set anthropic --from-env ANTHROPIC_API_KEY
  turnlog secrets set github < token.txt
  turnlog secrets list
  turnlog secrets delete github

A value is never an argument, which other users and the shell's history could see. It cannot be read back.";

/// Set, list and delete the secrets that agents use
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Secrets {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// Set a secret from standard input or a variable
    #[command(after_help = EXAMPLES)]
    Set {
        /// The secret
        name: String,
        /// The variable that holds the value
        #[arg(long, value_name = "VARIABLE")]
        from_env: Option<String>,
    },
    /// List the names of the secrets
    List,
    /// Delete a secret
    Delete {
        /// The secret
        name: String,
    },
}

impl Secrets {
    pub async fn run(self) -> Result<()> {
        let client = self.remote.connection.client()?;

        match self.action {
            Action::Set { name, from_env } => {
                let request = PutSecretRequest { name: name.clone(), value: read_value(from_env)? };
                let set = client.admin().put_secret(request).await?.into_inner();
                output::note(format!("Set the secret {name}."));
                if self.remote.json { output::json(&set) } else { Ok(()) }
            }
            Action::List => list(&client, self.remote.json).await,
            Action::Delete { name } => {
                let deleted = client
                    .admin()
                    .delete_secret(DeleteSecretRequest { name: name.clone() })
                    .await?
                    .into_inner();
                if !deleted.existed {
                    bail!("there is no secret {name:?}");
                }
                output::note(format!("Deleted the secret {name}."));
                if self.remote.json { output::json(&deleted) } else { Ok(()) }
            }
        }
    }
}

/// The variable is not named in an error, in case the value was given in its place.
fn read_value(variable: Option<String>) -> Result<String> {
    let value = match variable {
        Some(variable) => {
            std::env::var(variable).ok().context("the variable that --from-env names is not set")?
        }
        None if io::stdin().is_terminal() => bail!("a typed value would show; pipe it in, or use --from-env"),
        None => io::read_to_string(io::stdin()).context("cannot read the value from standard input")?,
    };
    Ok(value.trim_end_matches(['\r', '\n']).to_owned())
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let secrets = client.admin().list_secrets(ListSecretsRequest {}).await?.into_inner().secrets;
    if secrets.is_empty() {
        output::note("There are no secrets yet. `turnlog secrets set NAME` makes one.");
        return Ok(());
    }
    output::list(&secrets, json, ["SECRET", "UPDATED"], |secret| {
        [secret.name.clone(), time::relative(secret.update_time)]
    })
}
