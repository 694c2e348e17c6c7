//! A private NATS server. It keeps no messages: Postgres is the only truth.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::folder::Folder;
use crate::server::{Kind, Server};
use crate::{Error, programs, tethered};

const CONFIG: &str = "nats.conf";

/// A private NATS server.
pub type Nats = Server<NatsServer>;

/// Where a private NATS server differs from a stock one.
#[derive(Clone, Copy, Debug, Default)]
pub struct NatsOptions {
    /// The largest message, in bytes. NATS's own default is 1 MiB.
    pub max_payload: Option<usize>,
}

pub struct NatsServer {
    program: PathBuf,
    access: Access,
    options: NatsOptions,
}

enum Access {
    Token(String),
    /// Lines of NATS's own configuration.
    Configured(String),
}

impl Nats {
    /// Starts a server in `folder`, which is made if need be, and waits until it takes connections.
    pub async fn start(folder: impl AsRef<Path>, options: NatsOptions) -> Result<Nats, Error> {
        let program = programs::nats_server()?;
        let folder = Folder::claim(folder.as_ref()).await?;
        let access = Access::Token(folder.secret("token")?);
        Server::launch(folder, NatsServer { program, access, options }).await
    }

    /// Starts a server whose TLS and authorization are as these lines of configuration say. Its
    /// [`url`](Server::url) holds no credentials.
    pub async fn start_configured(folder: impl AsRef<Path>, access: &str) -> Result<Nats, Error> {
        let (program, access) = (programs::nats_server()?, Access::Configured(access.to_owned()));
        let folder = Folder::claim(folder.as_ref()).await?;
        Server::launch(folder, NatsServer { program, access, options: NatsOptions::default() }).await
    }
}

impl Kind for NatsServer {
    const NAME: &str = "NATS";
    const READY: &str = "Listening for client connections";

    fn command(&self, folder: &Folder, port: u16) -> Result<Command, Error> {
        // The token goes in a file, since every user can read a command line.
        let mut config = format!("listen: \"127.0.0.1:{port}\"\n");
        config += &match &self.access {
            Access::Token(token) => format!("authorization {{ token: {token:?} }}"),
            Access::Configured(lines) => lines.clone(),
        };
        if let Some(bytes) = self.options.max_payload {
            config += &format!("\nmax_payload: {bytes}");
        }
        folder.write(CONFIG, &config)?;

        let mut command = tethered(&self.program);
        command.arg("--config").arg(folder.join(CONFIG));
        Ok(command)
    }

    fn url(&self, port: u16) -> String {
        match &self.access {
            Access::Token(token) => format!("nats://{token}@127.0.0.1:{port}"),
            Access::Configured(_) => format!("nats://127.0.0.1:{port}"),
        }
    }
}
