//! `turnlog secrets`: the keys that a tenant's agents use.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, bail};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use turnlog_client::Client;
use turnlog_client::v1::{DeleteSecretRequest, ListSecretsRequest, OauthRefresh, PutSecretRequest};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::display::time;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog secrets set anthropic --from-env ANTHROPIC_API_KEY
  turnlog secrets set github < token.txt
  turnlog secrets set github --end-user ada < token.txt
  turnlog secrets set calendar --end-user ada --token-url https://id.example.com/token --client-id shop < refresh.txt
  turnlog secrets list
  turnlog secrets delete github

A value is never an argument, which other users and the shell's history could see. It cannot be read back.";

/// Set, list and delete the secrets that agents use
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Secrets {
    #[command(subcommand)]
    action: Action,

    /// Act on this end user's own secrets, which only their runs use
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    end_user: Option<String>,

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

        #[command(flatten)]
        oauth: Oauth,
    },
    /// List the names of the secrets
    List,
    /// Delete a secret
    Delete {
        /// The secret
        name: String,
    },
}

#[derive(Args)]
#[command(next_help_heading = "OAuth")]
struct Oauth {
    /// The value is an end user's refresh token, for which the runner gets access tokens at this address
    #[arg(long, value_name = "URL", requires = "client_id")]
    token_url: Option<String>,

    /// The OAuth client
    #[arg(long, value_name = "ID", requires = "token_url")]
    client_id: Option<String>,

    /// The tenant's secret that holds the client's secret
    #[arg(long, value_name = "NAME", requires = "token_url")]
    client_secret_name: Option<String>,

    /// Send the client's secret in the request's body, and not by HTTP Basic
    #[arg(long, requires = "client_secret_name")]
    client_secret_in_body: bool,
}

impl Oauth {
    /// A request with only the value set, or with what renews it.
    fn request(self, value: String) -> PutSecretRequest {
        let Some(token_url) = self.token_url else { return PutSecretRequest { value, ..Default::default() } };
        let oauth = OauthRefresh {
            token_url,
            refresh_token: value,
            client_id: self.client_id.unwrap_or_default(),
            client_secret_name: self.client_secret_name.unwrap_or_default(),
            client_secret_in_body: self.client_secret_in_body,
            expire_time: None,
        };
        PutSecretRequest { oauth: Some(oauth), ..Default::default() }
    }
}

impl Secrets {
    pub async fn run(self) -> Result<()> {
        let (client, end_user) = (self.remote.connection.client()?, self.end_user.unwrap_or_default());

        match self.action {
            Action::Set { name, from_env, oauth } => {
                let request =
                    PutSecretRequest { name: name.clone(), end_user, ..oauth.request(read_value(from_env)?) };
                let set = client.admin().put_secret(request).await?.into_inner();
                output::note(format!("Set the secret {name}."));
                if self.remote.json { output::json(&set) } else { Ok(()) }
            }
            Action::List => list(&client, end_user, self.remote.json).await,
            Action::Delete { name } => {
                let deleted = client
                    .admin()
                    .delete_secret(DeleteSecretRequest { name: name.clone(), end_user })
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

async fn list(client: &Client, end_user: String, json: bool) -> Result<()> {
    let secrets = client.admin().list_secrets(ListSecretsRequest { end_user }).await?.into_inner().secrets;
    if secrets.is_empty() {
        output::note("There are no secrets yet. `turnlog secrets set NAME` makes one.");
        return Ok(());
    }
    output::list(&secrets, json, ["SECRET", "UPDATED"], |secret| {
        [secret.name.clone(), time::relative(secret.update_time)]
    })
}
