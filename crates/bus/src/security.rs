//! How a process proves itself to NATS, and NATS to it.

use std::path::{Path, PathBuf};

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

use crate::Error;

/// The files that secure the connection. Naming a CA or a certificate also makes TLS required.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct NatsFiles {
    /// A NATS credentials file, with a user's JWT and seed
    #[arg(long, env = "TURNLOG_NATS_CREDS_FILE", value_name = "FILE")]
    nats_creds_file: Option<PathBuf>,

    /// Trust these PEM certificates for NATS, in place of the system's
    #[arg(long, env = "TURNLOG_NATS_CA_FILE", value_name = "FILE")]
    nats_ca_file: Option<PathBuf>,

    /// A PEM client certificate to show to NATS
    #[arg(long, env = "TURNLOG_NATS_CERT_FILE", value_name = "FILE", requires = "nats_key_file")]
    nats_cert_file: Option<PathBuf>,

    /// The PEM private key of that certificate
    #[arg(long, env = "TURNLOG_NATS_KEY_FILE", value_name = "FILE", requires = "nats_cert_file")]
    nats_key_file: Option<PathBuf>,
}

impl NatsFiles {
    pub(crate) async fn apply(&self, mut options: ConnectOptions) -> Result<ConnectOptions, Error> {
        if let Some(path) = &self.nats_creds_file {
            options = options.credentials_file(path).await.map_err(unusable(path))?;
        }
        if let Some(path) = &self.nats_ca_file {
            options = options.add_root_certificates(readable(path)?).require_tls(true);
        }
        if let (Some(cert), Some(key)) = (&self.nats_cert_file, &self.nats_key_file) {
            options = options.add_client_certificate(readable(cert)?, readable(key)?).require_tls(true);
        }
        Ok(options)
    }
}

/// The servers in `urls`, and options with the credentials that the first one holds.
///
/// The client logs the addresses that it is given, so they are given without credentials.
pub(crate) fn split_credentials(urls: &str) -> Result<(Vec<ServerAddr>, ConnectOptions), Error> {
    let servers = urls.split(',').map(|url| url.trim().parse()).collect::<Result<Vec<ServerAddr>, _>>()?;
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();

    let options = match servers.first().map(|server| (server.username(), server.password())) {
        Some((Some(user), Some(password))) => {
            ConnectOptions::with_user_and_password(decode(user), decode(password))
        }
        Some((Some(token), None)) => ConnectOptions::with_token(decode(token)),
        _ => ConnectOptions::new(),
    };
    Ok((servers.into_iter().map(bare).collect::<Result<_, _>>()?, options))
}

fn bare(server: ServerAddr) -> std::io::Result<ServerAddr> {
    let mut url = server.into_inner();
    // Only a URL with no host refuses these, and it has no credentials either.
    url.set_password(None).and(url.set_username("")).ok();
    ServerAddr::from_url(url)
}

/// The client reads these files at each connection, where a mistyped path would only look like an outage.
fn readable(path: &Path) -> Result<PathBuf, Error> {
    std::fs::File::open(path).map(|_| path.to_owned()).map_err(unusable(path))
}

fn unusable(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::File { path: path.to_owned(), cause }
}
