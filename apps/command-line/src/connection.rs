//! Which server a command talks to, and with which key.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use turnlog_client::{Builder, Client};

const URL: &str = "TURNLOG_URL";
const API_KEY: &str = "TURNLOG_API_KEY";
const ADMIN_KEY: &str = "TURNLOG_ADMIN_KEY";
const PROJECTOR_URL: &str = "TURNLOG_PROJECTOR_URL";
const CA_FILE: &str = "TURNLOG_CA_FILE";

/// Short, since a person would rather hear that the server is down than wait for it.
const RETRY_FOR: Duration = Duration::from_secs(1);

/// The folder of `turnlog dev` when none is named.
pub fn default_dev_dir() -> Result<PathBuf> {
    let data_home = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let data_home = data_home.or_else(|| Some(env::home_dir()?.join(".local/share")));
    Ok(data_home.context("there is no home folder: set HOME or XDG_DATA_HOME")?.join("turnlog/dev"))
}

/// What every command that manages something takes: how to reach the server, and how to print its answers.
#[derive(Args)]
pub struct Remote<C: Args = Connection> {
    /// Print proto3 JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,

    /// The server and the key.
    #[command(flatten)]
    pub connection: C,
}

/// The options of a command that acts in a tenant.
#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The server, and the operator's key.
    #[command(flatten)]
    pub operator: AdminConnection,

    /// The tenant's key
    #[arg(long, env = API_KEY, hide_env_values = true, global = true, value_name = "KEY")]
    api_key: Option<String>,

    /// Act in this tenant with the operator's key. Every call is audited
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub tenant: Option<String>,
}

impl Connection {
    /// A client with the tenant's key, or with the operator's if a tenant is named.
    pub fn client(&self) -> Result<Client> {
        let builder = match &self.tenant {
            Some(name) => self.operator.builder()?.tenant(name),
            None => self.operator.server.builder(API_KEY, given(&self.api_key))?,
        };
        Ok(builder.build()?)
    }

    /// The keys to Turnlog that this user has at hand, so that they can be redacted.
    pub fn keys(&self) -> Vec<String> {
        let of_dev = [API_KEY, ADMIN_KEY].into_iter().filter_map(|name| dev_setting(name).ok());
        of_dev.chain(self.api_key.clone()).chain(self.operator.admin_key.clone()).collect()
    }
}

/// The options of a command that acts as the operator.
#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct AdminConnection {
    #[command(flatten)]
    server: Server,

    /// The operator's key
    #[arg(long, env = ADMIN_KEY, hide_env_values = true, global = true, value_name = "KEY")]
    admin_key: Option<String>,
}

impl AdminConnection {
    /// A client with the operator's key.
    pub fn client(&self) -> Result<Client> {
        Ok(self.builder()?.build()?)
    }

    fn builder(&self) -> Result<Builder> {
        self.server.builder(ADMIN_KEY, given(&self.admin_key))
    }
}

#[derive(Args)]
struct Server {
    /// The server's address [default: that of `turnlog dev`]
    #[arg(long, env = URL, global = true)]
    url: Option<String>,

    /// The address for reads, where the projector has its own
    #[arg(long, env = PROJECTOR_URL, global = true, value_name = "URL")]
    projector_url: Option<String>,

    /// Trust these PEM certificates for the server, in place of the system's
    #[arg(long, env = CA_FILE, global = true, value_name = "FILE")]
    ca_file: Option<String>,
}

impl Server {
    fn builder(&self, key_name: &str, key: Option<&str>) -> Result<Builder> {
        let projector_url = given(&self.projector_url);

        let mut builder = match (given(&self.url), key) {
            (Some(url), Some(key)) => Client::builder(url, key),
            (None, Some(key)) => Client::builder(dev_setting(URL)?, key),
            (None, None) if projector_url.is_none() => {
                Client::builder(dev_setting(URL)?, dev_setting(key_name)?)
            }
            // The dev folder's keys go to the dev folder's server alone.
            (_, None) => bail!("an address is given, but no key for it: set {key_name}"),
        };

        if let Some(url) = projector_url {
            builder = builder.projector_url(url);
        }
        if let Some(path) = given(&self.ca_file) {
            builder = builder.ca_pem(fs::read(path).with_context(|| format!("cannot read the CA {path}"))?);
        }
        if let Ok(traceparent) = env::var("TRACEPARENT") {
            builder = builder.traceparent(traceparent);
        }
        Ok(builder.retry_for(RETRY_FOR))
    }
}

/// A variable that is set to nothing counts as not set.
fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

fn dev_setting(name: &str) -> Result<String> {
    let path = default_dev_dir()?.join("env");
    let settings = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("no server is known: start `turnlog dev`, or set {URL} and a key")
        }
        other => other.with_context(|| format!("cannot read {}", path.display()))?,
    };

    let value = settings.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
    Ok(value.with_context(|| format!("{} has no {name}", path.display()))?.trim().to_owned())
}
