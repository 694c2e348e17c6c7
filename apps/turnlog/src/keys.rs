//! `turnlog keys`: a tenant's API keys.

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use futures::TryStreamExt;
use turnlog_client::Timestamp;
use turnlog_client::v1::{CreateKeyRequest, Key, KeyScope, ListKeysRequest, RevokeKeyRequest};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::display::time;
use turnlog_command_line::filter;
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog keys create dashboard --scope read --expires 90d
  turnlog keys list
  turnlog keys revoke KEY_ID
  turnlog keys create replacement --scope admin --tenant acme";

/// Make, list and revoke API keys
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Keys {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// Make a key, and print it
    Create {
        /// What it is for
        name: String,
        /// How much it may do
        #[arg(long)]
        scope: Scope,
        /// When it stops working: a span (12h, 90d), a day in UTC or a moment [default: never]
        #[arg(long, value_name = "TIME", value_parser = filter::future_time)]
        expires: Option<Timestamp>,
    },
    /// List the keys, oldest first
    List,
    /// Revoke a key and its browser tokens, and end their open calls
    Revoke {
        /// The key's id, as `list` gives it
        key_id: String,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Scope {
    /// Read sessions and agents
    Read,
    /// Also write to sessions, send messages and work on runs
    Write,
    /// Also change agents, secrets and keys, and read the audit log
    Admin,
}

impl Keys {
    pub async fn run(self) -> Result<()> {
        let (client, json) = (self.remote.connection.client()?, self.remote.json);

        match self.action {
            Action::Create { name, scope, expires } => {
                let request =
                    CreateKeyRequest { name, scope: KeyScope::from(scope).into(), expire_time: expires };
                let created = client.admin().create_key(request).await?.into_inner();

                let key_id = created.key.as_ref().map_or("", |key| &key.key_id);
                output::note(format!("Created the key {key_id}. It cannot be shown again."));
                if json { output::json(&created) } else { output::line(&created.api_key) }
            }
            Action::List => {
                let keys: Vec<Key> = client.list_keys(ListKeysRequest::default()).try_collect().await?;
                output::list(&keys, json, ["KEY", "NAME", "SCOPE", "CREATED", "EXPIRES", "REVOKED"], row)
            }
            Action::Revoke { key_id } => {
                let revoked = client.admin().revoke_key(RevokeKeyRequest { key_id }).await?.into_inner();

                let Key { key_id, name, .. } = revoked.key.clone().unwrap_or_default();
                output::note(format!(
                    "Revoked the key {key_id} ({name}). It stops working within 5 seconds."
                ));
                if json { output::json(&revoked) } else { Ok(()) }
            }
        }
    }
}

impl From<Scope> for KeyScope {
    fn from(scope: Scope) -> KeyScope {
        match scope {
            Scope::Read => KeyScope::Read,
            Scope::Write => KeyScope::Write,
            Scope::Admin => KeyScope::Admin,
        }
    }
}

fn row(key: &Key) -> [String; 6] {
    let scope = key.scope().as_str_name().trim_start_matches("KEY_SCOPE_").to_lowercase();
    let [created, expires, revoked] = [key.create_time, key.expire_time, key.revoke_time].map(time::relative);
    [key.key_id.clone(), key.name.clone(), scope, created, expires, revoked]
}
