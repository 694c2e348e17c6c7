//! A relay before Postgres, which can lead to another server, silence its connections, or cut one at the moment of a
//! commit.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

/// The group commit's statement begins with this comment. A connection that has sent it does nothing but commit.
const COMMIT_MARK: &[u8] = b"-- Commits many sessions at once";
/// Far longer than a service may take to give up on a silent connection.
const SILENCE: Duration = Duration::from_secs(120);

/// When to cut the next commit's connection. Either way, the reducer cannot tell what became of the commit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// As soon as Postgres has the statement, so that it races with the reducer's retry.
    AfterRequest,
    /// When Postgres answers, so that the commit is made and nobody hears of it.
    BeforeAnswer,
}

/// What happens to the connections that are open at some moment.
#[derive(Clone, Copy, Debug, Default)]
enum Fate {
    #[default]
    Close,
    Silence,
}

/// Dropping it closes its port and its connections.
pub struct Relay {
    database_url: String,
    target: watch::Sender<String>,
    fate: watch::Sender<Fate>,
    armed: Arc<watch::Sender<Option<Cut>>>,
    _accepting: JoinSet<()>,
}

impl Relay {
    /// Starts to carry connections to the server of this database.
    pub async fn start(database_url: &str) -> Result<Relay> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let target = watch::Sender::new(address(database_url).to_owned());
        let database_url = database_url.replace(address(database_url), &listener.local_addr()?.to_string());
        let (fate, armed) = (watch::Sender::default(), Arc::default());

        let mut accepting = JoinSet::new();
        let (targets, fates, shared) = (target.subscribe(), fate.clone(), Arc::clone(&armed));
        accepting.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((service, _)) = listener.accept().await {
                connections.spawn(carry(
                    service,
                    targets.borrow().clone(),
                    fates.subscribe(),
                    Arc::clone(&shared),
                ));
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Relay { database_url, target, fate, armed, _accepting: accepting })
    }

    /// The address of the database through it.
    pub fn database_url(&self) -> &str {
        &self.database_url
    }

    /// Carries new connections to the server of this database. Those that are open stay where they are.
    pub fn lead_to(&self, database_url: &str) {
        self.target.send_replace(address(database_url).to_owned());
    }

    /// Carries nothing more on the connections that are open, and tells neither end. New ones work.
    pub fn silence(&self) {
        self.fate.send_replace(Fate::Silence);
    }

    /// Closes the connections that are open.
    pub fn close_all(&self) {
        self.fate.send_replace(Fate::Close);
    }

    /// Cuts the connection of the next commit, and waits until there has been one.
    pub async fn cut(&self, cut: Cut) {
        self.armed.send_replace(Some(cut));
        self.armed.subscribe().wait_for(Option::is_none).await.ok();
    }
}

fn address(database_url: &str) -> &str {
    let after_password = database_url.rsplit('@').next().unwrap_or_default();
    after_password.split('/').next().unwrap_or_default()
}

async fn carry(
    mut service: TcpStream,
    postgres: String,
    mut fate: watch::Receiver<Fate>,
    armed: Arc<watch::Sender<Option<Cut>>>,
) -> io::Result<()> {
    let mut postgres = TcpStream::connect(postgres).await?;
    service.set_nodelay(true)?;
    postgres.set_nodelay(true)?;

    let fires = |cut| armed.send_if_modified(|armed| armed.take_if(|armed| *armed == cut).is_some());
    let (mut request, mut answer) = (vec![0; 64 * 1_024], vec![0; 64 * 1_024]);
    let (mut is_prepared, mut is_committing) = (false, false);

    loop {
        tokio::select! {
            _ = fate.changed() => {
                let fate = *fate.borrow();
                if matches!(fate, Fate::Silence) {
                    tokio::time::sleep(SILENCE).await;
                }
                return Ok(());
            }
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
