//! TLS on a service's own port.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures::{Stream, StreamExt, stream};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tonic::transport::server::TcpIncoming;

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);

/// The files with which a port speaks TLS, and nothing else.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct TlsFiles {
    /// Serve TLS with this PEM certificate chain, the server's own first
    #[arg(long, env = "TURNLOG_TLS_CERT_FILE", value_name = "FILE", requires = "tls_key_file")]
    pub tls_cert_file: Option<PathBuf>,

    /// The PEM private key of that certificate
    #[arg(long, env = "TURNLOG_TLS_KEY_FILE", value_name = "FILE", requires = "tls_cert_file")]
    pub tls_key_file: Option<PathBuf>,
}

impl TlsFiles {
    pub(crate) fn acceptor(&self) -> anyhow::Result<Option<TlsAcceptor>> {
        let files = self.tls_cert_file.as_deref().zip(self.tls_key_file.as_deref());
        files.map(|(cert_file, key_file)| acceptor(cert_file, key_file)).transpose()
    }
}

fn acceptor(cert_file: &Path, key_file: &Path) -> anyhow::Result<TlsAcceptor> {
    let (cert_name, key_name) = (cert_file.display(), key_file.display());
    let chain = CertificateDer::pem_file_iter(cert_file)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read certificates from {cert_name}"))?;

    // A parser's error may quote a line of the key.
    let pem = std::fs::read(key_file).with_context(|| format!("cannot read {key_name}"))?;
    let key = PrivateKeyDer::from_pem_slice(&pem).ok();
    let key = key.with_context(|| format!("{key_name} holds no unencrypted private key in PEM"))?;

    let mut config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .with_context(|| format!("{cert_name} and {key_name} are not a certificate and its key"))?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

/// The connections whose handshakes succeed. Each has a task of its own, so a slow one stalls nobody.
pub(super) fn accept(
    connections: TcpIncoming,
    acceptor: TlsAcceptor,
) -> impl Stream<Item = io::Result<TlsStream<TcpStream>>> {
    let state = (connections, acceptor, JoinSet::new());

    stream::unfold(state, |(mut connections, acceptor, mut handshakes)| async move {
        let next = loop {
            tokio::select! {
                connection = connections.next() => match connection? {
                    Ok(connection) => drop(handshakes.spawn(handshake(acceptor.clone(), connection))),
                    Err(error) => break Err(error),
                },
                Some(outcome) = handshakes.join_next() => if let Ok(Some(secured)) = outcome {
                    break Ok(secured);
                },
            }
        };
        Some((next, (connections, acceptor, handshakes)))
    })
}

async fn handshake(acceptor: TlsAcceptor, connection: TcpStream) -> Option<TlsStream<TcpStream>> {
    let outcome = timeout(HANDSHAKE_LIMIT, acceptor.accept(connection)).await;
    let outcome = outcome.map_err(io::Error::from).flatten();
    outcome.inspect_err(|error| tracing::debug!(%error, "a TLS handshake failed")).ok()
}
