//! A relay before Postgres, which can cut a connection at the moment of a commit.

use std::io;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

/// The group commit's statement begins with this comment. A connection that has sent it does nothing but commit.
const COMMIT_MARK: &[u8] = b"-- Commits many sessions at once";

/// When to cut the next commit's connection. Either way, the reducer cannot tell what became of the commit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// As soon as Postgres has the statement, so that it races with the reducer's retry.
    AfterRequest,
    /// When Postgres answers, so that the commit is made and nobody hears of it.
    BeforeAnswer,
}

type Armed = Arc<watch::Sender<Option<Cut>>>;

pub struct Relay {
    database_url: String,
    armed: Armed,
    _task: AbortOnDropHandle<()>,
}

impl Relay {
    pub async fn start(database_url: &str) -> Result<Relay> {
        let after_password = database_url.rsplit('@').next().context("the database has no address")?;
        let postgres = after_password.split('/').next().unwrap_or_default().to_owned();

        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let database_url = database_url.replace(&postgres, &listener.local_addr()?.to_string());
        let armed = Armed::default();

        let shared = armed.clone();
        let task = tokio::spawn(async move {
            while let Ok((service, _)) = listener.accept().await {
                tokio::spawn(carry(service, postgres.clone(), shared.clone()));
            }
        });
        Ok(Relay { database_url, armed, _task: AbortOnDropHandle::new(task) })
    }

    pub fn database_url(&self) -> &str {
        &self.database_url
    }

    /// Cuts the connection of the next commit, and waits until there has been one.
    pub async fn cut(&self, cut: Cut) {
        self.armed.send_replace(Some(cut));
        self.armed.subscribe().wait_for(Option::is_none).await.ok();
    }
}

async fn carry(mut service: TcpStream, postgres: String, armed: Armed) -> io::Result<()> {
    let mut postgres = TcpStream::connect(postgres).await?;
    service.set_nodelay(true)?;
    postgres.set_nodelay(true)?;

    let fires = |cut| armed.send_if_modified(|armed| armed.take_if(|armed| *armed == cut).is_some());
    let (mut request, mut answer) = (vec![0; 64 * 1_024], vec![0; 64 * 1_024]);
    let (mut is_prepared, mut is_committing) = (false, false);

    loop {
        tokio::select! {
            read = service.read(&mut request) => {
                let bytes = &request[..read?];
                postgres.write_all(bytes).await?;

                is_committing = is_prepared;
                is_prepared = is_prepared || bytes.windows(COMMIT_MARK.len()).any(|bytes| bytes == COMMIT_MARK);
                if bytes.is_empty() || is_committing && fires(Cut::AfterRequest) {
                    return Ok(());
                }
            }
            read = postgres.read(&mut answer) => {
                let bytes = &answer[..read?];
                if bytes.is_empty() || is_committing && fires(Cut::BeforeAnswer) {
                    return Ok(());
                }
                service.write_all(bytes).await?;
            }
        }
    }
}
