//! Passing one of a command's outputs on, whole, while keeping a bounded excerpt of it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Command, Stdio};

use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::unix::pipe::Receiver;
use tokio_util::sync::CancellationToken;

/// How much is kept of the beginning, and how much of the end.
const KEPT_BYTES: usize = 32 * 1_024;
/// How far a cut may move to fall between words, so that it leaves no half of a character or of a key.
const WORD_BYTES: usize = 256;
/// The most that a pipe can hold.
const PIPE_BYTES: u64 = 1 << 20;

/// Copies `pipe` to `out` until the command has exited, and gives the excerpt.
///
/// If `out` is closed, so is the pipe, and the command learns of it as it would have without us.
pub async fn tee(pipe: OwnedFd, out: impl AsyncWrite + AsFd + Unpin, exited: &CancellationToken) -> String {
    let mut tee = Tee { out, excerpt: Excerpt::default() };
    tee.copy(pipe, exited).await.ok();
    tee.excerpt.into_text()
}

struct Tee<Out> {
    out: Out,
    excerpt: Excerpt,
}

impl<Out: AsyncWrite + AsFd + Unpin> Tee<Out> {
    async fn copy(&mut self, pipe: OwnedFd, exited: &CancellationToken) -> io::Result<()> {
        let mut pipe = Receiver::from_owned_fd(pipe)?;
        let mut buffer = vec![0; 64 * 1_024];

        while let Some(count) = exited.run_until_cancelled(pipe.read(&mut buffer)).await {
            match count? {
                0 => return Ok(()),
                count => self.pass(&buffer[..count]).await?,
            }
        }
        self.drain(pipe.into_nonblocking_fd()?.into()).await
    }

    /// Takes what the command left in the pipe. A process that it left running may hold the other end for days,
    /// and would die of a closed pipe, so `cat` stays behind for it.
    async fn drain(&mut self, pipe: File) -> io::Result<()> {
        let mut rest = Vec::new();
        let is_closed = match (&pipe).take(PIPE_BYTES).read_to_end(&mut rest) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => false,
            count => (count? as u64) < PIPE_BYTES,
        };
        self.pass(&rest).await?;

        if !is_closed {
            rustix::io::ioctl_fionbio(&pipe, false)?;
            let out = self.out.as_fd().try_clone_to_owned()?;
            Command::new("cat").stdin(pipe).stdout(out).stderr(Stdio::null()).spawn()?;
        }
        Ok(())
    }

    async fn pass(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.excerpt.add(bytes);
        self.out.write_all(bytes).await?;
        self.out.flush().await
    }
}

/// The beginning and the end of an output.
#[derive(Default)]
struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total_bytes: usize,
}

impl Excerpt {
    fn add(&mut self, bytes: &[u8]) {
        let (for_head, for_tail) = bytes.split_at(bytes.len().min(KEPT_BYTES - self.head.len()));
        self.head.extend(for_head);
        self.tail.extend(for_tail);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT_BYTES));
        self.total_bytes += bytes.len();
    }

    fn into_text(mut self) -> String {
        let (head, tail) = (self.head.as_slice(), &*self.tail.make_contiguous());
        if head.len() + tail.len() == self.total_bytes {
            return String::from_utf8_lossy(&[head, tail].concat()).into_owned();
        }

        let ends_word = |byte: &u8| byte.is_ascii_whitespace() || b"\"',".contains(byte);
        let head = &head[..head.len() - head.iter().rev().take(WORD_BYTES).position(ends_word).unwrap_or(0)];
        let tail = &tail[tail.iter().take(WORD_BYTES).position(ends_word).unwrap_or(0)..];

        let omitted_bytes = self.total_bytes - head.len() - tail.len();
        let [head, tail] = [head, tail].map(String::from_utf8_lossy);
        format!("{head}\n[{omitted_bytes} bytes left out]\n{tail}")
    }
}
