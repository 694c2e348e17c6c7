//! The server of the crate `durable-streams`, which syncs each append to disk and checks nothing.
//!
//! The requests are written by hand, so that the client takes as little as it can of the cores that they share.

use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use prost::Message;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::rate::Rate;
use crate::window::Window;
use crate::workload::{Agent, DELTAS_PER_RUN};

const START_LIMIT: Duration = Duration::from_secs(60);

pub struct Peer {
    pub address: SocketAddr,
    server: Child,
    _folder: TempDir,
}

impl Peer {
    /// Starts it with the streams `/s0`, `/s1` and so on, and gives a connection to each.
    pub async fn start(
        program: &Path,
        sessions: usize,
        media_type: &'static str,
    ) -> Result<(Peer, Vec<Stream>)> {
        let folder = tempfile::tempdir()?;
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;

        let mut command = Command::new(program);
        command.env_clear().args(["--port", &address.port().to_string(), "--data-dir"]).arg(folder.path());
        command.stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
        let server = command.spawn().with_context(|| format!("starting {}", program.display()))?;

        let mut streams = Vec::new();
        for number in 0..sessions {
            streams.push(Stream::create(address, number, media_type).await?);
        }
        Ok((Peer { address, server, _folder: folder }, streams))
    }

    pub async fn stop(mut self) -> Result<()> {
        Ok(self.server.kill().await?)
    }
}

/// With a connection and one append in flight for each session.
pub async fn measure(
    program: &Path,
    sessions: usize,
    events_per_append: usize,
    duration: Duration,
) -> Result<Rate> {
    let (peer, streams) = Peer::start(program, sessions, "application/octet-stream").await?;

    let window = Window::after_warm_up(duration);
    let busy_us = tokio::spawn(window.busy_us());
    let writers = streams.into_iter().map(|stream| tokio::spawn(stream.write(events_per_append, window)));
    let stored: usize = try_join_all(writers).await?.into_iter().sum::<Result<_>>()?;

    peer.stop().await?;
    Ok(Rate::of(stored, duration, busy_us.await??))
}

pub struct Stream {
    number: usize,
    media_type: &'static str,
    connection: BufReader<TcpStream>,
}

impl Stream {
    async fn create(address: SocketAddr, number: usize, media_type: &'static str) -> Result<Stream> {
        let start = Instant::now();
        let connection = loop {
            match TcpStream::connect(address).await {
                Err(_) if start.elapsed() < START_LIMIT => {
                    tokio::time::sleep(Duration::from_millis(20)).await
                }
                connection => break connection.context("the peer did not start")?,
            }
        };
        connection.set_nodelay(true)?;

        let mut stream = Stream { number, media_type, connection: BufReader::new(connection) };
        stream.request("PUT", &[]).await?;
        Ok(stream)
    }

    async fn write(mut self, events_per_append: usize, window: Window) -> Result<usize> {
        let mut agent = Agent::staggered(self.number as u64, DELTAS_PER_RUN);
        let mut stored = 0;

        while !window.has_closed() {
            let mut body = Vec::new();
            agent
                .by_ref()
                .take(events_per_append)
                .try_for_each(|event| event.encode_length_delimited(&mut body))?;

            self.request("POST", &body).await?;
            stored += if window.is_open() { events_per_append } else { 0 };
        }
        Ok(stored)
    }

    /// A success has no body.
    async fn request(&mut self, method: &str, body: &[u8]) -> Result<()> {
        let head = format!(
            "{method} /s{} HTTP/1.1\r\nhost: peer\r\ncontent-type: {}\r\n\
             content-length: {}\r\n\r\n",
            self.number,
            self.media_type,
            body.len()
        );
        self.connection.write_all(&[head.as_bytes(), body].concat()).await?;

        let mut response = String::new();
        while !response.ends_with("\r\n\r\n") {
            ensure!(self.connection.read_line(&mut response).await? > 0, "the peer hung up");
        }
        ensure!(response.starts_with("HTTP/1.1 20"), "the peer said {response}");
        Ok(())
    }
}
